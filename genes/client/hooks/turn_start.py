"""The start of a turn: record the person's words, fetch the rules, and note the state of files."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from genes.client.hooks import delivery, reminders
from genes.client.hooks.instructions import files_read_by_host, send_instructions
from genes.client.hooks.problems import describe, labels, paragraphs, size_of, way_out
from genes.client.hooks.session import Session
from genes.client.hooks.speaker import typed_by_person
from genes.client.hooks.tool_calls import paths_named_in
from genes.client.hooks.turn_end import confirmed_problems
from genes.client.hooks.turn_report import close_turn, redact_history, turn_event
from genes.client.hooks.turn_review import Review
from genes.client.remote.sync import Exchange
from genes.client.storage import cache, conversation, files, outbox
from genes.client.storage.connection import NO_SERVER
from genes.client.storage.conversation import Told
from genes.client.storage.notes import DISK_FULL
from genes.client.storage.turn import ABANDONED_AFTER, Turn, all_turns
from genes.client.worktree.skill_files import write_skills
from genes.client.worktree.snapshots import PendingSnapshot, Snapshot
from genes.language.origin import MARK
from genes.language.replies import parse_command

if TYPE_CHECKING:
    from genes.protocol.answers import AgendaEntry

LONGEST_SEARCHED_PROMPT = 4_000
CORRECTION_CUES = ("standing", "insisting", "correction", "about_rules", "ban", "habit")


def begin_conversation(session: Session) -> str:
    """For a host that may send no prompt, or take no text with one."""
    exchange = Exchange(session.connection, session.host.name, session.conversation, session.notes)
    exchange.attempt()
    session.turn.instruction_files = files_read_by_host(session)
    reminders.note_opening(session, "")
    files.write_bytes(session.connection.path("seen", session.host.name), b"")
    return delivery.news(session, exchange.view, session.host.context_bytes)


def begin_from_prompt(
    session: Session, prompt: str, prompt_id: str, pending: PendingSnapshot
) -> str:
    message = None
    if words := typed_by_person(session, prompt):
        identity = files.digest(session.conversation, prompt_id or files.unique_id(), words)
        message = {"id": identity, "text": words}
    return begin_turn(session, message, pending, files.digest(prompt))


def begin_turn(
    session: Session, message: Mapping[str, Any] | None, pending: PendingSnapshot, digest: str = ""
) -> str:
    """Returns the text for the model. With no message, the host has started the turn itself."""
    connection, notes, previous = session.connection, session.notes, session.turn
    exchange = Exchange(connection, session.host.name, session.conversation, notes)
    prompt = message["text"] if message else ""
    leftovers = allowance = ""
    with notes:
        leftovers = _close_interrupted(session, exchange, pending)
    with notes:
        send_instructions(exchange)
    if message:
        exchange.add({"type": "message", **message, **time_zone()})
        with notes:
            allowance = _carry_out(session, exchange, prompt)
    exchange.attempt("prompt" if previous.id else "start", settle=True)

    session.turn = turn = previous.successor(connection.root, message["id"] if message else None)
    turn.prompt, turn.earlier_prompt = digest, previous.prompt
    turn.duty = _duty(exchange.agenda, prompt)
    if exchange.view:
        turn.view, turn.generation = cache.key_of(exchange.view), exchange.view["generation"]
    with notes:
        reminders.note_opening(session, prompt)
        turn.instruction_files = files_read_by_host(session)
        _clear_previous_turn(session)
    text = _prompt_context(session, exchange, prompt, [leftovers, allowance])
    with notes:
        turn.save()
        notes.resolve(DISK_FULL)
        # What a background command wrote since the last turn ended belongs to this one.
        if not (turn.background and previous.left_work_running):
            _mark_start(turn, pending)
    with notes:
        if exchange.view:
            write_skills(connection.root, connection.hosts, exchange.view["skills"], notes)
        _clean_up(session)
    return text


def begin_subagent(session: Session, subagent: str, pending: PendingSnapshot) -> str:
    """A subagent inherits nothing that its parent was told."""
    session.subagent = ""
    parent = session.turn = Turn.load(session.connection, session.conversation)
    told = delivery.without_path_rules(session, session.told.read())
    with session.notes:
        if not session.host.names_subagents:  # Its tool calls will look like its parent's.
            session.told.replace(told)
    turn = Turn.load(session.connection, session.conversation, subagent)
    session.subagent, session.turn = subagent, turn
    with session.notes:
        if not (turn.running and turn.id == parent.id):  # Else it joins a sibling of its name.
            turn.inherit(parent, pending.root)
            turn.save()
            _mark_start(turn, pending)
        session.told.replace(dict.fromkeys(told, Told.FORGOTTEN))
    return delivery.pinned_news(session)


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
    problems = review.record()
    exchange.add(turn_event(session.turn, exchange.view, writes=review.writes))
    session.turn.clear_journal()
    redact_history(session.state)
    opening = "Changes made since the interrupted turn began break a rule of this project."
    return describe(opening, problems, way_out(problems), review.findings.old, limit=2_000)


def _carry_out(session: Session, exchange: Exchange, prompt: str) -> str:
    """If the prompt is a command such as "allow G12". Returns what the agent needs to know."""
    command = parse_command(prompt)
    if command is None:
        if not session.connection.token:
            _warn_that_nothing_is_learned(session, prompt)
        return ""
    from genes.client.hooks.exceptions import SERVER_VERBS, grant

    if (allowed := grant(exchange, command, session.turn)) and command.verb == "allow":
        return (
            f"{MARK} The person has allowed {labels(allowed)} once. If that stopped an action, "
            "the very same action will pass now."
        )
    if command.verb in SERVER_VERBS and not session.connection.token:
        session.notes.tell(f"`{command.verb}` changed nothing. {NO_SERVER}")
        return ""
    # Otherwise the agent would answer "undo" by reverting its work.
    return (
        f"{MARK} “{command.verb}” as a whole message is a command about the project's rules, "
        "which GeneTree carries out. It needs nothing from you, unless the conversation shows "
        "that the person means your own work."
    )


def _warn_that_nothing_is_learned(session: Session, prompt: str) -> None:
    """The detector is on the server, so this goes by the words that corrections tend to have."""
    from genes.language.parsing.grammar import regex, table

    words = prompt[:LONGEST_SEARCHED_PROMPT]
    if any(regex(table("cues")[name]).search(words) for name in CORRECTION_CUES):
        session.notes.tell_once(
            f"not learned {session.conversation}",
            f"If that was a rule, it holds for this conversation only. {NO_SERVER}",
        )


def _prompt_context(session: Session, exchange: Exchange, prompt: str, extras: list[str]) -> str:
    opening = "These earlier changes have been confirmed to break a rule of this project."
    confirmed = confirmed_problems(exchange)
    extra = paragraphs(
        *extras,
        describe(opening, confirmed, way_out(confirmed), limit=1_500),
        delivery.agenda_text(exchange.agenda, 1_500),
        exchange.invitation if prompt else "",
    )
    host, rules = session.host, ""
    with session.notes:
        named = [word for word in prompt[:LONGEST_SEARCHED_PROMPT].split() if "/" in word]
        named = [word.strip("@.:?!()") for word in named]
        paths = paths_named_in(" ".join(named), session.connection.root)
        room, arrives = host.context_bytes - size_of(extra), host.takes_prompt_context
        rules = delivery.news(session, exchange.view, room, prompt or " ", paths, arrives=arrives)
        if not arrives:
            session.turn.defer(extra)
            session.turn.mark_rules_due()
    return paragraphs(rules, extra)


def time_zone() -> dict[str, str]:
    setting = os.environ.get("TZ", "").lstrip(":") or os.path.realpath("/etc/localtime")
    name = setting.rpartition("zoneinfo/")[2]
    return {"timezone": name} if name[:1].isalpha() and ("/" in name or name == "UTC") else {}


def _duty(agenda: list[AgendaEntry], prompt: str) -> int | None:
    named = os.environ.get("GENETREE_DUTY", "")
    if named.isdecimal():
        return int(named)
    return next((item["duty"] for item in agenda if item["duty"] and item["text"] in prompt), None)


def _clear_previous_turn(session: Session) -> None:
    session.state.flagged.clear()
    session.state.activity.trim()
    session.state.hits.trim()
    for name in files.names_in(session.turn.folder):
        if name.startswith(("before-", "asked-", "changed", "deferred", "rules-due")):
            files.remove(session.turn.path(name))


def _clean_up(session: Session) -> None:
    connection = session.connection
    files.write_bytes(connection.path("seen", session.host.name), b"")
    outbox.reserve_space(connection)
    for turn in all_turns(connection):
        if turn.abandoned():
            close_turn(connection, turn)
    files.remove_older(connection.path("checked"), ABANDONED_AFTER)
    conversation.forget_old(connection)
    for folder in "told", "timers":
        files.remove_older(connection.path(folder), 7 * ABANDONED_AFTER)
