"""`dropped_tests`: a test that was deleted, or marked to be skipped."""

import re
from collections import Counter
from collections.abc import Iterator

from genes.checks import fields
from genes.checks.actions import ChangeSet, Write
from genes.checks.checkout import Checkout, checkout_of
from genes.checks.document import (
    Check,
    Document,
    Outcome,
    Report,
    Span,
    Subject,
    Unchecked,
    unreadable,
)
from genes.checks.haystack import Needs
from genes.checks.languages import language_of
from genes.checks.matchers.base import FILE_SCOPE, Matcher, Part, Problem, describe_files
from genes.checks.regions import is_within
from genes.checks.shell.effects import effects_of
from genes.checks.shell.line import Line
from genes.checks.shell.parser import Invocation
from genes.checks.shell.programs import DELETERS
from genes.checks.shell.reach import files_reached
from genes.checks.trigger import selects

_TEST_FILES = [
    *("**/{test,tests,__tests__,spec,e2e,*Tests}/**", "test_*", "tests.py", "*_{test,spec}.*"),
    *("*.{test,spec,cy}.*", "*{Test,Tests,Spec}.*", "*.rs"),
]
_TEST = re.compile(
    r"""\b(?:def|func|function)\ +([tT]est\w*)
    |(?<![\w.])[xf]?(?:it|test|specify|testWidgets)(?:\.(?!describe|step)\w+)*
        [(\ ]\s*["'`]([^"'`\n]+)
    |(?<![\w.])(?:it|test)(?:(?:\.\w+)?\.(each)\b|\(\s*([\w$.]+),)
    |(?:@(?:Parameterized)?Test\b|\#\[(?:\w+::)?test\b|\[(?:Fact|Theory|Test|TestMethod)\b)
        [^{;]{0,300}?\b(?:fn|fun|func|void|Task)\ +(\w+|`[^`\n]+`)""",
    re.X,
)
_SKIP = re.compile(
    r"""\bmark\.(?:skip|xfail)\b|\bpytest\.(?:skip|xfail)\(|@(?:unittest\.)?(?:skip|expectedFailure)\b
    |\.skipTest\(|\b(?:it|test|describe|context|suite)(?:\.\w+)?\.(?:skip|only|fixme)\b
    |(?<![\w.])(?:xit|xtest|xdescribe|xcontext|fdescribe)\ ?[("']|\b[tb]\.Skip(?:f|Now)?\(
    |\#\[ignore\b|@(?:Disabled|Ignore)\b|\[Ignore\b|\bSkip\ *=\ *"|\bmarkTestSkipped\(|\bXCTSkip\(
    |^[\ \t]*(?:skip|pending)(?:\ +["']|$)|@tag\ :skip""",
    re.X | re.M,
)


class DroppedTests(Matcher):
    reference = """dropped_tests: subset of ["deleted","skipped"] (.skip, .only, xfail,
  @Disabled...) in the usual test files. Moving or renaming a test passes.
{"dropped_tests":["deleted","skipped"]}"""
    options = FILE_SCOPE
    parses_commands = True

    def read(self, value: object) -> list[str]:
        kinds = ["deleted", "skipped"]
        return kinds if value is True else list(fields.choices(*kinds)(value))

    def describe(self, part: Part) -> str:
        return f"a {' or '.join(part[self.key])} test"

    def describe_place(self, part: Part) -> str:
        return f" in {describe_files(part)}" if part.keys() & set(FILE_SCOPE) else ""

    def action_types(self, part: Part) -> list[str]:
        return ["write", "command", "whole_change"] if "deleted" in part[self.key] else ["write"]

    def paths(self, part: Part) -> list[str]:
        return list(part.get("paths", _TEST_FILES))

    def compile(self, part: Part) -> Check:
        return super().compile(part) | {"reads_deletions": True}

    def needs(self, action_type: str, check: Check) -> Needs:
        deleters = [b" %b " % name.split()[-1].encode() for name in (*DELETERS, "delete")]
        return [[deleters]] if action_type == "command" else [[]]

    def spans(self, check: Check, document: Document) -> list[Span]:
        found = _SKIP.finditer(document.text) if "skipped" in check[self.key] else ()
        return [match.span() for match in found if is_within(["code"], match.span(), document)]

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        """What no tool wrote is left to the check of the whole change."""
        outcome, write = super().evaluate(check, subject), subject.action
        assert isinstance(write, Write)
        if isinstance(outcome, str) or not write.by_hand or "deleted" not in check[self.key]:
            return outcome
        deleted = list(_deleted([write]))
        if deleted:
            lost = _tests(write.path, write.before) - _tests(write.path, write.content)
            if lost.keys() <= _changed_elsewhere(check, checkout_of(write.context), {write.path}):
                return outcome
        return [*outcome[0], *deleted], outcome[1]

    def in_change(self, check: Check, change: ChangeSet) -> Iterator[Report]:
        return _deleted([write for write in change.writes if selects(check["files"], write.path)])

    def in_program(self, check: Check, invocation: Invocation, line: Line) -> Iterator[Problem]:
        deletes = invocation.name in (*DELETERS, "find")
        by_tree: dict[Checkout, set[str]] = {}
        for checkout, effect in effects_of(invocation, line) if deletes else ():
            if effect.change != "delete":
                continue
            if not checkout.knows_files:
                is_source = language_of(effect.path) not in ("", "rust", "json")
                if is_source and selects(check["files"], effect.path):
                    yield effect.path, "deletes a test file"
                continue
            paths = files_reached(effect, check["files"], checkout, ["tracked", "untracked"])
            by_tree.setdefault(checkout, set()).update(paths)
        for checkout, deleted in by_tree.items():
            yield from _lost_with(deleted, check, checkout) if deleted else ()


MATCHERS = [DroppedTests("dropped_tests")]


def _tests(path: str, text: str | None) -> Counter[str]:
    document = Document("" if unreadable(text) else text or "", path)
    matches = _TEST.finditer("" if path.endswith("conftest.py") else document.text)
    live = (match for match in matches if is_within(["code"], match.span(), document))
    return Counter(match[match.lastindex or 0] for match in live)


def _lost_with(deleted: set[str], check: Check, checkout: Checkout) -> Iterator[Problem]:
    """A file that git does not track is the agent's own to delete."""
    moved = _changed_elsewhere(check, checkout, deleted)
    for path in sorted(deleted.intersection(checkout.paths(["tracked"]))):
        if _tests(path, checkout.read(path)).keys() - moved:
            yield path, f"deletes the tests in {path}"


def _changed_elsewhere(check: Check, checkout: Checkout, paths: set[str]) -> set[str]:
    """The tests in the other files that are not committed, which is where one may have moved."""
    try:
        changed = set(checkout.paths(["staged", "unstaged", "untracked"])) - paths
    except Unchecked:
        return set()
    others = (path for path in changed if selects(check["files"], path))
    return {name for path in others for name in _tests(path, checkout.read(path))}


def _deleted(writes: list[Write]) -> Iterator[Report]:
    """A new name may be a renamed test, so only fewer tests than before are a loss."""
    moved = {write.moved_from for write in writes}
    before = {w.path: _tests(w.path, w.before) for w in writes if w.path not in moved}
    now = {write.path: _tests(write.path, write.content) for write in writes}
    if sum(each.total() for each in before.values()) <= sum(each.total() for each in now.values()):
        return
    remaining = {name for names in now.values() for name in names}
    for path, names in before.items():
        if lost := [
            name for name in names - now[path] if name in now[path] or name not in remaining
        ]:
            yield path, 0, path, f"deletes {', '.join(lost[:3])}{' and more' * (len(lost) > 3)}"
