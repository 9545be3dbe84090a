"""What the person's commands in a terminal share with their messages in a conversation."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from genes.client.hooks.exceptions import grant
from genes.client.hooks.session import Session
from genes.client.hosts.base import Host
from genes.client.remote.sync import Exchange
from genes.client.storage import exceptions
from genes.client.storage.notes import Notes
from genes.language.replies import parse_command
from learning.errors import InvalidInput

if TYPE_CHECKING:
    from genes.checks.actions import Action
    from genes.client.hooks.problems import Findings
    from genes.client.storage.connection import Connection
    from genes.protocol.answers import View, ViewGene


def send_command(connection: Connection, text: str) -> list[str]:
    """Carries out "allow G12" or one of its kind, and returns the lines to print."""
    command = parse_command(text)
    if command is None:
        raise InvalidInput(f"{text!r} is not a command. Name a gene as in `allow G12`.")
    exchange = Exchange(connection, notes=Notes(connection))
    exchange.add({"type": "message", "text": text})
    grant(exchange, command)
    exchange.attempt("prompt", settle=True)
    if connection.token and not exchange.online:
        exchange.notes.tell("The server will hear of this when it answers again.")
    return exchange.notes.lines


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
