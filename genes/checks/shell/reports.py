"""Applies a check to each program that a command line starts."""

from collections.abc import Callable, Iterator
from itertools import islice

from genes.checks.actions import Command
from genes.checks.document import Check, Document, Outcome, excerpt
from genes.checks.matchers.base import applies
from genes.checks.shell.parser import Invocation, invocations_in

# Yields the path and the detail of each problem.
Finder = Callable[[Check, Invocation, Command], Iterator[tuple[str, str]]]


def command_reports(check: Check, command: Command, line: Document, find: Finder) -> Outcome:
    reports = []
    for invocation in line.derived(invocations_in) if applies(check, line) else []:
        for path, detail in islice(find(check, invocation, command), 1):
            if not any(matches(regex, check, invocation.text) for regex in check.get("allow", [])):
                reports.append((path, 0, excerpt(invocation.text.partition("\n")[0]), detail))
    return reports, 0


def matches(regex: str, check: Check, value: str) -> bool:
    from genes.checks.regexes import value_matches  # Most commands are denied without RE2.

    return value_matches(regex, check, value)
