"""The rules that are active for everyone, in a file that can be committed."""

from __future__ import annotations

import json
import os
from typing import TYPE_CHECKING, Any, cast

from genes.client.storage import files
from genes.client.storage.connection import SETUP_FILE
from learning.errors import GeneTreeError

if TYPE_CHECKING:
    from genes.protocol.answers import View

# `genes` are the guards, and `rules` those that are only told. The first version wrote no `rules`.
Export = dict[str, Any]
MAX_EXPORT_BYTES = 20_000_000
DETAILS = ("text", "paths", "ends_at", "locked", "origin")
IN_FORCE_FOR_EVERYONE: dict[str, Any] = {
    "told": True,
    "held": False,
    "state": "active",
    "personal": False,
    "stated_in": [],
    "paused_until": None,
    "reminder": "",
}


def export_of(view: View) -> Export:
    """Leaves out a held guard: until its hits are judged real, they reach nobody."""
    guards, rules = [], []
    for gene in cast("list[dict[str, Any]]", view["genes"]):
        entry = {key: gene[key] for key in ("id", "sentence", *DETAILS) if gene.get(key)}
        if gene["definition"] is None and gene["told"]:
            rules.append(entry | {"kind": gene["kind"]})
        elif gene["definition"] is not None and not gene["held"]:
            guards.append(entry | {"definition": gene["definition"]})
    identity = {"project": view["project"], "generation": view["generation"]}
    return identity | {"genes": guards, "rules": rules}


def as_json(export: Export) -> str:
    return json.dumps(export, indent=2, sort_keys=True, ensure_ascii=False) + "\n"


def parse_export(name: str, content: bytes) -> tuple[Export, View]:
    """The file's fields, and its rules as a server would have sent them."""
    if len(content) > MAX_EXPORT_BYTES:
        raise GeneTreeError(f"{name} is over the limit of {MAX_EXPORT_BYTES:,} bytes.")
    try:
        export = json.loads(content)
        guards = [_gene(entry, entry["definition"]) for entry in export["genes"]]
        rules = [_gene(entry, None) for entry in export.get("rules", ())]
        view: View = {
            "etag": f"export-{files.digest(content)}",
            "project": str(export["project"]),
            "person": None,
            "generation": int(export["generation"]),
            "erasures": 0,
            "reads_turns": False,
            "genes": sorted(guards + rules, key=lambda gene: gene["id"]),
            "skills": [],
        }
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise GeneTreeError(f"{name} is not a file from `genetree export`: {cause}.") from None
    if len({gene["id"] for gene in view["genes"]}) < len(view["genes"]):
        raise GeneTreeError(f"Two guards or rules in {name} have the same id.")
    return export, view


def settings_in(setup: Any) -> dict[str, Any]:
    """What `genetree init` puts beside the rules, as far as it is usable."""
    kinds, given = {"url": str, "hosts": list}, setup if isinstance(setup, dict) else {}
    return {key: given[key] for key in kinds if isinstance(given.get(key), kinds[key])}


def settings_of(path: str) -> dict[str, Any]:
    try:
        return settings_in(files.read_json(path) if os.path.basename(path) == SETUP_FILE else None)
    except (ValueError, RecursionError):
        return {}


def _gene(entry: Any, definition: Any) -> Any:
    identity = {"id": int(entry["id"]), "sentence": str(entry["sentence"])}
    details = {
        "kind": str(entry.get("kind", "guard")),
        "definition": definition,
        "text": str(entry.get("text", "")),
        "paths": [str(path) for path in entry.get("paths", ())],
        "ends_at": float(entry["ends_at"]) if entry.get("ends_at") else None,
        "locked": bool(entry.get("locked")),
        "origin": str(entry.get("origin", "")),
    }
    return IN_FORCE_FOR_EVERYONE | identity | details
