"""Cursor, from its documentation. It has not been run against the real program."""

from __future__ import annotations

from genes.client.hosts.base import Host, Kind, Step, as_mapping, as_path, as_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.client.hosts.base import Payload


class Cursor(Host):
    name = "cursor"
    title = "Cursor"
    programs = ("cursor", "cursor-agent")
    hooks_file = ".cursor/hooks.json"
    mcp_file = ".cursor/mcp.json"
    events = {
        "beforeSubmitPrompt": "",
        "beforeShellExecution": "",
        "preToolUse": "Write",
        "postToolUse": "",
        "preCompact": "",
        "afterAgentResponse": "",
        "subagentStop": "",
        "stop": "",
        "sessionEnd": "",
    }
    shows_notes = False
    takes_prompt_context = False
    names_subagents = False

    def conversation(self, payload: Payload) -> str:
        return as_text(payload.get("conversation_id")) or super().conversation(payload)

    def folders(self, payload: Payload) -> list[str]:
        roots = payload.get("workspace_roots")
        return [*super().folders(payload), *map(as_path, roots if isinstance(roots, list) else ())]

    def read(self, payload: Payload) -> Step | None:
        tool_input = as_mapping(payload.get("tool_input"))
        match payload.get("hook_event_name"), payload.get("tool_name"):
            case "beforeShellExecution", _:
                return Step(Kind.COMMAND, payload.get("command"))
            # Only when Cursor runs Claude Code's hook file in place of its own.
            case "preToolUse", "Shell":
                folder = tool_input.get("working_directory")
                return Step(Kind.COMMAND, tool_input.get("command"), folder=folder)
            case "preToolUse" | "postToolUse" as event, "Write":
                path = as_text(tool_input.get("file_path") or tool_input.get("path"))
                kind = Kind.WRITING if event == "preToolUse" else Kind.WRITTEN
                return Step(kind, id=payload.get("tool_use_id") or path, paths=[path])
            case "postToolUse", _:
                return Step(Kind.OTHER_TOOL)
            case "beforeSubmitPrompt", _:
                return Step(Kind.PROMPT, payload.get("prompt"), id=payload.get("generation_id"))
            case "preCompact", _:
                return Step(Kind.FORGOT)
            case "afterAgentResponse", _:
                return Step(Kind.REPLY, payload.get("text"))
            case "stop" | "subagentStop", _ if payload.get("status", "completed") == "completed":
                return Step(Kind.END, payload.get("summary"), repeated=payload.get("loop_count"))
            case "sessionEnd", _:
                return Step(Kind.CLOSED)
        return None

    def subagent(self, payload: Payload) -> str:
        return "subagent" if payload.get("hook_event_name") == "subagentStop" else ""

    def answer(self, payload: Payload, step: Step, text: str) -> dict[str, Any]:
        if step.kind == Kind.END:
            return {"followup_message": text}
        if step.kind == Kind.COMMAND:
            return {"permission": "deny", "agent_message": text, "user_message": text}
        return {"additional_context": text}

    def hook_entry(self, command: str, matcher: str, seconds: int) -> dict[str, Any]:
        return {"command": command, "timeout": seconds} | ({"matcher": matcher} if matcher else {})


HOST = Cursor()
