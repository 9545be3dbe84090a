"""What the person's commands in a terminal share with their messages in a conversation."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, NamedTuple

from genes.client.hooks.exceptions import SERVER_VERBS, grant
from genes.client.hooks.session import Session
from genes.client.hosts.base import Host
from genes.client.remote.sync import HOOK_TIMEOUT, Exchange
from genes.client.storage import exceptions
from genes.client.storage.notes import Notes
from genes.language.replies import refusal_of

if TYPE_CHECKING:
    from genes.checks.actions import Action
    from genes.client.hooks.problems import Findings
    from genes.client.storage.connection import Connection
    from genes.language.replies import SpokenCommand
    from genes.protocol.answers import View, ViewGene


class Outcome(NamedTuple):
    lines: list[str]
    refused: bool


def send_command(connection: Connection, text: str, command: SpokenCommand) -> Outcome:
    """Carries out "allow G12" or one of its kind. `command` is what `text` says."""
    exchange = Exchange(connection, conversation="cli", notes=Notes(connection))
    if is_local := command.verb not in SERVER_VERBS:
        exchange.timeout = HOOK_TIMEOUT
        exchange.attempt()  # The gene may be newer than the cache, or have been locked since.
    exchange.add({"type": "message", "text": text})
    refused = is_local and len(grant(exchange, command)) < len(command.genes)
    exchange.attempt("command", settle=True)
    if connection.token and not exchange.online:
        exchange.notes.tell("The server will hear of this when it answers again.")
    elif exchange.settling and not (is_local or exchange.notes.lines):
        exchange.notes.tell("The server is still at it. Its answer comes at your next prompt.")
    lines = exchange.notes.lines
    refusals = tuple(refusal_of(command.verb, gene) for gene in command.genes or [None])
    return Outcome(lines, refused or any(line.startswith(refusals) for line in lines))


def rules_in_force(connection: Connection, view: View) -> list[ViewGene]:
    """The view's genes that have not ended, with the pauses that hold in this checkout."""
    paused = exceptions.paused(connection)
    return [
        gene | {"paused_until": None if gene["locked"] else paused.get(gene["id"])}
        for gene in view["genes"]
        if (gene["ends_at"] or float("inf")) > time.time()
    ]


def explain(connection: Connection, action: Action) -> Findings:
    """What a hook would find in an action. Nothing is recorded, and no allowance is used up."""
    return Session(connection, Host(), "cli", Notes(connection)).inspect(action)
