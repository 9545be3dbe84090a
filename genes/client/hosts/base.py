"""The host-neutral terms in which the rest of the client sees a hook."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    Payload = Mapping[str, Any]

HOST_NAMES = ("claude", "codex", "gemini", "cursor", "copilot", "opencode")
# The event with which `connect` and `doctor` try an installed hook.
SELF_TEST = "GeneTreeSelfTest"
LONGEST_PATH = 4_096


class Kind:
    """What a hook stands for. Not an Enum, which is slow to import."""

    # A conversation starts on a host that may send no prompt, or take no text with one.
    OPENED = "opened"
    PROMPT = "prompt"
    SUBAGENT = "subagent"
    COMPACTED = "compacted"
    # As COMPACTED, at a moment when the host takes no text: the next tool result carries it.
    FORGOT = "forgot"
    # The agent sets a timer, whose prompt will look like the person's.
    SCHEDULING = "scheduling"
    REPLY = "reply"
    END = "end"
    CLOSED = "closed"

    COMMAND = "command"
    WRITE = "write"
    READ = "read"
    READ_GLOBS = "read globs"
    SEARCH = "search"
    FETCH = "fetch"
    SKILL = "skill"
    OTHER_TOOL = "other tool"


class Step:
    """One hook call."""

    def __init__(
        self,
        kind: str,
        text: object = "",
        *,
        id: object = "",
        subagent: str = "",
        repeated: object = False,
        background: object = False,
        scheduled: Sequence[str] = (),
        first_prompt: object = "",
        transcript: object = "",
    ) -> None:
        self.kind = kind
        self.text = as_text(text)
        self.id = as_text(id)
        self.subagent = subagent
        # Some hook, ours or another, has continued this turn already.
        self.repeated = bool(repeated)
        self.background = bool(background)
        # Prompts that the host will send later by itself.
        self.scheduled = scheduled
        # What began a continued turn, from a host that sends each continuation as a prompt.
        self.first_prompt = as_text(first_prompt)
        # With a prompt, the file in which a rewind of the conversation would show.
        self.transcript = as_path(transcript)


class ToolCall(Step):
    """A hook before or after a tool. `text` is the command, pattern or URL. Paths are as given."""

    done = False
    # Whether the model hears what a hook says after the call.
    takes_context = True
    passed: bool | None = None
    shell = "bash"
    # Narrows a search to some files.
    glob = ""
    deleted: Sequence[str] = ()
    # For each file that is moved into place, its old path.
    moves: Mapping[str, str] = {}
    # If the host does not report a file's old content afterwards, we read it beforehand.
    reports_content = False
    # The arguments of a write from which its result can be worked out in advance.
    edit: Payload = {}
    # The old and the new content, where the host has reported them.
    contents: tuple[str | None, str | None] | None = None
    # The server, tool and arguments of an MCP call, which may also be of any other kind.
    mcp: tuple[str, str, Payload] | None = None

    def __init__(
        self, kind: str, text: object = "", paths: Sequence[object] = (), folder: object = ""
    ) -> None:
        super().__init__(kind, text)
        self.paths = list(filter(None, map(as_path, paths)))
        self.folder = as_path(folder)


class Response:
    """Text for the model. Before a tool, a decision of "deny" or "ask" keeps it from running."""

    def __init__(self, text: str = "", decision: str = "") -> None:
        self.text = text
        self.decision = decision


class Host:
    name: str
    title: str
    programs: tuple[str, ...]
    hooks_file: str
    mcp_file: str
    # Event name -> the tools that it is wanted for, or "" for all.
    events: Mapping[str, str]
    # The instruction files that it reads by itself.
    instruction_files: tuple[str, ...] = ()
    first_use = ""
    context_bytes = 10_000
    shows_notes = True
    # Whether what a hook has told the model stays in the conversation.
    keeps_context = True
    takes_prompt_context = True
    takes_context_before_tool = False
    # Whether a hook follows every command that has run. If not, one that we let through has run.
    reports_commands = True
    names_subagents = True
    # Whether the reply of a continued turn starts with the one that was checked before.
    accumulates_replies = False

    def actual(self, payload: Payload) -> Host:
        """The host that is calling. Some run another's hooks."""
        return self

    def conversation(self, payload: Payload) -> str:
        return as_text(payload.get("session_id"))

    def subagent(self, payload: Payload) -> str:
        return as_text(payload.get("agent_id"))

    def folders(self, payload: Payload) -> list[str]:
        """Where the agent is working, likeliest first."""
        return [as_path(payload.get("cwd"))]

    def can_ask(self) -> bool:
        """Whether it can have the person confirm a tool call."""
        return False

    def read(self, payload: Payload) -> Step | None:
        raise NotImplementedError

    def answer(self, payload: Payload, step: Step, response: Response) -> dict[str, Any]:
        """How to hand over a response: as a decision, a reason to go on, or context."""
        raise NotImplementedError

    def note(self, text: str) -> dict[str, Any]:
        """How to show `text` to the person."""
        return {"systemMessage": text}

    def hook_entry(self, command: str, matcher: str, seconds: int) -> dict[str, Any]:
        handler = {"type": "command", "command": command, "timeout": seconds}
        return ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def as_path(value: object) -> str:
    """Empty for what no file can be called."""
    path = as_text(value)
    path = os.path.normpath(path) if len(path) > LONGEST_PATH else path
    is_text = path.encode(errors="replace").decode() == path
    return path if is_text and len(path) <= LONGEST_PATH and "\0" not in path else ""


def as_mapping(value: object) -> Payload:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def specific_output(payload: Payload, **fields: object) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **fields}}


def load_host(name: str) -> Host:
    module = f"genes.client.hosts.{name}"
    __import__(module)
    host: Host = sys.modules[module].HOST
    return host
