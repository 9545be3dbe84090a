"""`genetree teach` and `genetree agenda`."""

from __future__ import annotations

import argparse
import json
import os
import time
from typing import Any

from genes.client.commands.output import plain
from genes.client.hooks.turn_start import time_zone
from genes.client.remote.server import ServerUnreachable, await_settled, request
from genes.client.remote.sync import sync
from genes.client.storage import files
from genes.client.storage.connection import require_connection
from genes.client.storage.outbox import TEXT_LIMITS, queue_event
from learning.errors import GeneTreeError

WAIT_SECONDS = 20.0


def teach(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="genetree teach", description="State a rule, and see what became of it."
    )
    example = 'such as "never call print, use logging"'
    parser.add_argument("words", nargs=argparse.REMAINDER, help=example)
    text = " ".join(parser.parse_args(argv).words).strip()
    if not text:
        parser.error(f"give the rule, {example}")
    if len(text) > TEXT_LIMITS["text"]:
        raise GeneTreeError(f"A rule takes at most {TEXT_LIMITS['text']:,} characters.")
    connection = require_connection(os.getcwd(), with_server=True)
    # A conversation of its own, so that it can be deleted alone.
    conversation = f"teach-{files.unique_id()}"
    event = {"type": "message", "conversation": conversation, "explicit": True}
    message = queue_event(connection, {**event, "text": text, **time_zone()})
    try:
        refusal = sync(connection).refusals.get(message)
    except ServerUnreachable as error:
        print(f"{error} The rule is queued, and arrives once the server is back.")
        return 0
    if refusal:
        raise GeneTreeError(f"The server refused the rule. {refusal}")
    outcome = await_settled(connection, f"/messages/{message}", time.monotonic() + WAIT_SECONDS)
    if not outcome["settled"]:
        print(f"The rule is stored and still being verified: {connection.project_url}")
        return 0
    replies = sync(connection, moment="command", conversation=conversation).notes.lines
    genes = [request(connection, "GET", f"/genes/{gene}") for gene in outcome["genes"]]
    lines = [*map(_described, genes), *map(plain, replies)]
    print("\n".join(lines) or f"No gene came of it. See {connection.url}/inbox/")
    return 0 if any(gene["state"] != "did_not_pass" for gene in genes) else 1


def _described(gene: dict[str, Any]) -> str:
    state = gene["state"].replace("_", " ").capitalize()
    headline = f"{state} ({gene['kind']}): {gene['sentence']} [G{gene['id']}]"
    return "\n  ".join(map(plain, filter(None, [headline, gene["reason"], gene["url"]])))


def agenda(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="genetree agenda",
        description="List what waits for an agent: due duties, accepted fixes and commitments.",
        epilog="Set GENETREE_DUTY to an item's duty to tag an agent's turns with it.",
    )
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--json", action="store_true", help="print the items as JSON")
    choice.add_argument("--done", type=int, metavar="ID", help="close this item")
    options = parser.parse_args(argv)
    connection = require_connection(os.getcwd())
    if options.done is not None:
        request(connection, "POST", f"/agenda/{options.done}/done")
        print(f"Item {options.done} is done.")
        return 0
    items = request(connection, "GET", "/agenda?limit=1000")["items"]
    lines = [f"{item['id']:<6}{item['kind']:<12}{plain(item['text'])}" for item in items]
    print(json.dumps({"items": items}) if options.json else "\n".join(lines) or "Nothing waits.")
    return 0
