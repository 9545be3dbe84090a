"""`genetree export`, `init` and `plugin`: the rules and hooks that travel without the server."""

from __future__ import annotations

import argparse
import os
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any

from genes.checks.describe import describe
from genes.client.commands.check.guards import add_server_options, fetch_active_view
from genes.client.commands.options import add_host_option, chosen_hosts
from genes.client.hooks.instructions import INSTRUCTION_FILES
from genes.client.hosts.base import load_host
from genes.client.setup.exports import Export, as_json, export_of, settings_of
from genes.client.setup.installation import Installation
from genes.client.setup.layouts import PLUGIN, REPOSITORY
from genes.client.storage.connection import SETUP_FILE, require_connection
from genes.client.worktree.exclude import is_ignored
from genes.client.worktree.git import checkout_root
from genes.language.plurals import counted
from learning.errors import GeneTreeError

NONE_ACTIVE = (
    "No rule is active for everyone yet. One that is on trial becomes so when an admin presses "
    "Right on its page, and a personal one must be shared first."
)


def export(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="genetree export",
        description="Write the rules that are active for everyone: as JSON for `check "
        "--generation`, or as Markdown for a host without hooks.",
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="default: standard output")
    parser.add_argument("--format", choices=["json", "markdown"], help="default: by FILE's ending")
    add_server_options(parser)
    options = parser.parse_args(argv)
    name = options.file or "-"
    targets = {os.path.basename(path).lower() for path in (name, os.path.realpath(name))}
    if any(file.lower() in targets for file in INSTRUCTION_FILES):
        raise GeneTreeError(f"{name} is yours to write. Export to another file, and link to it.")
    exported = _fetch(options)
    if (options.format or ("markdown" if name.endswith((".md", ".mdc")) else "")) == "markdown":
        text = as_markdown(exported)
    else:
        text = as_json(settings_of(name) | exported)
    if name == "-":
        sys.stdout.buffer.write(text.encode())
    else:
        _write(name, text)
        print(f"Wrote {_summary(exported)} to {name}.")
    return 0


def _fetch(options: argparse.Namespace) -> Export:
    exported = export_of(fetch_active_view(options))
    if not (exported["genes"] or exported["rules"]):
        print(NONE_ACTIVE, file=sys.stderr)
    return exported


def _write(name: str, text: str) -> None:
    try:
        Path(name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise GeneTreeError(f"{name} cannot be written: {error.strerror}.") from None


def _summary(exported: Export) -> str:
    guards, rules = counted(len(exported["genes"]), "guard"), len(exported["rules"])
    also = f" and {counted(rules, 'text rule')}" if rules else ""
    return f"{guards}{also} of generation {exported['generation']}"


def as_markdown(exported: Export) -> str:
    genes = sorted(exported["genes"] + exported["rules"], key=lambda gene: gene["id"])
    origin = f"Generation {exported['generation']}, written by `genetree export`."
    return "\n".join([f"# Rules of {exported['project']}\n\n{origin}\n", *map(_item, genes), ""])


def _item(gene: dict[str, Any]) -> str:
    lines = [f"{gene['sentence']} (G{gene['id']})", gene.get("text", "")]
    if paths := gene.get("paths"):
        lines.append("It applies to " + ", ".join(f"`{path}`" for path in paths) + ".")
    if definition := gene.get("definition"):
        lines.append(f"Guard: {describe(definition)}")
    if ends_at := gene.get("ends_at"):
        lines.append(time.strftime("It ends on %Y-%m-%d at %H:%M UTC.", time.gmtime(ends_at)))
    return "- " + "\n  ".join("\n".join(filter(None, lines)).splitlines())


def init(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="genetree init",
        description=f"Write hooks and the approved rules ({SETUP_FILE}) for you to commit, so "
        "that a fresh clone has them. Run it again to bring them up to date.",
    )
    add_host_option(parser)
    add_server_options(parser)
    options = parser.parse_args(argv)
    root = checkout_root(os.getcwd())
    if root is None:
        raise GeneTreeError(f"{os.getcwd()} is not inside a git checkout.")
    path = os.path.join(root, SETUP_FILE)
    known_hosts = settings_of(path).get("hosts", [])
    hosts = chosen_hosts([*(options.host or ()), *known_hosts])
    installation = Installation(root, REPOSITORY)
    for host in hosts:
        installation.add(host)
    exported = _fetch(options)
    url = (options.url or require_connection(root).url).rstrip("/")
    _write(path, as_json(exported | {"url": url, "hosts": [host.name for host in hosts]}))
    installation.save()
    names = [SETUP_FILE, *(file.name for file in installation.files.values())]
    print(f"Wrote {_summary(exported)}, and hooks that hold no path or token of yours. Commit:")
    print(*(f"  {n}" + " (git ignores it now)" * is_ignored(root, n) for n in names), sep="\n")
    return 0


def plugin(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="genetree plugin",
        description="Write a Claude Code marketplace whose one plugin has GeneTree's hooks and "
        "MCP server.",
    )
    parser.add_argument("folder", metavar="FOLDER")
    market = Path(parser.parse_args(argv).folder).resolve()
    if (market / ".claude-plugin").exists() and not (market / "genetree").is_dir():
        raise GeneTreeError(f"{market} holds another marketplace or plugin. Name a new folder.")
    installation = Installation(str(market / "genetree"), PLUGIN)
    installation.add(load_host("claude"))
    installation.save()
    about = {"name": "genetree", "description": "Holds the agent to the team's GeneTree rules."}
    listing = {"owner": {"name": "GeneTree"}, "plugins": [about | {"source": "./genetree"}]}
    for name, content in (
        (".claude-plugin/marketplace.json", {"name": "genetree"} | listing),
        ("genetree/.claude-plugin/plugin.json", about | {"version": version("genetree")}),
    ):
        (market / name).parent.mkdir(exist_ok=True)
        _write(str(market / name), as_json(content))
    print(f"Wrote the plugin. In Claude Code:\n  /plugin marketplace add {market}")
    print("  /plugin install genetree@genetree")
    return 0
