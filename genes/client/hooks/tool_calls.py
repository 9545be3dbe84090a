"""The checks around each tool call. Nothing here touches the network or starts git."""

from __future__ import annotations

import os

from genes.checks.actions import Command, Write, relative_path
from genes.client.hooks.session import Findings, describe, truncate
from genes.client.storage import files
from genes.client.storage.connection import find_connection
from genes.client.worktree.content import read_content

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.hooks.session import Problem, Session
    from genes.client.hosts.base import Step


def check_command(session: Session, command: Command) -> list[Problem]:
    findings = session.inspect(command)
    denied = not all(map(session.is_held, findings.problems))
    text = "" if denied else truncate(command.command, 4_000)
    return session.record(findings, command=text, skills=_skills_read_by(text))


def _skills_read_by(command: str) -> list[str]:
    """Codex has no tool for loading a skill: it reads the file."""
    return [part.rpartition("/")[2] for part in command.split("/SKILL.md")[:-1]]


def before_command(session: Session, command: str, cwd: str) -> str:
    root = session.connection.root
    folder = os.path.relpath(os.path.realpath(cwd), root).replace(os.sep, "/")
    problems = check_command(session, Command(command, "" if folder == "." else folder, root))
    opening = "The command was not run, because it breaks a rule of this project."
    return describe(opening, problems)


def check_write(session: Session, root: str, write: Write) -> Findings:
    findings = session.inspect(write)
    with session.notes:
        session.mark_checked(root, write, findings.problems)
    return findings


def _locate(session: Session, path: str, cwd: str) -> tuple[str, str] | None:
    """The work tree that holds a file and its path in there, unless it is outside the project."""
    absolute = os.path.realpath(os.path.join(cwd, path))
    owner = find_connection(os.path.dirname(absolute))
    if owner is None or owner.folder != session.connection.folder:
        return None
    relative = relative_path(absolute, owner.root)
    return (owner.root, relative) if relative else None


def _before_path(session: Session, step: Step) -> str:
    return session.turn.path(f"before-{files.digest(step.id)}")


def before_write(session: Session, step: Step, cwd: str) -> None:
    places = {path: _locate(session, path, cwd) for path in step.paths}
    contents = {path: read_content(os.path.join(*at)) for path, at in places.items() if at}
    files.write_json(_before_path(session, step), contents)


def _old_contents(session: Session, step: Step) -> dict[str, str | None]:
    if not step.id:
        return dict.fromkeys(step.paths, step.before)
    contents = files.read_json(_before_path(session, step)) or {}
    files.remove(_before_path(session, step))
    return contents


def after_write(session: Session, step: Step, cwd: str) -> str:
    """A file whose old content is unknown is left for the end of the turn."""
    findings = Findings()
    contents = _old_contents(session, step)
    for given in contents:
        if place := _locate(session, given, cwd):
            root, path = place
            source = step.moves.get(given)
            origin = _locate(session, source, cwd) if source else None
            content = read_content(os.path.join(*place)) if step.content is None else step.content
            before = contents.get(source or given)
            write = Write(path, content, before, moved_from=origin[1] if origin else "")
            findings.add(check_write(session, root, write))
    opening = "The change was saved, but it breaks a rule of this project and needs a fix."
    return describe(opening, session.record(findings), findings.old)
