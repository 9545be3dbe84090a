"""Answers a hook that is about no tool call. Each step imports only what it needs."""

from __future__ import annotations

from genes.client.hooks import delivery, rewinds
from genes.client.hooks.session import Session
from genes.client.hosts.base import Kind, Step
from genes.language.origin import MARK


def at_step(session: Session, step: Step) -> str:
    """Returns the text for the model."""
    match step.kind:
        case Kind.REPLY:
            session.turn.record(reply=step.text)
        case Kind.COMPACTED:
            session.told.forget()
            return delivery.pinned_news(session)
        case Kind.FORGOT if session.turn.is_new_compaction(step.id):
            session.told.forget()
            session.turn.mark_rules_due()
        case Kind.SCHEDULING:
            from genes.client.hooks.speaker import note_scheduled

            note_scheduled(session, [step.text], durable=step.background)
        case Kind.OPENED:
            from genes.client.hooks.turn_start import begin_conversation

            return begin_conversation(session)
        case Kind.CLOSED:
            from genes.client.hooks.turn_report import close_conversation

            close_conversation(session)
        case Kind.PROMPT if _is_within_turn(session, step.text):
            pass
        case Kind.PROMPT | Kind.SUBAGENT | Kind.END:
            return _at_boundary(session, step)
    return ""


def _at_boundary(session: Session, step: Step) -> str:
    from genes.client.worktree.snapshots import PendingSnapshot

    # git works while the modules below are imported.
    pending = PendingSnapshot(session.connection.root)
    if step.kind == Kind.END:
        from genes.client.hooks.speaker import note_scheduled, withdraw_continuation
        from genes.client.hooks.turn_end import end_turn

        with session.notes:
            note_scheduled(session, step.scheduled)
            if step.repeated and step.first_prompt:
                withdraw_continuation(session, step.first_prompt)
        return end_turn(session, step.text, pending, step.repeated, step.background).objection
    from genes.client.hooks.turn_start import begin_from_prompt, begin_subagent

    if step.kind == Kind.SUBAGENT:
        return begin_subagent(session, step.subagent, pending)
    if step.transcript:
        with session.notes:
            rewinds.note_prompt(session, step.transcript)
    return begin_from_prompt(session, step.text, step.id, pending)


def _is_within_turn(session: Session, prompt: str) -> bool:
    """A subagent's task, or our own reason to continue, which some hosts send as a prompt."""
    turn = session.turn
    # The reasons of several hooks come as one prompt, in which ours need not be the first.
    is_ours = prompt.lstrip().startswith(MARK) or (turn.continued and f"\n{MARK}" in prompt)
    return bool(session.subagent) or (turn.running and is_ours)
