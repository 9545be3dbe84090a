"""OpenCode. It has plugins in place of hooks; ours, opencode.js, calls us as Claude Code would."""

from __future__ import annotations

from genes.client.hosts import tools
from genes.client.hosts.base import Kind, Step, ToolCall
from genes.client.hosts.claude import Claude

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.client.hosts.base import Payload, Response


def _patch(arguments: Payload) -> ToolCall:
    return tools.patch({"patch": arguments.get("patchText")})


class OpenCode(Claude):
    name = "opencode"
    title = "OpenCode"
    programs = ("opencode",)
    hooks_file = mcp_file = ".opencode/plugins/genetree.js"
    events = dict.fromkeys(
        (
            *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"),
            *("SubagentStart", "SubagentStop", "Stop"),
        ),
        "",
    )
    readers = {
        **dict.fromkeys(("write", "edit", "multiedit"), tools.write),
        **dict.fromkeys(("patch", "apply_patch"), _patch),
        "bash": tools.command,
        "read": tools.read,
        "grep": tools.search,
        "webfetch": tools.fetch,
        "skill": tools.skill,
    }
    instruction_files = ("AGENTS.md",)
    takes_context_before_tool = False

    def can_ask(self) -> bool:
        return False

    def read(self, payload: Payload) -> Step | None:
        if payload.get("hook_event_name") == "SessionStart":
            return Step(Kind.FORGOT, id=payload.get("event_id"))
        step = super().read(payload)
        if isinstance(step, ToolCall) and isinstance(status := payload.get("exit_status"), int):
            step.passed = status == 0
        return step

    def answer(self, payload: Payload, step: Step, response: Response) -> dict[str, Any]:
        return {"text": response.text, "decision": response.decision}

    def hook_entry(self, command: str, matcher: str, seconds: int) -> dict[str, Any]:
        return {"command": command, "timeout": seconds}


HOST = OpenCode()
