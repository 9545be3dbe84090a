"""Runs compiled checks on one action.

This runs on every tool call of every agent. Until some guard's trigger and literals are both
present it imports nothing but its small neighbours, so keep `re`, `typing` and `json` out of them.
"""

from __future__ import annotations

import marshal

from genes.checks.actions import Action, Command, Record, Write, text_of, tidy_path
from genes.checks.document import Check, Outcome, unreadable
from genes.checks.haystack import FOLDER_ABOVE, WILDCARD, Haystack
from genes.checks.languages import languages_of
from genes.checks.trigger import selects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.checks.compiled import CompiledChecks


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


def candidates(
    compiled: CompiledChecks, action: Action, verdict: Verdict
) -> list[tuple[int, Check]]:
    """Notes whose trigger matched, and decodes the checks that could hit."""
    verdict.unchecked.update(compiled["broken"])
    bundles = compiled[action.type]
    if isinstance(action, Write):
        bundles = [bundle for bundle in bundles if selects(bundle[0], action.path)]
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
    if is_notebook or unreadable(text_of(action)):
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


def _decide_here(check: Check, action: Action) -> Outcome | None:
    """Settles what needs no pattern matching. None leaves the check to a separate process."""
    if "quick" in check:
        from genes.checks.matchers import load

        if outcome := load(check["matcher"]).decide_quickly(check, action):
            return outcome
    text = text_of(action)
    if text is None:
        return [], 0
    if isinstance(action, Write) and "reads_no_text" in check:
        return None
    return unreadable(text) or None
