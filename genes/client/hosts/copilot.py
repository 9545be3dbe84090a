"""GitHub Copilot, from its documentation. It has not been run against the real program.

Its command line and its VS Code extension both run the hooks in Claude Code's settings.
"""

from __future__ import annotations

from genes.client.hosts import tools
from genes.client.hosts.base import Kind, Step, specific_output
from genes.client.hosts.claude import Claude

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.client.hosts.base import Payload, Response

EDITORS = ("Write", "Edit", "create", "edit", "str_replace_editor", "apply_patch")
VS_CODE_EDITORS = ("create_file", "replace_string_in_file", "insert_edit_into_file")


class Copilot(Claude):
    name = "copilot"
    title = "Copilot"
    programs = ("copilot",)
    readers = {
        **dict.fromkeys(("Bash", "bash", "run_in_terminal"), tools.command),
        **dict.fromkeys((*EDITORS, *VS_CODE_EDITORS), tools.patch),
        **dict.fromkeys(("Read", "view", "read_file"), tools.read),
        "powershell": tools.powershell,
        "Grep": tools.grep,
        "WebFetch": tools.fetch,
    }
    instruction_files = ("AGENTS.md",)
    shows_notes = False
    takes_prompt_context = False
    takes_context_before_tool = False
    reports_commands = False

    def read(self, payload: Payload) -> Step | None:
        if payload.get("hook_event_name") == "SessionStart":
            return Step(Kind.OPENED)
        return super().read(payload)

    def answer(self, payload: Payload, step: Step, response: Response) -> dict[str, Any]:
        """The command line reads these fields at the top, and VS Code one level down."""
        fields = {"additionalContext": response.text}
        if response.decision:
            fields = {"permissionDecision": response.decision}
            fields["permissionDecisionReason"] = response.text
        elif step.kind == Kind.END:
            fields = {"decision": "block", "reason": response.text}
        return fields | specific_output(payload, **fields)


HOST = Copilot()
