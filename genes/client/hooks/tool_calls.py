"""The checks before and after each tool call. Nothing here touches the network."""

from __future__ import annotations

import os

from genes.checks.actions import Command, Fetch, McpCall, PlannedWrite, Read, Write, relative_path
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

        if reason := refusal(Command(call.text, shell=call.shell), session.notes):
            return Response(reason, DENY), []
    findings = Findings()
    for action in session.in_time(_planned_actions(session, call, cwd)):
        findings.add(session.inspect(action))
    if call.edit and session.concerns(Write.type, only_asking=True):
        from genes.client.hooks.writes import content_to_ask_about

        known = {problem.gene for problem in findings.problems}
        asked = content_to_ask_about(session, call, cwd)
        findings.problems += [problem for problem in asked if problem.gene not in known]
    decision, problems = _decide(session, call, findings)
    with session.notes:
        _note_start(session, call, cwd, decision)
    return _response(session, call, decision, problems), problems


def _decide(session: Session, call: ToolCall, findings: Findings) -> tuple[str, list[Problem]]:
    session.record_runs(findings)
    if not findings.problems:
        return "", []
    from genes.client.hooks.hits import decide_before

    return decide_before(session, findings, call.id, any_path=call.kind == Kind.COMMAND)


def _planned_actions(session: Session, call: ToolCall, cwd: str) -> Iterator[Action]:
    context = session.context()
    if call.mcp:
        yield McpCall(*call.mcp, context=context)
    if call.kind == Kind.COMMAND:
        yield Command(call.text, _folder(session, cwd), shell=call.shell, context=context)
    elif call.kind == Kind.FETCH:
        words = [word.strip("<>()[]\"',.;") for word in call.text.split()]
        for url in dict.fromkeys(word for word in words if "://" in word) or words[:1]:
            yield Fetch(url, context=context)
    elif session.concerns(PlannedWrite.type if call.kind == Kind.WRITE else Read.type):
        for given in call.paths:
            yield _file_action(session, call, given, cwd)


def _file_action(session: Session, call: ToolCall, given: str, cwd: str) -> Action:
    path = os.path.join(cwd, given)
    context = session.context((session.locate(path, cwd) or ("", ""))[0])
    if call.kind == Kind.WRITE:
        return PlannedWrite(path, deletes=given in call.deleted, context=context)
    if call.kind == Kind.READ:
        return Read(path, context=context)
    if call.kind == Kind.READ_GLOBS and any(sign in given for sign in "*?[{"):
        return Read(cwd, "", given, context=context)  # An empty pattern finds every line.
    return Read(path, call.text, call.glob, context=context)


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
        from genes.client.hooks.writes import note_start

        note_start(session, call, cwd)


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


def confirm(session: Session, call: ToolCall) -> None:
    """The call has run, so the person has said yes to whatever was asked about it."""
    if session.turn.take_asked(call.id):
        from genes.client.hooks.hits import allow_asked

        allow_asked(session, call.id)


def after_tool(session: Session, call: ToolCall, cwd: str) -> str:
    with session.notes:
        confirm(session, call)
    if call.kind == Kind.SKILL:
        session.turn.record(skills=[call.text])
    elif call.kind == Kind.COMMAND:
        text, folder = truncate(call.text, LONGEST_COMMAND), _folder(session, cwd)
        session.log_activity(
            call=call.id, ran=text, passed=call.passed, cwd=folder, shell=call.shell
        )
    elif call.kind == Kind.WRITE and call.passed is not False:
        from genes.client.hooks.writes import check_writes, writes_of

        return check_writes(session, writes_of(session, call, cwd), call.id)[0]
    return ""


def touched_paths(session: Session, call: ToolCall, cwd: str) -> list[str]:
    """The paths in the work tree that a call names."""
    root, folder = session.connection.root, _folder(session, cwd)
    if call.kind == Kind.COMMAND:
        return [folder, *paths_named_in(truncate(call.text, LONGEST_COMMAND), root, folder)]
    if call.kind == Kind.READ_GLOBS:
        return [path for given in call.paths if (path := relative_path(given, root, folder))]
    return [place[1] for path in call.paths if (place := session.locate(path, cwd))]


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
