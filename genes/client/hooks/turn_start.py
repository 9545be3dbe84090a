"""The start of a turn: record the person's words, fetch the rules, and note the state of files."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import Any

from genes.client.hooks.delivery import PROPOSE, Delivery, agenda_text, rules_again
from genes.client.hooks.session import Session, describe, size_of, truncate
from genes.client.hooks.turn_end import confirmed_problems
from genes.client.hooks.turn_report import close_turn
from genes.client.hooks.turn_review import Review
from genes.client.remote.schema import AgendaItem, View
from genes.client.remote.sync import Exchange
from genes.client.storage import cache, checked_files, files
from genes.client.storage.notes import DISK_FULL
from genes.client.storage.outbox import TEXT_LIMITS
from genes.client.storage.turn import ABANDONED_AFTER, Turn, all_turns
from genes.client.worktree.skill_files import write_skills
from genes.client.worktree.snapshots import PendingSnapshot, Snapshot
from genes.language.origin import persons_words

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
MOST_REMINDERS = 3


def begin_from_prompt(
    session: Session, prompt: str, prompt_id: str, pending: PendingSnapshot
) -> str:
    message = None
    if words := persons_words(prompt):
        identity = files.digest(session.conversation, prompt_id or files.unique_id(), words)
        message = {"id": identity, "text": words}
    return begin_turn(session, message, pending)


def begin_turn(
    session: Session, message: Mapping[str, Any] | None, pending: PendingSnapshot
) -> str:
    """Returns the text for the model. With no message, the host has started the turn itself."""
    connection, notes, previous = session.connection, session.notes, session.turn
    exchange = Exchange(connection, session.host.name, session.conversation, notes)
    leftovers = ""
    with notes:
        leftovers = _close_interrupted(session, exchange, pending)
    with notes:
        _send_instructions(exchange)
    if message:
        exchange.add({"type": "message", **message, **time_zone()})
    exchange.attempt("prompt" if previous.id else "start", settle=True)

    session.turn = turn = previous.successor(connection.root)
    prompt = message["text"] if message else ""
    turn.message, turn.background = message["id"] if message else None, message is None
    turn.duty = _duty(exchange.agenda, prompt)
    text = _prompt_context(session, exchange, prompt, leftovers)
    with notes:
        turn.save()
        notes.resolve(DISK_FULL)
        # What a background command wrote since the last turn ended belongs to this one.
        if not (turn.background and previous.left_work_running):
            _mark_start(turn, pending)
    with notes:
        if exchange.view:
            _remind(session, exchange.view, prompt)
            write_skills(connection.root, connection.hosts, exchange.view["skills"], notes)
        _clean_up(session)
    return text


def begin_subagent(session: Session, subagent: str, pending: PendingSnapshot) -> str:
    parent = session.turn = Turn.load(session.connection, session.conversation)
    text = rules_again(session)
    with session.notes:
        turn = Turn.load(session.connection, session.conversation, subagent)
        joins_sibling = turn.running and turn.id == parent.id
        if not joins_sibling:
            vars(turn).update(vars(parent), folder=turn.folder, root=pending.root)
            turn.running, turn.continued = True, False
            turn.save()
            _mark_start(turn, pending)
    return text


def _mark_start(turn: Turn, pending: PendingSnapshot) -> None:
    files.remove(turn.path("snapshot"))  # If the next line fails, an old one would mislead.
    if snapshot := pending.snapshot():
        snapshot.save(turn)


def _close_interrupted(session: Session, exchange: Exchange, pending: PendingSnapshot) -> str:
    """Hosts send no end of turn after an interruption, which is often when a correction comes."""
    if not session.turn.running and not session.turn.journal():
        return ""
    # After a long pause, what has changed is more likely the person's own work.
    recent = session.turn.running and time.time() - session.turn.last_active() < 600
    review = Review(session, "", Snapshot.load(session.turn) if recent else None)
    review.run(pending)
    opening = "Changes made since the interrupted turn began break a rule of this project."
    return describe(opening, review.report(exchange), review.findings.old, limit=2_000)


def _prompt_context(session: Session, exchange: Exchange, prompt: str, leftovers: str) -> str:
    turn, view = session.turn, exchange.view
    opening = "These earlier changes have been confirmed to break a rule of this project."
    extras = [
        leftovers,
        describe(opening, confirmed_problems(exchange), limit=2_000),
        agenda_text(exchange.agenda, 2_000),
        PROPOSE if exchange.propose and prompt else "",
    ]
    room = session.host.context_bytes - sum(map(size_of, extras))
    delivery = Delivery(view["genes"] if view else [], room, prompt or " ")
    turn.delivered, turn.omitted = delivery.delivered, delivery.omitted
    if view:
        turn.view, turn.generation = cache.key_of(view), view["generation"]
    if delivery.omitted:
        session.notes.tell_once(
            "omissions",
            f"Not all rules fit in one prompt: the {len(delivery.omitted)} least relevant were "
            f"left out. Every guard still runs. {session.connection.project_url}",
        )
    return "\n\n".join(filter(None, [delivery.text, *extras]))


def _remind(session: Session, view: View, prompt: str) -> None:
    """A rule that this very prompt has taught is not "said before", so its line waits a turn."""
    omitted, said = set(session.turn.omitted), " ".join(prompt.split())
    due = [
        gene["reminder"]
        for gene in reversed(view["genes"])
        if gene["reminder"]
        and gene["id"] not in omitted
        and gene["reminder"].partition("“")[2].removesuffix("”") not in said
        and files.claim(session.connection.path("reminded", str(gene["id"])))
    ]
    for line in due[:MOST_REMINDERS]:
        session.notes.tell(line)
    if more := len(due[MOST_REMINDERS:]):
        session.notes.tell(f"{more} more of your rules apply: {session.connection.project_url}")


def _send_instructions(exchange: Exchange) -> None:
    connection = exchange.connection
    found = {}
    for name in INSTRUCTION_FILES:
        path = os.path.realpath(os.path.join(connection.root, name))
        if path.startswith(os.path.join(connection.root, "")) and os.path.isfile(path):
            text = (files.read_bytes(path) or b"").decode("utf-8-sig", "replace")
            found[name] = truncate(text, TEXT_LIMITS["text"])
    sent = files.read_line(connection.path("instructions"))
    current = files.digest(*found, *found.values()) if found else ""
    if current != sent:
        exchange.add({"type": "instructions", "files": found})
        files.write_bytes(connection.path("instructions"), current.encode())


def time_zone() -> dict[str, str]:
    setting = os.environ.get("TZ", "").lstrip(":") or os.path.realpath("/etc/localtime")
    name = setting.rpartition("zoneinfo/")[2]
    return {"timezone": name} if name[:1].isalpha() and ("/" in name or name == "UTC") else {}


def _duty(agenda: list[AgendaItem], prompt: str) -> int | None:
    named = os.environ.get("GENETREE_DUTY", "")
    if named.isdecimal():
        return int(named)
    return next((item["duty"] for item in agenda if item["duty"] and item["text"] in prompt), None)


def _clean_up(session: Session) -> None:
    connection = session.connection
    files.write_bytes(connection.path("seen", session.host.name), b"")
    session.turn.take_forgotten()
    if not session.host.takes_prompt_context:
        session.turn.mark_forgotten()
    for name in files.names_in(session.turn.folder):
        if name.startswith("before-"):  # Left by writes that failed.
            files.remove(session.turn.path(name))
    for turn in all_turns(connection):
        if turn.abandoned():
            close_turn(connection, turn)
    checked_files.forget_old(connection)
    for name in files.names_in(connection.path("told")):
        if time.time() - files.modified_at(connection.path("told", name)) > 7 * ABANDONED_AFTER:
            files.remove(connection.path("told", name))
