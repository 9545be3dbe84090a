"""Where each host keeps its hooks and MCP servers, at each level of its settings."""

from __future__ import annotations

import os
from typing import NamedTuple

from genes.client.hosts.base import Host
from genes.client.storage.connection import shared_git_dir

# One person's checkout, a set-up to be committed, all of a person's checkouts, and a plugin.
CHECKOUT, REPOSITORY, MACHINE, PLUGIN = "checkout", "repository", "machine", "plugin"
# The variable that moves a host's folder, the usual folder, and the two files in it.
USER_SETTINGS = {
    "claude": ("CLAUDE_CONFIG_DIR", "~/.claude", "settings.json", ".claude.json"),
    "codex": ("CODEX_HOME", "~/.codex", "hooks.json", "config.toml"),
    "gemini": ("", "~/.gemini", "settings.json", "settings.json"),
    "cursor": ("", "~/.cursor", "hooks.json", "mcp.json"),
    "copilot": ("COPILOT_HOME", "~/.copilot", "hooks/genetree.json", "mcp-config.json"),
    "opencode": ("", "~/.config/opencode", "plugins/genetree.js", "plugins/genetree.js"),
}


class Place(NamedTuple):
    root: str
    name: str

    @property
    def path(self) -> str:
        return os.path.join(self.root, self.name)


class Layout(NamedTuple):
    hooks: Place
    mcp: Place


def layout_of(host: Host, root: str, level: str = CHECKOUT) -> Layout:
    if level == MACHINE:
        return _user_layout(host)
    hooks = Place(root, host.hooks_file)
    if level == PLUGIN:
        hooks = Place(root, "hooks/hooks.json")
    elif level == REPOSITORY and host.name == "claude":
        hooks = Place(root, ".claude/settings.json")
    elif level == CHECKOUT and host.name == "codex":
        hooks = Place(_main_checkout(root), host.hooks_file)
    return Layout(hooks, Place(root, host.mcp_file))


def _main_checkout(root: str) -> str:
    """Codex takes a worktree's hooks from there, and ignores the worktree's own."""
    folder, name = os.path.split(shared_git_dir(root) or "")
    return folder if name == ".git" else root


def _user_layout(host: Host) -> Layout:
    variable, usual, *names = USER_SETTINGS[host.name]
    moved = os.environ.get(variable)
    hooks, mcp = (os.path.abspath(f"{moved or os.path.expanduser(usual)}/{n}") for n in names)
    if host.name == "claude" and not moved:
        mcp = os.path.expanduser("~/.claude.json")
    return Layout(Place("", hooks), Place("", mcp))
