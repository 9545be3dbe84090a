"""Runs compiled checks on one action.

This runs on every tool call of every agent. Until some guard's trigger and literals are both
present it imports nothing but its small neighbours, so keep `re`, `typing` and `json` out of them.
"""

from __future__ import annotations

import marshal
import time

from genes.checks.actions import Action, ChangeSet, Record, Write, text_of
from genes.checks.document import ACTION_SECONDS, Check, Outcome, Unchecked, unreadable
from genes.checks.haystack import vocabulary_of_all
from genes.checks.prefilter import haystack_of
from genes.checks.trigger import selects

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from genes.checks.compiled import CompiledChecks

    Runner = Callable[[list[Check], Action], list[Outcome]]

STRENGTHS = ("deny", "ask", "warn")


class Hit(Record):
    def __init__(
        self,
        gene: int,
        path: str,
        line: int,
        excerpt: str,
        detail: str = "",
        strength: str = "deny",
    ) -> None:
        self.gene = gene
        self.path = path
        self.line = line
        self.excerpt = excerpt
        self.detail = detail
        self.strength = strength


class Verdict(Record):
    """`old` counts the problems that were there before."""

    def __init__(self) -> None:
        self.hits: list[Hit] = []
        self.old: dict[int, int] = {}
        self.ran: set[int] = set()
        self.unchecked: dict[int, str] = {}

    def add(self, other: Verdict) -> None:
        self.hits += other.hits
        self.ran |= other.ran
        self.unchecked |= other.unchecked
        self.old |= {gene: self.old.get(gene, 0) + count for gene, count in other.old.items()}


def concerns(compiled: CompiledChecks, action_type: str) -> bool:
    """Whether any guard reads this type of action; for "history", whether any needs one."""
    return bool(compiled.get(action_type))


def run_checks(compiled: CompiledChecks, action: Action) -> Verdict:
    verdict = Verdict()
    settle(candidates(compiled, action, verdict), action, verdict)
    if isinstance(action, ChangeSet) and not action.files_checked:
        deadline = time.monotonic() + ACTION_SECONDS
        for write in action.writes:
            if time.monotonic() < deadline:
                verdict.add(run_checks(compiled, write))
            else:
                genes = [gene for gene, _ in candidates(compiled, write, verdict)]
                verdict.unchecked |= dict.fromkeys(genes, "the change has too many large files")
        verdict.ran.difference_update(verdict.unchecked)
    return verdict


def candidates(
    compiled: CompiledChecks,
    action: Action,
    verdict: Verdict,
    vocabulary_of: Callable[[bytes], bytes] = vocabulary_of_all,
) -> list[tuple[int, Check]]:
    """Notes whose trigger matched, and decodes the checks that could hit."""
    verdict.unchecked.update(compiled["broken"])
    is_later = isinstance(action, ChangeSet) and action.moment != "turn_end"
    bundles = compiled.get(vars(action)["moment"] if is_later else action.type, [])
    if isinstance(action, Write):
        bundles = bundles + compiled.get("committed_write", []) if action.committed else bundles
        bundles = [bundle for bundle in bundles if selects(bundle[0], action.path)]
    if not bundles:
        return []
    haystack = haystack_of(action, compiled["protected"], vocabulary_of)
    vocabulary = haystack.vocabulary if haystack else None
    ways = set()
    for _, genes, index in bundles:
        verdict.ran.update(genes)
        ways.update([way for key, way in index if not vocabulary or key in vocabulary])
    numbers = set()
    for way, its_checks in map(marshal.loads, ways):
        if not haystack or haystack.meets([way]):
            numbers.update(its_checks)
    return [marshal.loads(compiled["checks"][number]) for number in sorted(numbers)]


def settle(
    checks: list[tuple[int, Check]], action: Action, verdict: Verdict, run: Runner | None = None
) -> Verdict:
    isolated = []
    for gene, check in checks:
        outcome = _decide_here(check, action)
        if outcome is None:
            isolated.append((gene, check))
        else:
            _record(gene, check, outcome, action, verdict)
    if isolated:
        from genes.checks.isolation import run_isolated

        outcomes = (run or run_isolated)([check for _, check in isolated], action)
        for (gene, check), outcome in zip(isolated, outcomes, strict=True):
            _record(gene, check, outcome, action, verdict)
    verdict.ran.difference_update(verdict.unchecked)
    weakest_first = sorted(verdict.hits, key=lambda hit: -STRENGTHS.index(hit.strength))
    hits = {(hit.line, hit.gene, hit.path, hit.excerpt, hit.detail): hit for hit in weakest_first}
    verdict.hits = [hits[key] for key in sorted(hits)]
    return verdict


def _decide_here(check: Check, action: Action) -> Outcome | None:
    """Settles what needs no pattern matching. None leaves the check to a separate process."""
    if "quick" in check and "per_program" not in check:
        from genes.checks.matchers import load

        if outcome := load(check["matcher"]).decide_quickly(check, action):
            return outcome
    text = text_of(action)
    if text is None and "reads_deletions" not in check:
        return [], 0
    if isinstance(action, Write) and "reads_no_text" in check:
        return None
    return unreadable(text) or None


def _record(gene: int, check: Check, outcome: Outcome, action: Action, verdict: Verdict) -> None:
    if not isinstance(outcome, str) and outcome[0]:
        outcome = _if_on_branch(check, outcome, action)
    if isinstance(outcome, str):
        verdict.unchecked[gene] = outcome
        return
    reports, old = outcome
    for report in reports:
        hit = Hit(gene, *report, check.get("strength", "deny"))
        if "exempt" not in check or not _is_exempt(hit, check["exempt"], action):
            verdict.hits.append(hit)
    if old:
        verdict.old[gene] = verdict.old.get(gene, 0) + old


def _if_on_branch(check: Check, outcome: Outcome, action: Action) -> Outcome:
    """A command line can switch branches, so its programs were each judged on their own."""
    if "branch" not in check or "per_program" in check:
        return outcome
    from genes.checks.branches import is_on

    try:
        return outcome if is_on(check["branch"], action.context) else ([], 0)
    except Unchecked as reason:
        return str(reason)


def _is_exempt(hit: Hit, exemptions: list[dict[str, str]], action: Action) -> bool:
    from genes.checks.exemptions import covers

    paths = {hit.path, action.moved_from or hit.path} if isinstance(action, Write) else {hit.path}
    return any(covers(exemption, paths, hit.excerpt) for exemption in exemptions)
