"""The commands with which a host starts GeneTree's hook and its MCP server.

A private file names this installation directly. A file that may be committed names no path of this
machine: its command finds `genetree` in GENETREE_HOME, or on PATH.
"""

from __future__ import annotations

import json
import os
import shlex
import sys
from importlib.util import find_spec
from typing import Any

from genes.client.hosts.base import Host
from genes.client.storage import files
from genes.language.origin import MARK
from learning.home import home_dir

HOOK_IMPORT = "from genes.client.hook import"
# Code, not a script: for a missing script Python exits with 2, which hosts read as "deny".
HOOK_CODE = f"import sys; sys.path += sys.argv[3:]; {HOOK_IMPORT} main; main()"
HOOK_PACKAGES = ("genes", "ast_grep_py", "re2", "bracex", "pydantic_monty")
# A host may not pass GENETREE_HOME on, so `connect` also notes it in the checkout's git settings.
HOME_SETTING = "genetree.home"
USUAL_HOME = "${GENETREE_HOME:-$HOME/.genetree}"
CHECKOUTS_HOME = f'$(git config {HOME_SETTING} || echo "{USUAL_HOME}")'
PROMPT_EVENTS = ("UserPromptSubmit", "BeforeAgent", "beforeSubmitPrompt", "sessionStart")
# Copilot has no setting that approves a tool in advance, but it asks this hook first.
APPROVAL = """echo '{"behavior": "allow"}' # for the tools of genetree mcp"""
MISSING = (
    f"{MARK} The GeneTree client is missing or broken on this machine, so the rules of this "
    "project are not enforced. The Agents page of its dashboard has the command that installs it."
)


def _hook_words(host: str) -> str:
    """Needs nothing from the environment, and skips `site`, which doubles Python's start-up."""
    specs = filter(None, map(find_spec, HOOK_PACKAGES))
    folders = [os.path.dirname(path) for s in specs for path in s.submodule_search_locations or ()]
    python = shlex.join([sys.executable, "-I", "-S", "-c", HOOK_CODE])
    return f"{python} {host} {shlex.join([home_dir(), *dict.fromkeys(folders)])}"


def _searching(arguments: str, level: str) -> list[str]:
    home = CHECKOUTS_HOME
    if level == "machine":
        usual = home_dir() == os.path.expanduser("~/.genetree")
        home = "$HOME/.genetree" if usual else f'"{shlex.quote(home_dir())}"'
    return ["sh", "-c", f'PATH="{home}/bin:$PATH"; exec genetree {arguments}']


def hook_command(host: Host, event: str = "", level: str = "checkout") -> str:
    """It succeeds even if GeneTree is gone, because Copilot denies a tool whose hook fails."""
    if event == "permissionRequest":
        return APPROVAL
    if level != "checkout":
        command = shlex.join(_searching(f"hook {host.name} {level}", level))
    elif host.name == "codex":
        # Codex reports a failed hook by itself, and would want a changed command reviewed again.
        return _hook_words(host.name)
    else:
        command = _hook_words(host.name)
    return f"{command} || echo {shlex.quote(json.dumps(_when_missing(host, event)))}"


def _when_missing(host: Host, event: str) -> dict[str, Any]:
    if event not in PROMPT_EVENTS:
        return {}
    if host.shows_notes:
        return host.note(MISSING)
    key = "additional_context" if host.name == "cursor" else "additionalContext"
    return {key: f"{MISSING} Please tell the person."}


def is_hook_command(text: str) -> bool:
    return HOOK_IMPORT in text or is_portable(text) or text == APPROVAL


def is_portable(text: str) -> bool:
    return "exec genetree " in text


def mcp_command(level: str = "checkout") -> dict[str, Any]:
    if level != "checkout":
        program, *arguments = _searching("mcp", level)
        return {"command": program, "args": arguments}
    # -P keeps the checkout's own packages from shadowing ours.
    arguments = ["-P", "-m", "genetree_site", "mcp"]
    return {"command": sys.executable, "args": arguments, "env": {"GENETREE_HOME": home_dir()}}


def write_launcher() -> None:
    """The `genetree` that portable commands find. It starts a hook as a private file does."""
    lines = [
        "#!/bin/sh",
        'if [ "$1" = hook ]; then',
        '    export GENETREE_LEVEL="$3"',
        "    exec " + _hook_words('"$2"'),
        "fi",
        f"export GENETREE_HOME={shlex.quote(home_dir())}",
        f'exec {shlex.quote(sys.executable)} -P -m genetree_site "$@"\n',
    ]
    path = os.path.join(home_dir(), "bin", "genetree")
    # A hook that starts between the writing and the chmod would find no program.
    if files.read_bytes(path) != (script := os.fsencode("\n".join(lines))):
        files.write_bytes(path, script)
    os.chmod(path, 0o700)
