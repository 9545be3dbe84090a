"""The end of a turn: check the reply and the net change, report, and continue at most once."""

from __future__ import annotations

from threading import Thread
from typing import TYPE_CHECKING, NamedTuple

from genes.client.hooks import unfixed_hits
from genes.client.hooks.session import Problem, Session, describe
from genes.client.hooks.turn_review import Review
from genes.client.storage import cache, files
from genes.client.storage.turn import Turn
from genes.client.worktree.snapshots import PendingSnapshot, Snapshot

if TYPE_CHECKING:
    from genes.client.remote.sync import Exchange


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
    problems, review = _review_and_report(session, reply[checked:] or _last_reply(turn), pending)
    continues = bool(problems) and not repeated and not turn.continued
    if continues:
        with notes:
            unfixed_hits.keep_for_last_check(turn, review.heard)
    else:
        _tell_what_is_broken(session, problems, review)
    turn.running, turn.left_work_running = continues, background
    turn.continued = turn.continued or continues
    with notes:
        _checkpoint(session, pending)
    opening = "This turn's reply or changes break a rule of this project and need a fix."
    return TurnEnd(problems, describe(opening, problems, review.findings.old) if continues else "")


def _tell_what_is_broken(session: Session, new: list[Problem], review: Review) -> None:
    problems = list(new)
    # What a subagent leaves is part of its parent's net change, and the parent may yet fix it.
    if not session.subagent:
        with session.notes:
            problems += unfixed_hits.still_there(
                session, unfixed_hits.take_kept(session.turn) + review.heard
            )
    if problems:
        rules = " ".join(dict.fromkeys(problem.rule for problem in problems))
        session.notes.tell(f"The turn ended with a rule broken ({problems[0]}): {rules[:500]}")


def _review_and_report(
    session: Session, reply: str, pending: PendingSnapshot
) -> tuple[list[Problem], Review]:
    """Returns the new problems, and the review that found them."""
    turn, notes = session.turn, session.notes
    start = None
    with notes:
        start = Snapshot.load(turn) or _parents_start(session)
    # The review mostly waits for git and the guards' worker, so the server is asked meanwhile.
    review = Review(session, reply, start)
    reviewing = Thread(target=review.run, args=[pending])
    reviewing.start()
    from genes.client.remote.sync import Exchange

    exchange = Exchange(session.connection, session.host.name, session.conversation, notes)
    # Notices and confirmed hits are sent once, so they must not go to a subagent.
    moment = "other" if session.subagent else "end"
    exchange.attempt(moment, settle=True)
    reviewing.join()
    if _take_newer_generation(session, exchange):
        review = Review(session, reply, start)
        review.run(pending)
    problems = review.report(exchange)
    exchange.attempt(moment, settle=bool(session.checks and session.checks.held))
    # In a large repository, the gates of this turn's own correction may only just have finished.
    if _take_newer_generation(session, exchange):
        late = Review(session, "", start)
        late.run(pending)
        late.writes = []  # The diff has been reported.
        problems += late.report(exchange)
        review.heard = late.heard
    return problems + confirmed_problems(exchange), review


def confirmed_problems(exchange: Exchange) -> list[Problem]:
    rules = {g["id"]: g["sentence"] for g in exchange.view["genes"]} if exchange.view else {}
    return [
        Problem(hit["gene"], rules[hit["gene"]], hit["path"], hit["line"], hit["excerpt"])
        for hit in exchange.confirmed_hits
        if hit["gene"] in rules
    ]


def _take_newer_generation(session: Session, exchange: Exchange) -> bool:
    turn, view = session.turn, exchange.view
    if view is None or (turn.view == cache.key_of(view) and not exchange.repaired):
        return False
    exchange.repaired = False
    turn.view, turn.running, session.checks = cache.key_of(view), True, None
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
    else:
        files.remove(turn.path("snapshot"))
        turn.save()
        if snapshot := pending.snapshot():
            snapshot.save(turn)
    cache.drop_views(session.connection)
