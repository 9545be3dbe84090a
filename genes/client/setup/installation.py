"""Puts GeneTree's hooks and MCP server into a host's settings, and takes them out again."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Any

from genes.client.hosts.base import HOST_NAMES, Host, load_host
from genes.client.setup.settings_file import Settings, SettingsFile
from genes.client.storage import files
from genes.client.worktree.exclude import update_excludes
from learning.home import home_dir

HOOK_MODULE = "genes.client.hook"
# Code, not a script: for a missing script Python exits with 2, which hosts read as "deny".
LAUNCHER = f"import sys; sys.path += sys.argv[3:]; from {HOOK_MODULE} import main; main()"
HOOK_PACKAGES = ("genes", "ast_grep_py", "re2", "bracex", "pydantic_monty")
SERVER_NAME = "genetree"
HOOK_SECONDS = 60
# Hosts allow the end of a conversation little time.
SHORT_HOOKS = {"SessionEnd": 3}


def hook_command(host: Host) -> str:
    """Needs nothing from the environment, and skips `site`, which doubles Python's start-up."""
    specs = filter(None, map(find_spec, HOOK_PACKAGES))
    folders = [os.path.dirname(path) for s in specs for path in s.submodule_search_locations or ()]
    arguments = [host.name, home_dir(), *dict.fromkeys(folders)]
    return shlex.join([sys.executable, "-I", "-S", "-c", LAUNCHER, *arguments])


def _mcp_entry(host: Host) -> dict[str, Any]:
    # -P keeps the checkout's own packages from shadowing ours.
    arguments = ["-P", "-m", "genetree_site", "mcp"]
    entry = {"command": sys.executable, "args": arguments, "env": {"GENETREE_HOME": home_dir()}}
    # Codex silently drops a server that is slow to start, as one is on a busy machine.
    return entry | ({"startup_timeout_sec": 60} if host.name == "codex" else {})


class Installation:
    """Edits are made in memory first, so that one unusable file stops all of them."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.files: dict[str, SettingsFile] = {}

    def _open(self, name: str) -> SettingsFile:
        if name not in self.files:
            self.files[name] = SettingsFile(self.root, name)
        return self.files[name]

    def add(self, host: Host) -> None:
        file = self._open(host.hooks_file)
        if host.name == "cursor":
            file.settings.setdefault("version", 1)
        hooks = file.part(file.settings, "hooks", {})
        for event, matcher in host.events.items():
            seconds = SHORT_HOOKS.get(event, HOOK_SECONDS)
            entry = host.hook_entry(hook_command(host), matcher, seconds)
            entries = file.part(hooks, event, [])
            if [old for old in entries if _commands_in(old)] != [entry]:
                entries[:] = [*_without_ours(entries), entry]
        _drop_hooks(file.settings, keep=host.events)
        if host.name == "claude":
            approved = file.part(file.settings, "enabledMcpjsonServers", [])
            approved += [] if SERVER_NAME in approved else [SERVER_NAME]
        file = self._open(host.mcp_file)
        servers = file.part(file.settings, _servers_key(host), {})
        if servers.get(SERVER_NAME) != _mcp_entry(host):
            servers[SERVER_NAME] = _mcp_entry(host)

    def remove(self, host: Host) -> None:
        if installed_commands(self.root, host):
            settings = self._open(host.hooks_file).settings
            _drop_hooks(settings)
            if SERVER_NAME in settings.get("enabledMcpjsonServers", ()):
                settings["enabledMcpjsonServers"].remove(SERVER_NAME)
                _drop_if_empty(settings, "enabledMcpjsonServers")
        if b"genetree_site" in (files.read_bytes(os.path.join(self.root, host.mcp_file)) or b""):
            settings = self._open(host.mcp_file).settings
            settings.get(_servers_key(host), {}).pop(SERVER_NAME, None)
            _drop_if_empty(settings, _servers_key(host))

    def save(self) -> None:
        for file in self.files.values():
            file.save()


def _servers_key(host: Host) -> str:
    return "mcp_servers" if host.mcp_file.endswith(".toml") else "mcpServers"


def _drop_if_empty(settings: Settings, key: str) -> None:
    if key in settings and not settings[key]:
        del settings[key]


def _commands_in(value: object) -> list[str]:
    """Our hook commands, anywhere inside a piece of settings."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [command for part in parts for command in _commands_in(part)]
    return [value] if isinstance(value, str) and f"from {HOOK_MODULE} import" in value else []


def _without_ours(entries: Iterable[Any]) -> Iterator[Any]:
    for entry in entries:
        if not _commands_in(entry):
            yield entry
        elif others := [h for h in entry.get("hooks", ()) if not _commands_in(h)]:
            yield entry | {"hooks": others}


def _drop_hooks(settings: Settings, keep: Iterable[str] = ()) -> None:
    hooks = settings.get("hooks", {})
    for event in hooks.keys() - set(keep):
        if _commands_in(hooks[event]):
            hooks[event] = list(_without_ours(hooks[event]))
            _drop_if_empty(hooks, event)
    _drop_if_empty(settings, "hooks")


def installed_commands(root: str, host: Host) -> dict[str, str]:
    """Event -> the command of ours that it runs."""
    if HOOK_MODULE.encode() not in (files.read_bytes(os.path.join(root, host.hooks_file)) or b""):
        return {}
    hooks = SettingsFile(root, host.hooks_file).settings.get("hooks", {})
    return {event: found[0] for event in hooks if (found := _commands_in(hooks[event]))}


def uninstall(roots: list[str]) -> bool:
    """Whether there was anything to remove."""
    hosts = [load_host(name) for name in HOST_NAMES]
    installations = [Installation(root) for root in roots]
    for installation in installations:
        for host in hosts:
            installation.remove(host)
    for installation in installations:
        installation.save()
    update_excludes(roots[0], drop=[n for host in hosts for n in (host.hooks_file, host.mcp_file)])
    return any(installation.files for installation in installations)
