"""What every matcher provides, from reading its key to deciding on an action."""

from __future__ import annotations

from genes.checks.document import Document, Finding, Outcome, Span, Subject
from genes.checks.globs import listed_in
from genes.checks.introduced import judge
from genes.checks.languages import WITH_CALLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from genes.checks.actions import Action, ChangeSet
    from genes.checks.checkout import Checkout
    from genes.checks.document import Check, Report
    from genes.checks.haystack import Needs
    from genes.checks.shell.line import Line
    from genes.checks.shell.parser import Invocation

# A guard in its normal form, or one of the guards in its "any".
Part = dict[str, "Any"]
# Path, detail.
Problem = tuple[str, str]
FILE_SCOPE = ("paths", "exclude", "languages")
FILE_OPTIONS = (*FILE_SCOPE, "when", "before")
# These mean the same to every matcher.
COMMON_OPTIONS = ("branch", "strength", "exempt", "case_sensitive")
_PLACES = {"command": "commands", "reply": "replies", "commit_message": "commit messages"}
_MOMENTS = {"commit": "a commit", "push": "a push", "turn_end": "the end of a turn"}


class Matcher:
    """The defaults suit a matcher that finds spans in a written file."""

    reference = ""  # Its lines in the text for models.
    phrase = ""  # What it catches, with {} for its value.
    options: tuple[str, ...] = FILE_OPTIONS  # The other keys that it gives a meaning.
    reads_cells = False  # For a guard on Python, it reads a notebook's code.
    parses_commands = False  # It has `in_program`, and does not read a command as text.
    tests_branch = False  # Its `in_program` applies "branch" itself.
    # Checks run in a worker. With this, `decide_quickly` is tried first, in the caller's process,
    # so the module must not import `re`, `typing` or the like at its top.
    is_quick = False

    def __init__(self, key: str) -> None:
        self.key = key

    def takes(self, option: str) -> bool:
        is_for_when = option == "within" and "when" in self.options
        return option in self.options or option in COMMON_OPTIONS or is_for_when

    def read(self, value: object) -> Any:
        """The value's normal form. Raises ValueError, with the fix."""
        raise NotImplementedError

    def problems(self, part: Part) -> list[str]:
        """What is wrong with the keys beside it."""
        return []

    def trial_checks(self, part: Part) -> list[tuple[str, Check]]:
        """Checks that validation runs in a worker, each with the words for its failure."""
        return []

    def describe(self, part: Part) -> str:
        return self.phrase.format(quoted(part[self.key]))

    def describe_place(self, part: Part) -> str:
        places = (_PLACES.get(kind) or describe_files(part) for kind in part.get("on", ["write"]))
        return f" in {either(places) if 'on' in self.options else describe_files(part)}"

    def action_types(self, part: Part) -> list[str]:
        """Those of `actions`, or "whole_change" for every moment at which one is known."""
        return list(part.get("on", ["write"])) if "on" in self.options else ["write"]

    def paths(self, part: Part) -> list[str]:
        """Globs for the files that it is about; none for all."""
        return list(part.get("paths", []))

    def languages(self, part: Part) -> set[str]:
        named = set(part.get("languages", ()))
        return named | {"notebook"} if self.reads_cells and "python" in named else named

    def compile(self, part: Part) -> Check:
        """What `evaluate` needs besides the options, as plain data."""
        return {self.key: part[self.key]}

    def needs(self, action_type: str, check: Check) -> Needs:
        """The literals without which an action cannot be hit."""
        from genes.checks.literals import regex_needs

        return [regex_needs(regex) for regex in check.get("when", [])] or [[]]

    def decide_quickly(self, check: Check, action: Action) -> Outcome | None:
        return None

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        def find(document: Document) -> list[Finding]:
            return self.findings(check, document) if applies(check, document) else []

        now, before = subject.now, subject.before
        return judge(find, _as_read(check, now), before and _as_read(check, before))

    def in_program(self, check: Check, invocation: Invocation, line: Line) -> Iterator[Problem]:
        """The problems of one program on a command line."""
        raise NotImplementedError

    def in_change(self, check: Check, change: ChangeSet) -> Iterator[Report]:
        raise NotImplementedError

    def findings(self, check: Check, document: Document) -> list[Finding]:
        spans = self.spans(check, document)
        if spans and "allow" in check:
            from genes.checks.regexes import not_allowed

            spans = not_allowed(spans, check, document)
        return document.findings_at(spans)

    def spans(self, check: Check, document: Document) -> list[Span]:
        raise NotImplementedError


class SyntaxMatcher(Matcher):
    """Reads the syntax tree, in the languages that it supports."""

    options = (*FILE_OPTIONS, "within", "allow")
    reads_cells = True
    supported = WITH_CALLS

    def problems(self, part: Part) -> list[str]:
        unsupported = ", ".join(sorted(set(part.get("languages", [])) - self.supported))
        advice = f'"{self.key}" cannot read {unsupported}: use "regex" with "within": ["code"].'
        return [advice] if unsupported else []

    def languages(self, part: Part) -> set[str]:
        return super().languages(part) or set(self.supported)


def applies(check: Check, document: Document) -> bool:
    if "when" not in check:
        return True
    from genes.checks.regexes import contains

    return any(contains(regex, check, document) for regex in check["when"])


def is_on_branch(
    check: Check, invocation: Invocation, line: Line, checkout: Checkout | None = None
) -> bool:
    if "branch" not in check:
        return True
    from genes.checks.shell.git import branch_at

    branch = branch_at(invocation, line, checkout)
    return branch is not None and listed_in(check["branch"], branch)


def _as_read(check: Check, document: Document) -> Document:
    if document.language != "notebook" or "cells" not in check:
        return document
    from genes.checks.notebooks import code_of

    return document.derived(code_of)


def describe_files(part: Part) -> str:
    files = f"{either(part['languages'])} files" if "languages" in part else "files"
    if "paths" in part:
        files += f" matching {quoted(part['paths'])}"
    return ("any file" if files == "files" else files) + describe_exclusions(part)


def describe_listed(patterns: list[str], everything: str) -> str:
    """For the patterns of `globs.listed_in`."""
    wanted = [pattern for pattern in patterns if pattern[0] != "!" and pattern != "*"]
    excepted = [pattern[1:] for pattern in patterns if pattern[0] == "!"]
    listed = quoted(wanted) if wanted and "*" not in patterns else everything
    return f"{listed} but {quoted(excepted)}" if excepted else listed


def describe_moments(moments: list[str]) -> str:
    return either(_MOMENTS.get(moment) or quoted(moment) for moment in moments)


def describe_exclusions(part: Part) -> str:
    return f" (but not {quoted(part['exclude'])})" if "exclude" in part else ""


def quoted(value: str | list[str]) -> str:
    return either(f"`{item}`" for item in ([value] if isinstance(value, str) else value))


def either(items: Iterable[object]) -> str:
    *first, last = map(str, items)
    return f"{', '.join(first)} or {last}" if first else last
