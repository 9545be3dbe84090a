"""Applies a check to each program that a command line starts.

A check on commit messages, on a whole change or on committed files reads them from the command
that is about to commit or push them.
"""

from __future__ import annotations

from genes.checks.actions import ChangeSet, Command, CommitMessage
from genes.checks.document import Check, Outcome, Report, Subject, Unchecked, unreadable
from genes.checks.haystack import Haystack
from genes.checks.matchers import load
from genes.checks.matchers.base import applies, is_on_branch
from genes.checks.shell.line import Line
from genes.checks.shell.matching import is_moment
from genes.checks.shell.parser import Invocation
from genes.checks.trigger import selects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator


def program_reports(check: Check, subject: Subject) -> Outcome:
    """A hit on one program stands even if another could not be judged."""
    command = subject.action
    assert isinstance(command, Command)
    if check["per_program"] == "command" and not applies(check, subject.now):
        return [], 0
    line = subject.derived(Line)
    reports: list[Report] = []
    doubt = ""
    for invocation in line.invocations:
        try:
            found = list(_problems(check, invocation, line))
            if found and (
                load(check["matcher"]).tests_branch or is_on_branch(check, invocation, line)
            ):
                reports += found
        except Unchecked as reason:
            doubt = str(reason)
    return (reports, 0) if reports or not doubt else doubt


def _problems(check: Check, invocation: Invocation, line: Line) -> Iterable[Report]:
    if check["per_program"] == "commit_message":
        return _in_message(check, invocation, line)
    if check["per_program"] != "command":
        is_due = is_moment(check["before"], invocation)
        return _in_changes(check, invocation, line) if is_due else []
    problem = next(load(check["matcher"]).in_program(check, invocation, line), None)
    if problem is None or _is_allowed(check, invocation):
        return []
    return [invocation.report(*problem)]


def _is_allowed(check: Check, invocation: Invocation) -> bool:
    if "allow" not in check:
        return False
    from genes.checks.regexes import value_matches

    return any(value_matches(regex, check, invocation.text) for regex in check["allow"])


def _in_message(check: Check, invocation: Invocation, line: Line) -> list[Report]:
    from genes.checks.shell.git import commit_message

    message = commit_message(invocation, line)
    # Most messages lack the literals, and loading a regex engine takes a fifth of a hook's time.
    if message is None or not Haystack(message).meets(check["needs"]):
        return []
    return _reports(check, Subject(CommitMessage(message)))


def _in_changes(check: Check, invocation: Invocation, line: Line) -> Iterator[Report]:
    from genes.checks.shell.git import changes_at

    writes = changes_at(invocation, line, lambda path: selects(check["files"], path))
    if check["per_program"] == "change":
        change = ChangeSet(writes, "commit", context=line.command.context)
        for path, _, _, detail in load(check["matcher"]).in_change(check, change):
            yield invocation.report(path, detail)
        return
    for write in writes:
        is_readable = "reads_no_text" in check or not unreadable(write.content)
        if write.content is not None and is_readable and selects(check["files"], write.path):
            yield from _reports(check, Subject(write))


def _reports(check: Check, subject: Subject) -> list[Report]:
    outcome = load(check["matcher"]).evaluate(check, subject)
    if isinstance(outcome, str):
        raise Unchecked(outcome)
    return outcome[0]
