"""Claude Code."""

from __future__ import annotations

import os

from genes.client.hosts.base import Host, Kind, Step, as_mapping, as_text, specific_output

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from genes.client.hosts.base import Payload


class Claude(Host):
    name = "claude"
    title = "Claude Code"
    programs: tuple[str, ...] = ("claude",)
    hooks_file = ".claude/settings.local.json"
    mcp_file = ".mcp.json"
    events: Mapping[str, str] = {
        "SessionStart": "compact",
        "UserPromptSubmit": "",
        "PreToolUse": "Bash",
        "PostToolUse": "Write|Edit|Skill",
        "SubagentStart": "",
        "SubagentStop": "",
        "Stop": "",
        "SessionEnd": "",
    }

    def folders(self, payload: Payload) -> list[str]:
        return [*super().folders(payload), os.environ.get("CLAUDE_PROJECT_DIR", "")]

    def read(self, payload: Payload) -> Step | None:
        tool_input = as_mapping(payload.get("tool_input"))
        match payload.get("hook_event_name"), payload.get("tool_name"):
            case "PreToolUse", "Bash":
                return Step(Kind.COMMAND, tool_input.get("command"))
            case "PostToolUse", "Write" | "Edit":
                return _written(tool_input, as_mapping(payload.get("tool_response")))
            case "PostToolUse", "Skill":
                return Step(Kind.SKILL, tool_input.get("skill"))
            case "UserPromptSubmit", _:
                prompt_id = payload.get("prompt_id") or payload.get("turn_id")
                return Step(Kind.PROMPT, payload.get("prompt"), id=prompt_id)
            case "SessionStart", _ if payload.get("source") == "compact":
                return Step(Kind.COMPACTED)
            case "SubagentStart", _:
                return Step(Kind.SUBAGENT, subagent=self.subagent(payload))
            # Compaction looks like the end of a subagent that has no type.
            case "Stop" | "SubagentStop", _ if payload.get("agent_type") != "":
                return Step(
                    Kind.END,
                    payload.get("last_assistant_message"),
                    repeated=payload.get("stop_hook_active"),
                    background=payload.get("background_tasks"),
                )
            case "SessionEnd", _:
                return Step(Kind.CLOSED)
        return None

    def answer(self, payload: Payload, step: Step, text: str) -> dict[str, Any]:
        if step.kind == Kind.END:
            return {"decision": "block", "reason": text}
        if step.kind == Kind.COMMAND:
            return specific_output(
                payload, permissionDecision="deny", permissionDecisionReason=text
            )
        return specific_output(payload, additionalContext=text)


def _written(tool_input: Payload, response: Payload) -> Step | None:
    path = as_text(response.get("filePath") or tool_input.get("file_path"))
    before = response.get("originalFile")
    if not isinstance(before, str):
        if response.get("type") != "create":
            return None  # Without the old content, only the end of the turn can tell what is new.
        before = None
    content = response.get("content", tool_input.get("content"))
    if not isinstance(content, str):
        content = _edited(before or "", tool_input)
    return Step(Kind.WRITTEN, paths=[path], before=before, content=content)


def _edited(before: str, edit: Payload) -> str | None:
    """None when the host matched loosely; the file on disk then has the result."""
    old, new = as_text(edit.get("old_string")), as_text(edit.get("new_string"))
    if not old or not new or old not in before:
        return None
    return before.replace(old, new, -1 if edit.get("replace_all") else 1)


HOST = Claude()
