"""The program that every hook runs: JSON in, JSON out, and always exit status 0.

It runs on each tool call, so modules that only a prompt or an end of turn needs are imported late.
"""

from __future__ import annotations

import os
import sys

from genes.client.hooks import tool_calls
from genes.client.hooks.session import Session, size_of
from genes.client.hosts.base import SELF_TEST, Host, Kind, Step, load_host
from genes.client.storage import fastjson
from genes.client.storage.connection import Connection, find_connection
from genes.client.storage.notes import Notes
from genes.language.origin import MARK
from learning.errors import GeneTreeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.client.hosts.base import Payload

AFTER_TOOL = (Kind.WRITTEN, Kind.SKILL, Kind.OTHER_TOOL)


def main() -> None:
    host, os.environ["GENETREE_HOME"] = sys.argv[1:3]
    answer = respond(load_host(host), sys.stdin.buffer.read())
    sys.stdout.buffer.write(fastjson.dumps(answer))
    sys.stdout.buffer.flush()
    os._exit(0)  # An orderly shutdown would add a tenth to the run.


def respond(host: Host, data: bytes) -> dict[str, Any]:
    notes = Notes()
    answer: dict[str, Any] = {}
    with notes:
        answer = _answer(host, _parse(data), notes)
    return answer | host.note(_marked(notes.lines)) if notes.lines else answer


def _marked(lines: list[str]) -> str:
    return "\n".join(f"{MARK} {line}" for line in lines)


def _parse(data: bytes) -> Payload:
    try:
        payload = fastjson.loads(data)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise GeneTreeError("A hook's input was not a JSON object, so nothing was checked.")
    return payload


def _answer(host: Host, payload: Payload, notes: Notes) -> dict[str, Any]:
    # Cursor also runs the hooks in Claude Code's settings.
    borrowed = host.name == "claude" and "cursor_version" in payload
    host = load_host("cursor") if borrowed else host
    step = host.read(payload)
    if step is None and payload.get("hook_event_name") != SELF_TEST:
        return {}
    connection, cwd = _locate(host, payload)
    if borrowed and host.name in connection.hosts:
        return {}
    notes.connection = connection
    if step is None:
        from genes.client.setup.selftest import exercise

        return {SELF_TEST: exercise(connection)}
    conversation = host.conversation(payload)[:100] or host.name
    session = Session(connection, host, conversation, notes, subagent=host.subagent(payload))
    text = _act(session, step, os.path.join(cwd, step.folder))
    if step.kind in AFTER_TOOL:
        text = "\n\n".join(filter(None, [text, _deferred_text(session, size_of(text))]))
    if not host.shows_notes:
        _relay_notes(session)
    return host.answer(payload, step, text) if text else {}


def _locate(host: Host, payload: Payload) -> tuple[Connection, str]:
    folders = [f for f in host.folders(payload) if f] or [os.getcwd()]
    # The agent may have left the checkout, but the host starts its hooks in there.
    for folder in *folders, os.curdir:
        if connection := find_connection(folder):
            return connection, folders[0]
    raise GeneTreeError(
        f"{folders[0]} has GeneTree's hooks but is not connected, so no rule is in force. "
        "Run `genetree connect` there."
    )


def _act(session: Session, step: Step, cwd: str) -> str:
    """Do what the step calls for, and return the text for the model."""
    match step.kind:
        case Kind.COMMAND:
            return tool_calls.before_command(session, step.text, cwd)
        case Kind.WRITING:
            tool_calls.before_write(session, step, cwd)
        case Kind.WRITTEN:
            return tool_calls.after_write(session, step, cwd)
        case Kind.SKILL:
            session.turn.record(skills=[step.text])
        case Kind.REPLY:
            session.turn.record(reply=step.text)
        case Kind.FORGOT:
            session.turn.mark_forgotten(step.id)
        case Kind.OTHER_TOOL:
            pass
        case _:
            return _at_boundary(session, step)
    return ""


def _at_boundary(session: Session, step: Step) -> str:
    if step.kind == Kind.COMPACTED:
        from genes.client.hooks.delivery import rules_again

        return rules_again(session)
    if step.kind == Kind.CLOSED:
        from genes.client.hooks.turn_report import close_conversation

        close_conversation(session)
        return ""
    if step.kind == Kind.PROMPT and _is_within_turn(session, step.text):
        return ""
    from genes.client.worktree.snapshots import PendingSnapshot

    # git works while the modules below are imported.
    pending = PendingSnapshot(session.connection.root)
    if step.kind == Kind.SUBAGENT:
        from genes.client.hooks.turn_start import begin_subagent

        return begin_subagent(session, step.subagent, pending)
    if step.kind == Kind.PROMPT:
        from genes.client.hooks.turn_start import begin_from_prompt

        return begin_from_prompt(session, step.text, step.id, pending)
    from genes.client.hooks.turn_end import end_turn

    ending = end_turn(session, step.text, pending, step.repeated, step.background)
    return ending.objection


def _is_within_turn(session: Session, prompt: str) -> bool:
    """A subagent's task, or our own reason to continue, which some hosts send as a prompt."""
    return bool(session.subagent) or (session.turn.running and prompt.lstrip().startswith(MARK))


def _deferred_text(session: Session, used_bytes: int) -> str:
    """Rules and notes that could not be handed over when they were due."""
    parts = []
    with session.notes:
        if not session.host.shows_notes and (lines := session.turn.take_notes()):
            parts.append(f"{MARK} Please pass these lines on to the person:\n" + "\n".join(lines))
        if session.turn.take_forgotten():
            from genes.client.hooks.delivery import rules_again

            parts.append(rules_again(session, used_bytes + size_of("".join(parts))))
    return "\n\n".join(filter(None, parts))


def _relay_notes(session: Session) -> None:
    """This host shows the person nothing, so the agent does, after its next tool call."""
    if session.notes.lines:
        session.turn.keep_notes(session.notes.lines)
        session.notes.lines = []
