"""GitHub Copilot's command line and, from its documentation alone, its VS Code extension.

Both also run the hooks in Claude Code's settings.
"""

from __future__ import annotations

import os

from genes.client.hosts import tools
from genes.client.hosts.base import Kind, Step, ToolCall, as_mapping, as_text, specific_output
from genes.client.hosts.claude import Claude

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.client.hosts.base import Payload, Response

EDITORS = ("Write", "Edit", "create", "edit", "str_replace_editor", "apply_patch")
VS_CODE_EDITORS = ("create_file", "replace_string_in_file", "insert_edit_into_file")
ON_COMMAND_LINE = "COPILOT_CLI" in os.environ


class Copilot(Claude):
    name = "copilot"
    title = "Copilot"
    programs = ("copilot",)
    hooks_file = ".github/hooks/genetree.json"
    mcp_file = ".github/mcp.json"
    events = {
        **dict.fromkeys(("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"), ""),
        **dict.fromkeys(("PreCompact", "SubagentStart", "SubagentStop", "Stop", "SessionEnd"), ""),
        "permissionRequest": "genetree/.*",
    }
    first_use = "Trust this folder when `copilot` asks; it runs no hook in an untrusted one."
    readers = {
        **dict.fromkeys(("Bash", "bash", "run_in_terminal"), tools.command),
        **dict.fromkeys((*EDITORS, *VS_CODE_EDITORS), tools.patch),
        **dict.fromkeys(("Read", "view", "read_file"), tools.read),
        "powershell": tools.powershell,
        "Grep": tools.grep,
        "WebFetch": tools.fetch,
        "skill": tools.skill,
    }
    instruction_files = ("AGENTS.md",)
    shows_notes = False
    takes_prompt_context = ON_COMMAND_LINE
    takes_context_before_tool = False
    reports_commands = ON_COMMAND_LINE

    def conversation(self, payload: Payload) -> str:
        return as_text(payload.get("parent_agent_id")) or super().conversation(payload)

    def read(self, payload: Payload) -> Step | None:
        match _event(payload):
            case "SessionStart":
                return Step(Kind.OPENED)
            case "PreCompact":
                return Step(Kind.FORGOT, id=payload.get("timestamp"))
            case "Stop" if self.subagent(payload):
                return None  # SubagentStop follows, with the reply.
        server, _, tool = as_text(payload.get("tool_name")).rpartition("-")
        renamed = {"tool_name": f"mcp__{server}__{tool}"} if server else {}
        step = super().read({**payload, **renamed, "hook_event_name": _event(payload)})
        if isinstance(step, ToolCall) and step.kind == Kind.COMMAND and step.done:
            step.passed = _passed(as_mapping(payload.get("tool_result")))
        return step

    def answer(self, payload: Payload, step: Step, response: Response) -> dict[str, Any]:
        """The command line reads these fields at the top, and VS Code one level down."""
        fields = {"additionalContext": response.text}
        if response.decision:
            fields = {"permissionDecision": response.decision}
            fields["permissionDecisionReason"] = response.text
        elif step.kind == Kind.END:
            fields = {"decision": "block", "reason": response.text}
        return fields | specific_output({"hook_event_name": _event(payload)}, **fields)

    def hook_entry(self, command: str, matcher: str, seconds: int) -> dict[str, Any]:
        entry = {"type": "command", "bash": command, "timeoutSec": seconds}
        return entry | ({"matcher": matcher} if matcher else {})


def _event(payload: Payload) -> object:
    """One event comes without its name."""
    return payload.get("hook_event_name", "SubagentStart" if "agentName" in payload else None)


def _passed(result: Payload) -> bool | None:
    """None for a command that is still running."""
    last_line = as_text(result.get("text_result_for_llm")).rpartition("\n")[2]
    _, ended, status = last_line.rpartition(" completed with exit code ")
    return status == "0>" if ended else None


HOST = Copilot()
