"""Answers one hook call: reads its input, finds the checkout and words the host's answer.

It runs on each tool call, so modules that only a prompt or an end of turn needs are imported late.
"""

from __future__ import annotations

import os

from genes.client.discovery import discover
from genes.client.hooks import duplicates
from genes.client.hosts.base import SELF_TEST, Host, Kind, Response, ToolCall
from genes.client.storage import fastjson, files
from genes.client.storage.connection import Connection
from genes.client.storage.notes import Notes
from genes.language.origin import MARK
from learning.errors import GeneTreeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.client.hosts.base import Payload, Step

LARGEST_INPUT = 64_000_000
MOST_FOLDERS = 50


def respond(host: Host, data: bytes) -> dict[str, Any]:
    notes = Notes()
    answer: dict[str, Any] = {}
    with notes:
        answer = _answer(host, data, notes)
    if notes.lines:
        return host.note("\n".join(f"{MARK} {line}" for line in notes.lines)) | answer
    return answer


def _parse(data: bytes) -> Payload:
    if len(data) > LARGEST_INPUT:
        raise GeneTreeError(f"A hook's input of over {LARGEST_INPUT:,} bytes was not checked.")
    try:
        payload = fastjson.loads(data)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise GeneTreeError("A hook's input was not a JSON object, so nothing was checked.")
    return payload


def _answer(installed: Host, data: bytes, notes: Notes) -> dict[str, Any]:
    payload = _parse(data)
    host = installed.actual(payload)
    step = host.read(payload)
    if step is None and payload.get("hook_event_name") != SELF_TEST:
        return {}
    folders = list(filter(None, host.folders(payload)))[:MOST_FOLDERS] or [os.getcwd()]
    # A turn keeps its rules, and to renew them would make the call after each `git add` slow.
    connection = notes.connection = _connection(folders, notes, not isinstance(step, ToolCall))
    if step is None:
        from genes.client.setup.selftest import exercise

        return {SELF_TEST: exercise(connection)}
    if connection is None or (host is not installed and host.name in connection.hosts):
        return {}  # In the second case its own hooks run as well.
    answered = connection.path("answered")
    if duplicates.answered_elsewhere(answered, data, _level()):
        return {}
    if step.kind == Kind.PROMPT:
        files.remove_older(answered, 2 * duplicates.KEPT_SECONDS)
        if host is installed:
            with notes:
                _update_hooks(connection, host, notes)
    response = _act(connection, host, payload, step, folders[0], notes)
    return host.answer(payload, step, response) if response.text else {}


def _level() -> str:
    """The level of the host's settings that has this hook."""
    return os.environ.get("GENETREE_LEVEL") or "checkout"


def _connection(folders: list[str], notes: Notes, renew: bool) -> Connection | None:
    level = _level()
    # The agent may have left the checkout, but the host starts its hooks in there.
    for folder in *folders, os.curdir:
        if connection := discover(folder, notes, outer=level == "checkout", renew=renew):
            return connection
    if level in ("machine", "plugin"):
        return None
    raise GeneTreeError(
        f"{folders[0]} has GeneTree's hooks but is not connected, so no rule is in force. "
        "Run `genetree connect` there."
    )


def _update_hooks(connection: Connection, host: Host, notes: Notes) -> None:
    """Once for each set of events, since an earlier release may have asked for fewer."""
    wanted = files.digest(connection.root, host.name, *host.events, *host.events.values())
    if files.claim(connection.path("hooks-checked", wanted)):
        from genes.client.setup.installation import refresh_hooks

        if advice := refresh_hooks(connection.root, host):
            notes.tell(advice)


def _act(
    connection: Connection, host: Host, payload: Payload, step: Step, cwd: str, notes: Notes
) -> Response:
    from genes.client.hooks.session import Session

    conversation = host.conversation(payload)[:100] or host.name
    session = Session(connection, host, conversation, notes, subagent=host.subagent(payload))
    if isinstance(step, ToolCall):
        from genes.client.hooks.tool_steps import at_tool_call

        response = at_tool_call(session, step, os.path.join(cwd, step.folder))
    else:
        from genes.client.hooks.steps import at_step

        response = Response(at_step(session, step))
    if notes.lines and not host.shows_notes:
        from genes.client.hooks.relay import relay_notes

        with notes:
            relay_notes(session)
    return response
