"""The checks before and after each tool call. Nothing here touches the network."""

from __future__ import annotations

import os

from genes.checks.actions import Command, Fetch, McpCall, PlannedWrite, Read, Write, relative_path
from genes.client.hooks import hits
from genes.client.hooks.problems import (
    ASK,
    DENY,
    WARN,
    Findings,
    describe,
    labels,
    truncate,
    way_out,
)
from genes.client.hosts.base import Kind, Response
from genes.client.hosts.tools import edited
from genes.client.storage import files
from genes.client.storage.connection import find_connection
from genes.client.worktree.content import read_content

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from genes.checks.actions import Action
    from genes.client.hooks.problems import Problem
    from genes.client.hooks.session import Session
    from genes.client.hosts.base import ToolCall

LONGEST_COMMAND = 4_000
DENIALS = {Kind.COMMAND: "The command was not run", Kind.WRITE: "The change was not made"}


def before_tool(session: Session, call: ToolCall, cwd: str) -> tuple[Response, list[Problem]]:
    if call.kind == Kind.COMMAND and "genetree" in call.text:
        from genes.client.hooks.own_commands import refusal

        with session.notes:
            if reason := refusal(Command(call.text, shell=call.shell)):
                return Response(reason, DENY), []
    findings = Findings()
    for action in _planned_actions(session, call, cwd):
        findings.add(session.inspect(action))
    if call.edit and session.concerns(Write.type, only_asking=True):
        known = {problem.gene for problem in findings.problems}
        asked = _to_ask_about_content(session, call, cwd)
        findings.problems += [problem for problem in asked if problem.gene not in known]
    decision, problems = hits.decide_before(
        session, findings, call.id, any_path=call.kind == Kind.COMMAND
    )
    with session.notes:
        _note_start(session, call, cwd, decision)
    return _response(session, call, decision, problems), problems


def _planned_actions(session: Session, call: ToolCall, cwd: str) -> Iterator[Action]:
    context = session.context()
    if call.mcp:
        yield McpCall(*call.mcp, context=context)
    if call.kind == Kind.COMMAND:
        yield Command(call.text, _folder(session, cwd), shell=call.shell, context=context)
    elif call.kind == Kind.FETCH:
        words = [word.strip("<>()[]\"',.;") for word in call.text.split()]
        for url in [word for word in words if "://" in word] or words[:1]:
            yield Fetch(url, context=context)
    elif session.concerns(PlannedWrite.type if call.kind == Kind.WRITE else Read.type):
        for given in call.paths:
            yield _file_action(session, call, given, cwd)


def _file_action(session: Session, call: ToolCall, given: str, cwd: str) -> Action:
    path = os.path.join(cwd, given)
    context = session.context((_locate(session, path, cwd) or ("", ""))[0])
    if call.kind == Kind.WRITE:
        return PlannedWrite(path, deletes=given in call.deleted, context=context)
    if call.kind == Kind.READ:
        return Read(path, context=context)
    if call.kind == Kind.READ_GLOBS and any(sign in given for sign in "*?[{"):
        return Read(cwd, "", given, context=context)  # An empty pattern finds every line.
    return Read(path, call.text, call.glob, context=context)


def _to_ask_about_content(session: Session, call: ToolCall, cwd: str) -> Iterator[Problem]:
    for root, path in filter(None, (_locate(session, given, cwd) for given in call.paths)):
        before = read_content(os.path.join(root, path))
        if (content := edited(before or "", call.edit)) is not None:
            write = Write(path, content, before, context=session.context(root))
            yield from session.inspect(write, only_asking=True).problems


def _folder(session: Session, cwd: str) -> str:
    folder = os.path.relpath(os.path.realpath(cwd), session.connection.root).replace(os.sep, "/")
    return "" if folder == "." else folder


def _note_start(session: Session, call: ToolCall, cwd: str, decision: str) -> None:
    if call.kind == Kind.COMMAND:
        text = truncate(call.text, LONGEST_COMMAND)
        session.turn.record(command=text, denied=decision == DENY)
        if decision != DENY:
            where = {"cwd": _folder(session, cwd), "shell": call.shell}
            session.log_activity(call=call.id, started=text, **where)
    elif call.kind == Kind.WRITE and decision != DENY:
        places = {path: at for path in call.paths if (at := _locate(session, path, cwd))}
        for root, path in places.values():
            session.log_activity(call=call.id, writing=path, root=root)
        if not call.reports_content:
            contents = {path: read_content(os.path.join(*at)) for path, at in places.items()}
            files.write_json(session.turn.path(f"before-{call.id}"), contents)


def _response(session: Session, call: ToolCall, decision: str, problems: list[Problem]) -> Response:
    if decision == ASK:
        genes = labels(problem.gene for problem in problems if problem.strength != WARN)
        closing = f"Where nobody can be asked, the person's reply `allow {genes}` lets it pass."
        opening = "A rule of this project wants your yes to this."
        return Response(describe(opening, problems, closing), ASK)
    if decision == WARN:
        opening = "That was allowed, but a rule of this project advises against it."
        return Response(describe(opening, problems, way_out(problems)))
    if not problems:
        return Response()
    cause = "it breaks a rule of this project"
    if all(problem.strength != DENY for problem in problems):
        cause = "a rule of this project wants the person's confirmation first"
        genes = labels(problem.gene for problem in problems if problem.strength == ASK)
        session.notes.tell(f"The agent needs your yes to {problems[0]}. Reply `allow {genes}`.")
    opening = f"{DENIALS.get(call.kind, 'The tool was not run')}, because {cause}."
    return Response(describe(opening, problems, way_out(problems)), DENY)


def after_tool(session: Session, call: ToolCall, cwd: str) -> str:
    with session.notes:
        hits.confirm(session, call.id)
    if call.kind == Kind.SKILL:
        session.turn.record(skills=[call.text])
    elif call.kind == Kind.COMMAND:
        text, folder = truncate(call.text, LONGEST_COMMAND), _folder(session, cwd)
        session.log_activity(
            call=call.id, ran=text, passed=call.passed, cwd=folder, shell=call.shell
        )
    elif call.kind == Kind.WRITE and call.passed is not False:
        return check_writes(session, list(_writes(session, call, cwd)), call.id)[0]
    return ""


def _writes(session: Session, call: ToolCall, cwd: str) -> Iterator[tuple[str, Write]]:
    """A file whose old content is unknown is left for the end of the turn."""
    if call.contents:
        old, new = dict.fromkeys(call.paths, call.contents[0]), call.contents[1]
    else:
        kept = session.turn.path(f"before-{call.id}")
        old, new = files.read_json(kept) or {}, None
        files.remove(kept)
    for given in old:
        if place := _locate(session, given, cwd):
            root, path = place
            source = call.moves.get(given)
            origin = _locate(session, source, cwd) if source else None
            content = read_content(os.path.join(*place)) if new is None else new
            before, moved_from = old.get(source or given), origin[1] if origin else ""
            if content != old[given]:
                yield root, Write(path, content, before, moved_from, context=session.context(root))


def check_writes(
    session: Session, writes: list[tuple[str, Write]], call: str = ""
) -> tuple[str, list[Problem]]:
    """Checks what a tool has written, each file with the root of its work tree."""
    from genes.client.hooks.outcomes import note_checked

    findings = Findings()
    for root, write in writes:
        found = session.inspect(write)
        findings.add(found)
        with session.notes:
            note_checked(session, root, write, found.problems)
            session.turn.record(written=[write.path])
        session.log_activity(call=call, edited=write.path, root=root)
    problems = hits.decide_after(session, findings)
    opening = "The change was saved, but it breaks a rule of this project and needs a fix."
    if all(problem.strength == WARN for problem in problems):
        opening = "The change was saved, but a rule of this project advises against it."
    elif all(problem.strength != DENY for problem in problems):
        opening = "The change was saved, but it needs the person's yes. Ask them, or undo it."
    return describe(opening, problems, way_out(problems), findings.old), problems


def _locate(session: Session, path: str, cwd: str) -> tuple[str, str] | None:
    """The work tree that holds a file and its path in there, unless it is outside the project."""
    absolute = os.path.realpath(os.path.join(cwd, path))
    owner = find_connection(os.path.dirname(absolute)) or session.connection
    if owner.folder != session.connection.folder:
        return None
    relative = relative_path(absolute, owner.root)
    return (owner.root, relative) if relative else None


def touched_paths(session: Session, call: ToolCall, cwd: str) -> list[str]:
    """The paths in the work tree that a call names."""
    root, folder = session.connection.root, _folder(session, cwd)
    if call.kind == Kind.COMMAND:
        return [folder, *paths_named_in(truncate(call.text, LONGEST_COMMAND), root, folder)]
    if call.kind == Kind.READ_GLOBS:
        return [path for given in call.paths if (path := relative_path(given, root, folder))]
    return [place[1] for path in call.paths if (place := _locate(session, path, cwd))]


def paths_named_in(text: str, root: str, folder: str = "") -> list[str]:
    """Goes by the words alone, since parsing a command would cost more than the rest of a hook."""
    words = text.translate(dict.fromkeys(map(ord, "\"'`;&|<>=,"), " ")).split()
    paths = []
    for previous, word in zip(["", *words], words, strict=False):
        path = relative_path(word, root, folder)
        if path is not None and previous.lstrip("(") == "cd":
            folder = path
        if path and ("/" in word or os.path.lexists(os.path.join(root, path.replace("\0", "")))):
            paths.append(path)
    return paths
