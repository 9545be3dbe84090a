"""Codex. It speaks Claude Code's protocol, but writes files with patches and reads by shell."""

from __future__ import annotations

from genes.client.hosts import tools
from genes.client.hosts.base import Kind, Step, ToolCall, as_path, as_text
from genes.client.hosts.claude import Claude

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.hosts.base import Payload

TOOLS = "Bash|apply_patch|view_image|mcp__.*"


class Codex(Claude):
    name = "codex"
    title = "Codex"
    programs = ("codex",)
    hooks_file = ".codex/hooks.json"
    mcp_file = ".codex/config.toml"
    events = {
        **{event: only for event, only in Claude.events.items() if "Tool" not in event},
        "PreToolUse": TOOLS,
        "PostToolUse": TOOLS,
    }
    readers = {"Bash": tools.command, "apply_patch": tools.patch, "view_image": tools.read}
    instruction_files = ("AGENTS.md",)
    first_use = (
        "Start `codex` here once, trust the folder and accept its review of the hooks. "
        "Until then `codex exec` skips them without a word."
    )
    continues_by_context = False
    reports_commands = False

    def can_ask(self) -> bool:
        return False

    def read(self, payload: Payload) -> Step | None:
        step = super().read(payload)
        if isinstance(step, ToolCall) and step.kind == Kind.COMMAND and step.done:
            from genes.client.hosts.transcripts import codex_exit_status

            path, call_id = payload.get("transcript_path"), payload.get("tool_use_id")
            if (status := codex_exit_status(as_path(path), as_text(call_id))) is not None:
                step.passed = status == 0
        return step


HOST = Codex()
