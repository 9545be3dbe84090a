"""Settings of a host that switch GeneTree's hooks off."""

import sys
from collections.abc import Iterator
from typing import Any

from genes.client.hosts.base import Host, as_mapping
from genes.client.setup.layouts import MACHINE, Place, layout_of
from genes.client.setup.settings_file import SettingsFile

MANAGED_FOLDER = "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else None
MANAGED_SETTINGS = f"{MANAGED_FOLDER or '/etc/claude-code'}/managed-settings.json"
# Each setting, with the value that switches hooks off.
SWITCHES = {
    "claude": {"disableAllHooks": True, "allowManagedHooksOnly": True},
    "codex": {"features.hooks": False},
    "gemini": {"hooksConfig.enabled": False},
    "copilot": {"disableAllHooks": True},
}


def _places(host: Host, root: str) -> list[Place]:
    """The level that overrides the others comes first."""
    user, checkout = layout_of(host, root, MACHINE), layout_of(host, root)
    if host.name == "claude":
        shared = Place(root, ".claude/settings.json")
        return [Place("", MANAGED_SETTINGS), checkout.hooks, shared, user.hooks]
    if host.name == "copilot":
        return [Place(root, f".github/copilot/settings{kind}.json") for kind in (".local", "")]
    return [checkout.mcp, user.mcp]


def _values(places: list[Place], setting: str) -> Iterator[tuple[Place, Any]]:
    for place in places:
        value: Any = SettingsFile(*place).settings
        for key in setting.split("."):
            value = as_mapping(value).get(key)
        if value is not None:
            yield place, value


def switched_off(host: Host, root: str) -> str:
    """Which setting keeps the host from running our hooks here, or ""."""
    for setting, off in SWITCHES.get(host.name, {}).items():
        place, value = next(_values(_places(host, root), setting), (None, None))
        if place and value == off:
            return f"{setting} in {place.name} switches {host.title}'s hooks off."
    return ""
