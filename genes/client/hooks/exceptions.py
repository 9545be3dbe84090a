"""Carries out the person's "allow", "pause" and "resume" in this checkout, with no server."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from genes.checks.editing import strength_of
from genes.client.hooks import hits
from genes.client.hooks.problems import ASK, WARN, labels
from genes.client.storage import exceptions
from genes.client.storage.conversation import ConversationState, all_conversations
from genes.language.replies import LONGEST_PAUSE

if TYPE_CHECKING:
    from genes.client.remote.sync import Exchange
    from genes.client.storage.conversation import Record
    from genes.client.storage.turn import Turn
    from genes.language.replies import SpokenCommand
    from genes.protocol.answers import ViewGene

SERVER_VERBS = ("stop", "share", "undo")


def grant(exchange: Exchange, command: SpokenCommand, turn: Turn | None = None) -> list[int]:
    """Tells the person what holds now, and returns the genes that the command has reached.

    After a `turn` of a conversation, "allow" is about the hits since the person's previous message.
    In a terminal, it is about the last ones of any conversation.
    """
    if command.verb in SERVER_VERBS:
        return []
    genes = [gene["id"] for gene in _addressed(exchange, command)]
    connection, tell = exchange.connection, exchange.notes.tell
    named = labels(genes) if command.genes else "your rules"
    if command.verb == "allow":
        for gene in genes:
            _allow(exchange, gene, turn)
            tell(f"G{gene} is allowed once, within the next hour.")
    elif command.verb == "pause" and genes:
        until = time.time() + command.seconds
        exceptions.pause(connection, genes, until)
        when = time.strftime("%a %d %b %H:%M", time.localtime(until))
        if command.seconds == LONGEST_PAUSE:
            when += f", since a pause lasts {LONGEST_PAUSE // 86_400} days at most"
        tell(f"Paused {named} for your agents until {when}. Reply `resume` to end that.")
    elif command.verb == "resume":
        paused = exceptions.paused(connection).keys() & genes
        exceptions.pause(connection, paused, 0)
        if paused or (command.genes and genes):
            tell(f"Resumed {named}.")
    return genes


def _addressed(exchange: Exchange, command: SpokenCommand) -> Iterator[ViewGene]:
    in_force = {gene["id"]: gene for gene in exchange.view["genes"]} if exchange.view else {}
    refused = []
    for number in command.genes or in_force:
        gene = in_force.get(number)
        if gene is None:
            exchange.notes.tell(f"G{number} is not among the rules in force for you here.")
        elif command.verb == "allow" and not gene["definition"]:
            exchange.notes.tell(f"G{number} has no guard, so it has no hit to allow.")
        elif gene["locked"] and command.verb != "resume" and not _only_confirms(command, gene):
            refused.append(number)
        else:
            yield gene
    if refused:
        exchange.notes.tell(f"An admin has locked {labels(refused)}, which stays in force.")


def _only_confirms(command: SpokenCommand, gene: ViewGene) -> bool:
    return command.verb == "allow" and strength_of(gene["definition"] or {}) == ASK


def _allow(exchange: Exchange, gene: int, turn: Turn | None) -> None:
    """For the hits that the person has just seen; if there are none, for the next one."""
    connection, conversation = exchange.connection, turn.conversation if turn else ""
    if turn:
        found = _stopping(ConversationState.load(connection, conversation), gene)
        found = [hit for hit in found if hit["message"] == turn.last_message]
    else:
        found = [hit for state in all_conversations(connection) for hit in _stopping(state, gene)]
        found = [hit for hit in found if time.time() - hit["time"] < exceptions.ALLOWED_FOR]
        latest = max(found, key=lambda hit: hit["time"], default=None)
        found = [hit for hit in found if latest and hit["turn"] == latest["turn"]]
    exceptions.allow(connection, gene, conversation, [hit["fingerprint"] for hit in found])
    if found:
        ids, last = [hit["id"] for hit in found], found[-1]
        ConversationState.load(connection, last["conversation"]).hits.add(allowed=ids)
        outcomes = [{"id": hit_id, "outcome": "allowed"} for hit_id in ids[:1000]]
        if last["turn"]:
            where = {"conversation": last["conversation"], "turn": last["turn"]}
            exchange.add({"type": "turn", **where, "outcomes": outcomes})


def _stopping(state: ConversationState, gene: int) -> list[Record]:
    passed = (WARN, hits.HELD, hits.ALLOWED)
    return [h for h in state.hits.read() if h.get("gene") == gene and h["decision"] not in passed]
