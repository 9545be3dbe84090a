"""The content that a tool writes: what the file held before, and what guards make of it."""

from __future__ import annotations

import os

from genes.checks.actions import Write
from genes.client.hooks.problems import DENY, WARN, Findings, describe, way_out
from genes.client.hosts.tools import edited
from genes.client.storage import checked_files, files
from genes.client.worktree.content import read_content

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from genes.client.hooks.problems import Problem
    from genes.client.hooks.session import Session
    from genes.client.hosts.base import ToolCall


def content_to_ask_about(session: Session, call: ToolCall, cwd: str) -> Iterator[Problem]:
    places = (session.locate(given, cwd) for given in call.paths)
    for root, path in session.in_time(filter(None, places)):
        before = read_content(os.path.join(root, path))
        if (content := edited(before or "", call.edit)) is not None:
            write = Write(path, content, before, context=session.context(root))
            yield from session.inspect(write, only_asking=True).problems


def note_start(session: Session, call: ToolCall, cwd: str) -> None:
    places = {path: at for path in call.paths if (at := session.locate(path, cwd))}
    for root, path in places.values():
        session.log_activity(call=call.id, writing=path, root=root)
    if not call.reports_content:
        contents = {path: read_content(os.path.join(*at)) for path, at in places.items()}
        files.write_json(session.turn.path(f"before-{call.id}"), contents)


def writes_of(session: Session, call: ToolCall, cwd: str) -> Iterator[tuple[str, Write]]:
    """A file whose old content is unknown is left for the end of the turn."""
    if call.contents:
        old, new = dict.fromkeys(call.paths, call.contents[0]), call.contents[1]
    else:
        kept = session.turn.path(f"before-{call.id}")
        old, new = files.read_json(kept) or {}, None
        files.remove(kept)
    for given in old:
        if place := session.locate(given, cwd):
            root, path = place
            source = call.moves.get(given)
            origin = session.locate(source, cwd) if source else None
            content = read_content(os.path.join(*place)) if new is None else new
            before, moved_from = old.get(source or given), origin[1] if origin else ""
            if content != old[given]:
                yield root, Write(path, content, before, moved_from, context=session.context(root))


def check_writes(
    session: Session, writes: Iterable[tuple[str, Write]], call: str = ""
) -> tuple[str, list[Problem]]:
    """Checks what a tool has written, each file with the root of its work tree."""
    findings = Findings()
    for root, write in session.in_time(writes):
        found = session.inspect(write)
        findings.add(found)
        with session.notes:
            note_checked(session, root, write, found.problems)
            session.turn.record(written=[write.path])
        session.log_activity(call=call, edited=write.path, root=root)
    if not findings.problems:
        session.record_runs(findings)
        return "", []
    from genes.client.hooks.hits import decide_after

    problems = decide_after(session, findings)
    opening = "The change was saved, but it breaks a rule of this project and needs a fix."
    if all(problem.strength == WARN for problem in problems):
        opening = "The change was saved, but a rule of this project advises against it."
    elif all(problem.strength != DENY for problem in problems):
        opening = "The change was saved, but it needs the person's yes. Ask them, or undo it."
    return describe(opening, problems, way_out(problems), findings.old), problems


def note_checked(session: Session, root: str, write: Write, problems: list[Problem]) -> None:
    fingerprints = [problem.fingerprint for problem in problems]
    checked_files.note_checked(session.connection, session.turn, root, write, fingerprints)
    flagged, place = session.state.flagged, {"root": root, "path": write.path}
    if problems:
        start = {"before": write.before, "moved_from": write.moved_from, "by_hand": write.by_hand}
        flagged.add(**place, start=start, fingerprints=fingerprints)
    # An agent without a checkout has no files in which to look later.
    if root == session.connection.folder and os.path.exists(flagged.path):
        flagged.add(**place, content=write.content)
