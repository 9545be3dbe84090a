"""Runs compiled checks on one action.

This runs on every tool call of every agent. Until some guard's trigger and literals are both
present it imports nothing but its small neighbours, so keep `re`, `typing` and `json` out of them.
"""

from __future__ import annotations

import marshal

from genes.checks import globs
from genes.checks.actions import Action, Command, Record, Write, text_of, tidy_path
from genes.checks.haystack import FOLDER_ABOVE, WILDCARD, Haystack
from genes.checks.languages import languages_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.checks.compiled import CompiledChecks, Trigger
    from genes.checks.source import Check, Outcome

MAX_CHARACTERS = 2_000_000
_QUICK_TO_MEASURE = 200_000
BINARY = "it is binary"
CHANGES = ("create", "edit", "delete")
NAME_MATCHERS = ("name_must_match", "name_must_not_match")
_SIZE_MATCHERS = ("max_lines", "max_line_length", "max_words", "max_characters", "max_bytes")


class Hit(Record):
    def __init__(self, gene: int, path: str, line: int, excerpt: str, detail: str = "") -> None:
        self.gene = gene
        self.path = path
        self.line = line
        self.excerpt = excerpt
        self.detail = detail


class Verdict(Record):
    def __init__(self) -> None:
        self.hits: list[Hit] = []
        self.old: dict[int, int] = {}
        self.ran: set[int] = set()
        self.unchecked: dict[int, str] = {}

    def record(self, gene: int, outcome: Outcome) -> None:
        if isinstance(outcome, str):
            self.unchecked[gene] = outcome
            return
        reports, old = outcome
        self.hits += [Hit(gene, *report) for report in reports]
        if old:
            self.old[gene] = self.old.get(gene, 0) + old


def run_checks(compiled: CompiledChecks, action: Action) -> Verdict:
    verdict = Verdict()
    return settle(candidates(compiled, action, verdict), action, verdict)


def settle(checks: list[tuple[int, Check]], action: Action, verdict: Verdict) -> Verdict:
    isolated = []
    for gene, check in checks:
        outcome = _decide_here(check, action)
        if outcome is None:
            isolated.append((gene, check))
        else:
            verdict.record(gene, outcome)
    if isolated:
        from genes.checks.isolation import run_isolated

        outcomes = run_isolated([check for _, check in isolated], action)
        for (gene, _), outcome in zip(isolated, outcomes, strict=True):
            verdict.record(gene, outcome)
    verdict.ran.difference_update(verdict.unchecked)
    hits = {(hit.line, hit.gene, hit.path, hit.excerpt, hit.detail): hit for hit in verdict.hits}
    verdict.hits = [hits[key] for key in sorted(hits)]
    return verdict


def selects(trigger: Trigger, path: str, languages: tuple[str, ...]) -> bool:
    paths, exclude, wanted = trigger
    if wanted and not any(language in wanted for language in languages):
        return False
    return (not paths or globs.matches(paths, path)) and not globs.matches(exclude, path)


def candidates(
    compiled: CompiledChecks, action: Action, verdict: Verdict
) -> list[tuple[int, Check]]:
    """Notes whose trigger matched, and decodes the checks that could hit."""
    verdict.unchecked.update(compiled["broken"])
    bundles = compiled[action.type]
    if isinstance(action, Write):
        languages = languages_of(action.path)
        bundles = [bundle for bundle in bundles if selects(bundle[0], action.path, languages)]
    if not bundles:
        return []
    haystack = _haystack(action)
    vocabulary = haystack.vocabulary if haystack else None
    numbers = set()
    for _, genes, keys in bundles:
        verdict.ran.update(genes)
        numbers.update([number for key, number in keys if not vocabulary or key in vocabulary])
    decoded = [marshal.loads(compiled["checks"][number]) for number in sorted(numbers)]
    return [
        (gene, check) for gene, needs, check in decoded if not haystack or haystack.meets(needs)
    ]


def _haystack(action: Action) -> Haystack | None:
    """None when literals prove nothing, as in a notebook, whose code is escaped as JSON."""
    is_notebook = isinstance(action, Write) and "notebook" in languages_of(action.path)
    if is_notebook or _unreadable(text_of(action)):
        return None
    if not isinstance(action, Command):
        return Haystack(text_of(action) or "")
    unquoted = action.command.replace("\\\n", "").translate({34: None, 39: None, 92: None})
    hints = b" ".join(_nameless_operands(unquoted, action.root)).decode()
    return Haystack(f"{action.command}\n{unquoted}\n{action.cwd}\n{hints}")


def _nameless_operands(command: str, root: str | None) -> list[bytes]:
    words = [word.rstrip("/;&|)`") for word in command.split()]
    endings = (".", "PWD", "PWD}", tidy_path(root or ".").rpartition("/")[2] or ".")
    found = {
        FOLDER_ABOVE: "find" in words or any(word.endswith(endings) for word in words),
        WILDCARD: any(char in command for char in "*?[{"),
    }
    return [hint for hint, is_present in found.items() if is_present]


def _unreadable(text: str | None) -> str:
    if text and len(text) > MAX_CHARACTERS:
        return f"it is longer than {MAX_CHARACTERS:,} characters"
    return BINARY if text and "\0" in text else ""


def _decide_here(check: Check, action: Action) -> Outcome | None:
    """Settles what needs no pattern matching. None leaves the check to a separate process."""
    matcher, text = check["matcher"], text_of(action)
    if isinstance(action, Write):
        if matcher == "protect":
            return _protected_write(check, action)
        if text is None:
            return [], 0
        if matcher in NAME_MATCHERS:
            return None
    if matcher != "max_bytes" and (reason := _unreadable(text)):
        return reason
    if "proofs" in check:
        framed = f"\0\n{text}\n"
        if "cells" not in check and all(proof and proof in framed for proof in check["proofs"]):
            return [], 0
    is_plain_limit = matcher in _SIZE_MATCHERS and check.keys().isdisjoint(("allow", "when"))
    if is_plain_limit and "cells" not in check and len(text or "") <= _QUICK_TO_MEASURE:
        from genes.checks.evaluation import Subject

        return Subject(action).evaluate(check)
    return None


def _protected_write(check: Check, write: Write) -> Outcome:
    is_new = write.before is None or write.moved_from
    change = "delete" if write.content is None else "create" if is_new else "edit"
    unchanged = change == "edit" and write.content == write.before
    if unchanged or change not in check.get("against", CHANGES):
        return [], 0
    return [(write.path, 0, write.path, f"{change}s a protected file")], 0
