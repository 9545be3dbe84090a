"""Gemini CLI."""

from __future__ import annotations

import os

from genes.client.hosts import tools
from genes.client.hosts.base import (
    Host,
    Kind,
    Step,
    ToolCall,
    as_list,
    as_mapping,
    as_text,
    specific_output,
)
from genes.client.storage import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.client.hosts.base import Payload, Response

SUBAGENT = "subagent"


def _read_many(arguments: Payload) -> ToolCall:
    patterns = [*as_list(arguments.get("include")), *as_list(arguments.get("paths"))]
    return ToolCall(Kind.READ_GLOBS, paths=patterns)


def _search(arguments: Payload) -> ToolCall:
    return tools.search(arguments, names_only=bool(arguments.get("names_only")))


READERS: tools.Readers = {
    **dict.fromkeys(("write_file", "replace"), tools.reported_write),
    **dict.fromkeys(("grep_search", "search_file_content"), _search),
    "run_shell_command": tools.command,
    "read_file": tools.read,
    "read_many_files": _read_many,
    "web_fetch": tools.fetch,
    "activate_skill": tools.skill,
}


class Gemini(Host):
    name = "gemini"
    title = "Gemini CLI"
    programs = ("gemini",)
    hooks_file = mcp_file = ".gemini/settings.json"
    events = {
        "BeforeAgent": "",
        "BeforeModel": "",
        "BeforeTool": f"{'|'.join(READERS)}|invoke_agent|complete_task|mcp_.*",
        "AfterTool": f"{'|'.join(READERS)}|mcp_.*",
        "AfterAgent": "",
        "SessionEnd": "",
    }
    instruction_files = ("GEMINI.md",)
    first_use = "Trust this folder when `gemini` asks; it runs no hook in an untrusted one."
    context_bytes = 20_000
    names_subagents = False
    accumulates_replies = True

    def subagent(self, payload: Payload) -> str:
        return SUBAGENT if payload.get("tool_name") == "complete_task" else ""

    def folders(self, payload: Payload) -> list[str]:
        return [*super().folders(payload), os.environ.get("GEMINI_PROJECT_DIR", "")]

    def can_ask(self) -> bool:
        """With nobody at its prompt it would wait for ever, and only its process shows that."""
        return os.path.isdir("/proc/self") and not _runs_headless(os.getppid())

    def read(self, payload: Payload) -> Step | None:
        match payload.get("hook_event_name"), payload.get("tool_name"):
            case "BeforeTool", "invoke_agent":
                return Step(Kind.SUBAGENT, subagent=SUBAGENT)
            case "BeforeTool", "complete_task":
                result = tools.arguments_of(payload).get("result")
                return Step(Kind.END, as_mapping(result).get("response", result))
            case "BeforeTool", _:
                return _tool_call(payload, done=False)
            case "AfterTool", _:
                return _finished(payload)
            case "BeforeAgent", _:
                return Step(Kind.PROMPT, payload.get("prompt"), id=payload.get("timestamp"))
            case "BeforeModel", _:
                return _compressed(as_mapping(payload.get("llm_request")).get("messages"))
            case "AfterAgent", _:
                reply, repeated = payload.get("prompt_response"), payload.get("stop_hook_active")
                return Step(Kind.END, reply, repeated=repeated, first_prompt=payload.get("prompt"))
            case "SessionEnd", _:
                return Step(Kind.CLOSED)
        return None

    def answer(self, payload: Payload, step: Step, response: Response) -> dict[str, Any]:
        text = response.text
        if step.kind == Kind.SUBAGENT:
            # The new arguments replace the old ones, so all of them go back.
            arguments = tools.arguments_of(payload)
            prompt = f"{as_text(arguments.get('prompt'))}\n\n{text}"
            return specific_output(payload, tool_input={**arguments, "prompt": prompt})
        if response.decision == "ask":
            return {"decision": "ask", "reason": text, "systemMessage": text}
        if response.decision or step.kind == Kind.END:
            tool = payload["hook_event_name"] == "BeforeTool"
            return {"decision": "deny" if tool else "block", "reason": text}
        return specific_output(payload, additionalContext=text)

    def hook_entry(self, command: str, matcher: str, seconds: int) -> dict[str, Any]:
        entry = super().hook_entry(command, matcher, seconds * 1000)
        entry["hooks"][0]["name"] = "genetree"
        return entry


def _tool_call(payload: Payload, *, done: bool) -> ToolCall:
    if origin := as_mapping(payload.get("mcp_context")):
        server, tool = as_text(origin.get("server_name")), as_text(origin.get("tool_name"))
    elif (name := as_text(payload.get("tool_name"))).startswith("mcp_"):
        server, _, tool = name.removeprefix("mcp_").partition("_")
    else:
        return tools.tool_call(payload, READERS, done=done)
    call = tools.mcp(server, tool, tools.arguments_of(payload))
    return tools.identified(call, payload, done=done)


def _finished(payload: Payload) -> ToolCall:
    call, response = _tool_call(payload, done=True), as_mapping(payload.get("tool_response"))
    result = as_mapping(response.get("returnDisplay"))
    if response.get("error"):
        call.passed = False
    elif call.kind == Kind.COMMAND and not tools.arguments_of(payload).get("is_background"):
        # These lines follow the output, and only when something went wrong.
        ending = as_text(response.get("llmContent")).split("\n")[-5:]
        failures = ("Exit Code: ", "Signal: ", "Command was ")
        call.passed = not any(line.startswith(failures) for line in ending)
    elif call.reports_content and isinstance(result.get("newContent"), str):
        before = None if result.get("isNewFile") else as_text(result.get("originalContent"))
        call.contents = before, result["newContent"]
    return call


def _compressed(messages: object) -> Step | None:
    """No hook follows a compression, but the next request opens with the summary."""
    for message in as_list(messages)[:2]:
        content = as_text(as_mapping(message).get("content"))
        if "<state_snapshot>" in content:
            return Step(Kind.FORGOT, id=content)
    return None


def _runs_headless(pid: int) -> bool:
    """Looks at the nearest Gemini CLI among a process and its ancestors."""
    while pid > 1:
        words = files.read_line(f"/proc/{pid}/cmdline").split("\0")
        programs = [word for word in words if not word.startswith("-")][:2]
        if any(name.endswith("/gemini") or "/gemini-cli/" in name for name in programs):
            has_prompt = any(word.partition("=")[0] in ("-p", "--prompt") for word in words)
            streams = [os.path.realpath(f"/proc/{pid}/fd/{number}") for number in (0, 1)]
            at_terminal = all(name.startswith(("/dev/pts/", "/dev/tty")) for name in streams)
            return has_prompt or not at_terminal or bool(os.environ.get("CI"))
        fields = files.read_line(f"/proc/{pid}/stat").rpartition(")")[2].split()
        pid = int(fields[1]) if fields else 0
    return False


HOST = Gemini()
