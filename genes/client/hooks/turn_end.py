"""The end of a turn: check the reply and the net change, report, and continue at most once."""

from __future__ import annotations

from threading import Thread
from typing import TYPE_CHECKING, NamedTuple

from genes.client.hooks import delivery, outcomes
from genes.client.hooks.problems import WARN, Problem, describe, way_out
from genes.client.hooks.session import Session
from genes.client.hooks.turn_report import redact_history, turn_event
from genes.client.hooks.turn_review import Review
from genes.client.storage import cache, files
from genes.client.storage.turn import Turn
from genes.client.worktree.snapshots import PendingSnapshot, Snapshot

if TYPE_CHECKING:
    from genes.client.remote.sync import Exchange

MOST_OUTCOMES = 500


class TurnEnd(NamedTuple):
    problems: list[Problem]
    # What to tell the agent so that it goes on; empty when the turn is over.
    objection: str


def end_turn(
    session: Session,
    reply: str,
    pending: PendingSnapshot,
    repeated: bool = False,
    background: bool = False,
) -> TurnEnd:
    turn, notes = session.turn, session.notes
    checked = turn.reply_length if repeated and session.host.accumulates_replies else 0
    turn.reply_length = len(reply)
    # Another hook may have continued the turn. Unless we can remember our own, we assume that.
    may_continue = not turn.continued and (not repeated or _can_remember(session))
    review, exchange = _review(session, reply[checked:] or _last_reply(turn), pending)
    problems = review.record()
    left = _report(session, exchange, review, problems, may_continue)
    # In a large repository, the gates of this turn's own correction may only just have finished.
    if _take_newer_generation(session, exchange):
        late = Review(session, "", review.start)
        late.run(pending)
        late.writes = []  # The diff has been reported.
        problems += late.record()
        left = _report(session, exchange, late, problems, may_continue)
    confirmed = confirmed_problems(exchange)
    continues = may_continue and _are_binding(problems + confirmed)
    if not continues and (broken := left + confirmed):
        rules = " ".join(dict.fromkeys(f"G{p.gene}: {p.rule}" for p in broken))
        notes.tell(f"The turn ended with a rule broken ({broken[0]}). {rules[:500]}")
    turn.running, turn.left_work_running = continues, background
    turn.continued = turn.continued or continues
    with notes:
        _checkpoint(session, pending)
    with notes:
        redact_history(session.state)
    problems += confirmed
    opening = "This turn's reply or changes break a rule of this project and need a fix."
    objection = describe(opening, problems, way_out(problems), review.findings.old)
    return TurnEnd(problems, objection if continues else "")


def _can_remember(session: Session) -> bool:
    with session.notes:
        if session.turn.id:
            session.turn.save()
            return True
    return False


def _are_binding(problems: list[Problem]) -> bool:
    return any(problem.strength != WARN for problem in problems)


def _review(session: Session, reply: str, pending: PendingSnapshot) -> tuple[Review, Exchange]:
    start = None
    with session.notes:
        start = Snapshot.load(session.turn) or _parents_start(session)
    # The review mostly waits for git and the guards' worker, so the server is asked meanwhile.
    review = Review(session, reply, start, ends=not session.subagent)
    reviewing = Thread(target=review.run, args=[pending])
    reviewing.start()
    from genes.client.remote.sync import Exchange

    exchange = Exchange(session.connection, session.host.name, session.conversation, session.notes)
    exchange.attempt(_moment(session), settle=True)
    reviewing.join()
    if _take_newer_generation(session, exchange):
        review = Review(session, reply, start, ends=not session.subagent)
        review.run(pending)
    return review, exchange


def _moment(session: Session) -> str:
    """Notices and confirmed hits are sent once, so they must not go to a subagent."""
    return "other" if session.subagent else "end"


def _report(
    session: Session, exchange: Exchange, review: Review, new: list[Problem], may_continue: bool
) -> list[Problem]:
    """Sends the turn's report. If the turn is over, returns every problem that it leaves."""
    left, waits = list(new), False
    with session.notes:
        event = turn_event(session.turn, exchange.view, review.reply, review.writes)
        # What a subagent leaves is part of its parent's net change, and the parent may yet fix it.
        if not session.subagent and not (may_continue and _are_binding(new)):
            with session.notes:
                left += outcomes.still_there(session) + review.unresolved
                event["outcomes"] += outcomes.outcomes(session, left)[-MOST_OUTCOMES:]
        exchange.add(event)
        session.turn.clear_journal()
        waits = any(hit["held"] for hit in event["hits"])
    exchange.attempt(_moment(session), settle=waits)
    return left


def confirmed_problems(exchange: Exchange) -> list[Problem]:
    genes = {gene["id"]: gene for gene in exchange.view["genes"]} if exchange.view else {}
    return [
        Problem(
            g["id"], g["sentence"], hit["path"], hit["line"], hit["excerpt"], locked=g["locked"]
        )
        for hit in exchange.confirmed_hits
        if (g := genes.get(hit["gene"]))
    ]


def _take_newer_generation(session: Session, exchange: Exchange) -> bool:
    turn, view = session.turn, exchange.view
    if view is None or (turn.view == cache.key_of(view) and not exchange.repaired):
        return False
    exchange.repaired = False
    turn.view, turn.running = cache.key_of(view), True
    if turn.generation is None:
        turn.generation = view["generation"]
    return True


def _parents_start(session: Session) -> Snapshot | None:
    """For a subagent whose start its host does not announce."""
    if not session.subagent or session.turn.id:
        return None
    parent = Turn.load(session.connection, session.conversation)
    session.turn.id, session.turn.message = parent.id, parent.message
    return Snapshot.load(parent)


def _last_reply(turn: Turn) -> str:
    return next((entry["reply"] for entry in reversed(turn.journal()) if "reply" in entry), "")


def _checkpoint(session: Session, pending: PendingSnapshot) -> None:
    """Another hook may continue the turn too, so the state of the files is kept either way."""
    turn = session.turn
    if session.subagent and not turn.running:
        files.remove_folder(turn.folder)
        if not session.host.names_subagents:  # What its tool calls brought, its parent never saw.
            told = session.state.told
            told.replace(delivery.without_path_rules(session, told.read()))
    else:
        files.remove(turn.path("snapshot"))
        turn.save()
        if snapshot := pending.snapshot():
            snapshot.save(turn)
    cache.drop_views(session.connection)
