"""Cursor, from its documentation. It has not been run against the real program."""

from __future__ import annotations

from genes.client.hosts import tools
from genes.client.hosts.base import Host, Kind, Step, as_list, as_path, as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.client.hosts.base import Payload, Response, ToolCall

READERS: tools.Readers = {
    **dict.fromkeys(("Write", "StrReplace", "EditNotebook"), tools.write),
    "Shell": tools.command,
    "ApplyPatch": tools.patch,
    "Delete": tools.delete,
    "Read": tools.read,
    "Grep": tools.search,
    "WebFetch": tools.fetch,
}


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    programs = ("cursor", "cursor-agent")
    hooks_file = ".cursor/hooks.json"
    mcp_file = ".cursor/mcp.json"
    events = {
        "sessionStart": "",
        "beforeSubmitPrompt": "",
        "beforeShellExecution": "",
        "beforeReadFile": "",
        "preToolUse": "Write|StrReplace|EditNotebook|ApplyPatch|Delete|Grep|WebFetch|MCP:.*",
        "postToolUse": "",
        "postToolUseFailure": "Shell",
        "preCompact": "",
        "afterAgentResponse": "",
        "subagentStop": "",
        "stop": "",
        "sessionEnd": "",
    }
    instruction_files = ("AGENTS.md",)
    shows_notes = False
    takes_prompt_context = False
    names_subagents = False

    def conversation(self, payload: Payload) -> str:
        return as_text(payload.get("conversation_id")) or super().conversation(payload)

    def folders(self, payload: Payload) -> list[str]:
        return [*super().folders(payload), *map(as_path, as_list(payload.get("workspace_roots")))]

    def read(self, payload: Payload) -> Step | None:
        match payload.get("hook_event_name"):
            case "beforeShellExecution":
                return tools.identified(tools.command(payload), {}, done=False)
            case "beforeReadFile":
                return tools.identified(tools.read(payload), {}, done=False)
            case "preToolUse":
                return _tool_call(payload, done=False)
            case "postToolUse":
                return _tool_call(payload, done=True)
            case "postToolUseFailure" if payload.get("failure_type") != "permission_denied":
                return _tool_call(payload, done=True)
            case "sessionStart":
                return Step(Kind.OPENED)
            case "beforeSubmitPrompt":
                return Step(Kind.PROMPT, payload.get("prompt"), id=payload.get("generation_id"))
            case "preCompact":
                return Step(Kind.FORGOT)
            case "afterAgentResponse":
                return Step(Kind.REPLY, payload.get("text"))
            case "stop" | "subagentStop" if payload.get("status", "completed") == "completed":
                return Step(Kind.END, payload.get("summary"), repeated=payload.get("loop_count"))
            case "sessionEnd":
                return Step(Kind.CLOSED)
        return None

    def subagent(self, payload: Payload) -> str:
        return "subagent" if payload.get("hook_event_name") == "subagentStop" else ""

    def answer(self, payload: Payload, step: Step, response: Response) -> dict[str, Any]:
        text = response.text
        if response.decision:
            return {"permission": "deny", "agent_message": text, "user_message": text}
        return {"followup_message" if step.kind == Kind.END else "additional_context": text}

    def hook_entry(self, command: str, matcher: str, seconds: int) -> dict[str, Any]:
        return {"command": command, "timeout": seconds} | ({"matcher": matcher} if matcher else {})


def _tool_call(payload: Payload, *, done: bool) -> ToolCall:
    name = as_text(payload.get("tool_name"))
    if name.startswith("MCP:"):
        call = tools.mcp("", name.removeprefix("MCP:"), tools.arguments_of(payload))
        return tools.identified(call, payload, done=done)
    call = tools.tool_call(payload, READERS, done=done)
    if payload["hook_event_name"] == "postToolUseFailure":
        call.passed, call.takes_context = False, False
    elif call.kind == Kind.COMMAND:
        code = tools.arguments_of(payload, "tool_output").get("exitCode")
        call.passed = None if code is None else code == 0
    # The hook before a command has no call id.
    return tools.identified(call, {}, done=done) if call.kind == Kind.COMMAND else call


HOST = Cursor()
