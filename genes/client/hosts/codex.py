"""Codex. It speaks Claude Code's protocol, but writes files with patches and reads by shell."""

from genes.client.hosts import tools
from genes.client.hosts.claude import Claude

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


HOST = Codex()
