"""`genetree rules`, and the commands that a person can also give in a conversation."""

from __future__ import annotations

import argparse
import json
import os
from functools import partial
from typing import TYPE_CHECKING

from genes.checks.editing import paths_of, strength_of
from genes.client.commands.output import local_time, plain
from genes.client.hooks.exceptions import SERVER_VERBS
from genes.client.hooks.terminal import rules_in_force, send_command
from genes.client.remote.sync import current_view
from genes.client.storage.connection import require_connection
from genes.language.replies import parse_command

if TYPE_CHECKING:
    from genes.protocol.answers import ViewGene

SPOKEN = {
    "allow": ("G12 [G13 ...]", "Let the guard's last hit pass once, or else its next one."),
    "stop": ("G12 [G13 ...]", "Stop using a gene. For an approved one, this asks the admins."),
    "share": ("G12 [G13 ...]", "Offer a personal gene of yours to the team."),
    "undo": ("", "Take back what was last learned from you."),
    "pause": ("[G12 ...] [30m|2h|1d]", "Pause rules for your agents, for an hour unless you say."),
    "resume": ("[G12 ...]", "End a pause."),
}


def rules(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="genetree rules",
        description="List the rules in force for you, from the cache if the server is away.",
    )
    parser.add_argument("--json", action="store_true", help="print them as JSON")
    options = parser.parse_args(argv)
    connection = require_connection(os.getcwd())
    view = current_view(connection)
    genes = rules_in_force(connection, view)
    if options.json:
        about = {"project": view["project"], "generation": view["generation"]}
        print(json.dumps(about | {"items": [_fields(gene) for gene in genes]}))
    else:
        where = f"{view['project']}, generation {view['generation']}"
        print(f"Rules in force for you: {len(genes)} ({where}).", *map(_line, genes), sep="\n")
    return 0


def _fields(gene: ViewGene) -> dict[str, object]:
    internal = ("told", "held", "reminder", "stated_in")
    fields = {key: value for key, value in gene.items() if key not in internal}
    if definition := gene["definition"]:
        return fields | {"strength": strength_of(definition), "paths": paths_of(definition)}
    return fields | {"strength": None}


def _line(gene: ViewGene) -> str:
    definition, ends_at, paused_until = gene["definition"], gene["ends_at"], gene["paused_until"]
    strength = strength_of(definition) if definition else "deny"
    remarks = [
        strength != "deny" and f"{strength}s",
        gene["state"] == "on_trial" and "on trial",
        gene["personal"] and "personal",
        gene["locked"] and "locked",
        gene["origin"] and f"from {gene['origin']}",
        gene["paths"] and f"in {', '.join(gene['paths'])}",
        ends_at and f"ends {local_time(ends_at)}",
        paused_until and f"paused until {local_time(paused_until)}",
    ]
    details = "; ".join(remark for remark in remarks if isinstance(remark, str) and remark)
    text = plain(f"{gene['sentence']} ({details})" if details else gene["sentence"])
    return f"G{gene['id']:<5} {gene['kind']:<9}{text}"


def _spoken(verb: str, argv: list[str]) -> int:
    arguments, description = SPOKEN[verb]
    parser = argparse.ArgumentParser(usage=f"genetree {verb} {arguments}", description=description)
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    text = " ".join([verb, *parser.parse_args(argv).words])
    if (command := parse_command(text)) is None:
        parser.exit(2, f"{parser.format_usage()}`genetree rules` lists the genes.\n")
    connection = require_connection(os.getcwd(), with_server=verb in SERVER_VERBS)
    lines, refused = send_command(connection, text, command)
    print(*map(plain, lines or ["Nothing changed."]), sep="\n")
    return int(refused)


allow, stop, share, undo, pause, resume = (partial(_spoken, verb) for verb in SPOKEN)
