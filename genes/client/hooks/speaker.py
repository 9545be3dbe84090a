"""Tells the person's prompts from those that look the same, but come from a timer or an agent."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING

from genes.client.hosts.base import HOST_NAMES
from genes.client.storage import files, outbox
from genes.client.storage.conversation import ConversationState
from genes.client.storage.turn import all_turns
from genes.language.origin import persons_words

if TYPE_CHECKING:
    from genes.client.hooks.session import Session

# Hosts cut a scheduled prompt short when they list it.
COMPARED_CHARACTERS = 200
# Time for a host to start, when an agent's command runs one.
STARTUP_SECONDS = 120


def _opening(text: str) -> str:
    return " ".join(text.split())[:COMPARED_CHARACTERS]


def _timer_file(session: Session, prompt: str, *, durable: bool) -> str:
    """A durable timer also fires in later conversations."""
    name = files.digest(_opening(prompt), "" if durable else session.conversation)
    return session.connection.path("timers", name)


def note_scheduled(session: Session, prompts: Iterable[str], *, durable: bool = False) -> None:
    for prompt in prompts:
        files.write_bytes(_timer_file(session, prompt, durable=durable), b"")


def withdraw_continuation(session: Session, first_prompt: str) -> None:
    """Only the turn's end shows that its prompt was another hook's reason to go on."""
    turn, first = session.turn, files.digest(first_prompt)
    if first == turn.earlier_prompt != turn.prompt:
        if turn.message:
            event = {"type": "rollback", "conversation": turn.conversation, "message": turn.message}
            outbox.queue_event(session.connection, event)
        turn.message, turn.prompt = None, first


def typed_by_person(session: Session, prompt: str) -> str:
    """The person's words in a prompt; empty if it is not theirs."""
    words = persons_words(prompt)
    is_scheduled = any(
        os.path.exists(_timer_file(session, prompt, durable=d)) for d in (False, True)
    )
    return "" if not words or is_scheduled or _passed_by_agent(session, words) else words


def _passed_by_agent(session: Session, words: str) -> bool:
    """Whether another agent's command, such as `claude -p "…"`, is running with these words."""
    unquoted = dict.fromkeys(map(ord, "\"'\\"))
    opening = _opening(words.translate(unquoted))
    others = {turn.conversation for turn in all_turns(session.connection) if turn.running}
    for conversation in others - {session.conversation}:
        log = ConversationState.load(session.connection, conversation).activity.read()
        for entry in {entry["call"]: entry for entry in log}.values():
            command = " ".join(entry.get("started", "").translate(unquoted).split())
            programs = (word.rpartition("/")[2].removesuffix("-agent") for word in command.split())
            starts_host = any(name in HOST_NAMES for name in programs)
            if (
                starts_host
                and f" {opening}" in command
                and time.time() - entry["time"] < STARTUP_SECONDS
            ):
                return True
    return False
