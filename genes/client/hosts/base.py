"""The host-neutral terms in which the rest of the client sees a hook."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    Payload = Mapping[str, Any]

HOST_NAMES = ("claude", "codex", "gemini", "cursor")
# The event with which `connect` and `doctor` try an installed hook.
SELF_TEST = "GeneTreeSelfTest"


class Kind:
    """What a hook stands for. Not an Enum, which is slow to import."""

    PROMPT = "prompt"
    COMMAND = "command"
    # The host does not supply a file's old content, so we read it before the write.
    WRITING = "writing"
    WRITTEN = "written"
    SKILL = "skill"
    OTHER_TOOL = "other tool"
    SUBAGENT = "subagent"
    COMPACTED = "compacted"
    # As COMPACTED, at a moment when the host takes no text: the next tool result carries it.
    FORGOT = "forgot"
    REPLY = "reply"
    END = "end"
    CLOSED = "closed"


class Step:
    """One hook call. Paths are as the host gave them."""

    def __init__(
        self,
        kind: str,
        text: object = "",
        *,
        id: object = "",
        paths: Sequence[str] = (),
        moves: Mapping[str, str] | None = None,
        before: str | None = None,
        content: str | None = None,
        folder: object = "",
        subagent: str = "",
        repeated: object = False,
        background: object = False,
    ) -> None:
        self.kind = kind
        self.text = as_text(text)
        self.id = as_text(id)
        self.paths = [path for path in paths if as_path(path)]
        self.moves = moves or {}
        self.before = before
        self.content = content
        self.folder = as_path(folder)
        self.subagent = subagent
        self.repeated = bool(repeated)
        self.background = bool(background)


class Host:
    name: str
    title: str
    programs: tuple[str, ...]
    hooks_file: str
    mcp_file: str
    # Event name -> the tools that it is wanted for, or "" for all.
    events: Mapping[str, str]
    first_use = ""
    context_bytes = 10_000
    shows_notes = True
    takes_prompt_context = True
    names_subagents = True
    # Whether the reply of a continued turn starts with the one that was checked before.
    accumulates_replies = False

    def conversation(self, payload: Payload) -> str:
        return as_text(payload.get("session_id"))

    def subagent(self, payload: Payload) -> str:
        return as_text(payload.get("agent_id"))

    def folders(self, payload: Payload) -> list[str]:
        """Where the agent is working, likeliest first."""
        return [as_path(payload.get("cwd"))]

    def read(self, payload: Payload) -> Step | None:
        raise NotImplementedError

    def answer(self, payload: Payload, step: Step, text: str) -> dict[str, Any]:
        """How to hand `text` to the model: as a denial, a reason to go on, or context."""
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
    return "" if "\0" in path or any("\ud800" <= c <= "\udfff" for c in path) else path


def as_mapping(value: object) -> Payload:
    return value if isinstance(value, dict) else {}


def specific_output(payload: Payload, **fields: object) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **fields}}


def load_host(name: str) -> Host:
    module = f"genes.client.hosts.{name}"
    __import__(module)
    host: Host = sys.modules[module].HOST
    return host
