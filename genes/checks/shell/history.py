"""The commands that an agent has already run, parsed."""

from genes.checks.actions import Command
from genes.checks.context import Context, Event
from genes.checks.document import Subject, Unchecked, unreadable
from genes.checks.shell.line import Line


def line_of(event: Event, context: Context) -> Line | None:
    """Parsed once for all the guards on an action. None if it cannot be."""
    if "line" not in event:
        event["line"] = _parsed(event, context)
    line: Line | None = event["line"]
    return line


def _parsed(event: Event, context: Context) -> Line | None:
    shell = event.get("shell") or "bash"
    command = Command(event["ran"], event.get("cwd") or "", shell=shell, context=context)
    try:
        return None if unreadable(event["ran"]) else Line(Subject(command))
    except (Unchecked, RecursionError):
        return None
