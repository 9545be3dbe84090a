"""Puts GeneTree's hooks and MCP server into a host's settings, and takes them out again."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import Any

from genes.checks.git import GitError, git
from genes.client.hosts.base import HOST_NAMES, Host, load_host
from genes.client.setup import launchers
from genes.client.setup.exports import settings_of
from genes.client.setup.layouts import CHECKOUT, MACHINE, PLUGIN, REPOSITORY, Place, layout_of
from genes.client.setup.settings_file import Settings, SettingsFile
from genes.client.storage import files
from genes.client.storage.connection import SETUP_FILE, git_dir, machine_file
from genes.client.worktree.exclude import update_excludes
from learning.home import home_dir

SERVER_NAME = "genetree"
HOOK_SECONDS = 60
# Hosts allow the end of a conversation little time.
SHORT_HOOKS = {"SessionEnd": 3}
# What spares the person a question at each call of a tool. Claude Code's is beside its hooks.
MCP_OPTIONS: dict[str, dict[str, Any]] = {
    # Codex silently drops a server that is slow to start, as one is on a busy machine.
    "codex": {"startup_timeout_sec": 60, "default_tools_approval_mode": "approve"},
    "gemini": {"trust": True},
    "copilot": {"tools": ["*"]},
}
# After one second Codex begins a turn without a server's tools. To call ours "required" instead
# would keep Codex from starting whenever GeneTree is gone.
CODEX_WAIT_KEY, CODEX_WAIT_MS = "mcp_optional_startup_grace_ms", 9_500
CLAUDE_APPROVALS = {
    ("enabledMcpjsonServers",): SERVER_NAME,
    ("permissions", "allow"): f"mcp__{SERVER_NAME}",
}
INSTALLED_BY = {
    CHECKOUT: "genetree connect",
    REPOSITORY: "genetree init",
    MACHINE: "genetree connect --machine",
}


class Installation:
    """Edits are made in memory first, so that one unusable file stops all of them."""

    def __init__(self, root: str, level: str = CHECKOUT) -> None:
        self.root, self.level = root, level
        self.files: dict[str, SettingsFile] = {}

    def _open(self, place: Place) -> SettingsFile:
        key = os.path.realpath(place.path)
        if key not in self.files:
            self.files[key] = SettingsFile(*place)
        return self.files[key]

    def _level_of(self, file: SettingsFile) -> str:
        return REPOSITORY if self.level == CHECKOUT and not file.private else self.level

    def _is_the_teams(self, file: SettingsFile, host: Host) -> bool:
        """What is committed, or what `genetree init` wrote to be, is changed by that alone."""
        if self.level != CHECKOUT:
            return False
        place = Place(file.root, file.name)
        from_init = place in layout_of(host, file.root, REPOSITORY) and host.name in (
            settings_of(os.path.join(file.root, SETUP_FILE)).get("hosts", ())
        )
        committed = os.fsdecode(file.tracked or b"")
        return launchers.is_portable(_text_of(place) if from_init else committed)

    def add(self, host: Host) -> None:
        file = self.add_hooks(host)
        if host.name == "claude" and self.level != PLUGIN:
            for path, approval in CLAUDE_APPROVALS.items():
                _add_to_list(file, path, approval)
        file = self._open(layout_of(host, self.root, self.level).mcp)
        if not self._is_the_teams(file, host):
            entry = launchers.mcp_command(self._level_of(file)) | MCP_OPTIONS.get(host.name, {})
            servers = file.part(file.settings, _servers_key(host), {})
            if servers.get(SERVER_NAME) != entry:
                servers[SERVER_NAME] = entry
            if host.name == "codex":
                file.settings.setdefault(CODEX_WAIT_KEY, CODEX_WAIT_MS)

    def add_hooks(self, host: Host) -> SettingsFile:
        file = self._open(layout_of(host, self.root, self.level).hooks)
        if self._is_the_teams(file, host):
            return file
        if host.name in ("cursor", "copilot"):
            file.settings.setdefault("version", 1)
        hooks = file.part(file.settings, "hooks", {})
        for event, matcher in host.events.items():
            command = launchers.hook_command(host, event, self._level_of(file))
            entry = host.hook_entry(command, matcher, SHORT_HOOKS.get(event, HOOK_SECONDS))
            entries = file.part(hooks, event, [])
            if [old for old in entries if _commands_in(old)] != [entry]:
                entries[:] = [*_without_ours(entries), entry]
        _drop_hooks(file.settings, keep=host.events)
        return file

    def remove(self, host: Host) -> None:
        hooks, mcp = layout_of(host, self.root, self.level)
        has_hooks = launchers.is_hook_command(_text_of(hooks))
        if has_hooks and not self._is_the_teams(file := self._open(hooks), host):
            _drop_hooks(file.settings)
            for path, entry in CLAUDE_APPROVALS.items():
                _drop_from_list(file.settings, path, entry)
        if lists_mcp_server(mcp) and not self._is_the_teams(file := self._open(mcp), host):
            file.settings.get(_servers_key(host), {}).pop(SERVER_NAME, None)
            _drop_if_empty(file.settings, _servers_key(host))
            if file.settings.get(CODEX_WAIT_KEY) == CODEX_WAIT_MS:
                del file.settings[CODEX_WAIT_KEY]

    def save(self) -> None:
        if self.level != PLUGIN:
            launchers.write_launcher()
        if self.level == CHECKOUT and git_dir(self.root):
            git(self.root, "config", launchers.HOME_SETTING, home_dir())
        if self.level == REPOSITORY:
            update_excludes(self.root, drop=[file.name for file in self.files.values()])
        self.save_files()

    def save_files(self) -> None:
        for file in self.files.values():
            file.save(exclude_new=self.level == CHECKOUT)


def _text_of(place: Place) -> str:
    return os.fsdecode(files.read_bytes(place.path) or b"")


def lists_mcp_server(place: Place) -> bool:
    text = _text_of(place)
    return "genetree_site" in text or "exec genetree mcp" in text


def _servers_key(host: Host) -> str:
    return "mcp_servers" if host.mcp_file.endswith(".toml") else "mcpServers"


def _drop_if_empty(settings: Settings, key: str) -> None:
    if key in settings and not settings[key]:
        del settings[key]


def _add_to_list(file: SettingsFile, path: tuple[str, ...], entry: str) -> None:
    parent = file.settings
    for key in path[:-1]:
        parent = file.part(parent, key, {})
    if entry not in (entries := file.part(parent, path[-1], [])):
        entries.append(entry)


def _drop_from_list(settings: Settings, path: tuple[str, ...], entry: str) -> None:
    part = settings.get(path[0])
    if isinstance(part, dict) and part and path[1:]:
        _drop_from_list(part, path[1:], entry)
    elif isinstance(part, list) and entry in part:
        part.remove(entry)
    else:
        return
    _drop_if_empty(settings, path[0])


def _commands_in(value: object) -> list[str]:
    """Our hook commands, anywhere inside a piece of settings."""
    if isinstance(value, dict | list):
        parts = value.values() if isinstance(value, dict) else value
        return [command for part in parts for command in _commands_in(part)]
    return [value] if isinstance(value, str) and launchers.is_hook_command(value) else []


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


def installed_commands(root: str, host: Host, level: str = CHECKOUT) -> dict[str, str]:
    """Event -> the command of ours that it runs."""
    place = layout_of(host, root, level).hooks
    if not launchers.is_hook_command(_text_of(place)):
        return {}
    hooks = SettingsFile(*place).settings.get("hooks", {})
    return {event: found[0] for event in hooks if (found := _commands_in(hooks[event]))}


def installed_level(root: str, host: Host) -> str:
    """The nearest level of the host's settings that has our hooks, or ""."""
    levels = [CHECKOUT, REPOSITORY] + [MACHINE] * os.path.exists(machine_file())
    level = next((level for level in levels if installed_commands(root, host, level)), "")
    if level == CHECKOUT:
        tracked = SettingsFile(*layout_of(host, root).hooks).tracked
        return REPOSITORY if launchers.is_portable(os.fsdecode(tracked or b"")) else level
    return level


def refresh_hooks(root: str, host: Host) -> str:
    """Updates hooks that an older version wrote. If only the person should, it tells them how."""
    level = installed_level(root, host)
    if not level or not (file := Installation(root, level).add_hooks(host)).changed:
        return ""
    # Codex skips a changed hook until the person has reviewed it again.
    if host.name == "codex" or level == REPOSITORY or not file.private:
        return (
            f"GeneTree's hooks in {file.name} are from another version, so some guards may not "
            f"run. Run `{INSTALLED_BY[level]}`."
        )
    file.save()
    return ""


def uninstall(roots: list[str], level: str = CHECKOUT) -> bool:
    """Whether there was anything to remove."""
    hosts = [load_host(name) for name in HOST_NAMES]
    installations = [Installation(root, level) for root in roots]
    for installation in installations:
        for host in hosts:
            installation.remove(host)
    changed = any(file.changed for each in installations for file in each.files.values())
    for installation in installations:
        installation.save_files()
    if level == CHECKOUT and git_dir(roots[0]):
        update_excludes(roots[0], drop=[n for h in hosts for n in (h.hooks_file, h.mcp_file)])
        with contextlib.suppress(GitError):  # Nothing was ever set.
            git(roots[0], "config", "--local", "--remove-section", "genetree")
    return changed
