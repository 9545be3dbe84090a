"""Evaluating candidates against a baseline."""

from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial

from learning.errors import GeneTreeError
from learning.pipeline.context import Context
from learning.pipeline.gate.leaks import copy_objection
from learning.pipeline.gate.repeats import DEFAULT_REPEATS, Results, repeat_differences
from learning.pipeline.promotion import (
    Assessment,
    CaseResult,
    Comparison,
    Policy,
    Version,
    by_case,
    compare,
    content_objection,
    objections,
)
from learning.pipeline.vocabulary import Status

Evaluator = Callable[[Version, Context], Iterable[CaseResult]]


def cause_of(error: Exception) -> str:
    return str(error) if isinstance(error, GeneTreeError) else f"{type(error).__name__}: {error}"


def require_some_ran(results: Sequence[CaseResult]) -> None:
    """When every case gives an error, the scores say nothing about what was evaluated."""
    if results and all(result.did_not_run for result in results):
        raise GeneTreeError(f"No case could be run. {results[0].error}")


@dataclass
class Gate:
    """Its candidates share the baseline's results. `experiences` gives each one's id and text."""

    evaluator: Evaluator
    baseline: Version | None
    policy: Policy
    context: Context
    experiences: Callable[[], Iterable[tuple[str, str]]] = tuple
    max_repeats: int = DEFAULT_REPEATS
    _baseline_results: Results | None = field(default=None, init=False)

    def assess(self, version: Version) -> Assessment:
        objection = content_objection(self.policy, self.baseline, version) or self._copied(version)
        if objection:
            return Assessment(version, Status.REJECTED, objection)
        try:
            found = self._compare(version)
        except Exception as error:
            return Assessment(version, Status.EVALUATION_FAILED, cause_of(error))
        reason = " ".join(objections(self.policy, found))
        return Assessment(version, Status.REJECTED if reason else Status.ACCEPTED, reason, found)

    def _copied(self, version: Version) -> str:
        if self.policy.allow_copied_text:
            return ""
        before = self.baseline.content if self.baseline else None
        return copy_objection(before, version.content, self.experiences())

    def _compare(self, version: Version) -> Comparison:
        if self._baseline_results is None:
            first = self._evaluate_baseline()
            # A passing fault on the baseline would hide regressions, and look like a gain.
            if failed := {case for case, result in first.items() if result.did_not_run}:
                first |= self._evaluate_baseline(failed)
            self._baseline_results = first
        before, after = self._baseline_results, self._evaluate(version)
        require_some_ran([*after.values(), *before.values()])
        before, after = repeat_differences(
            before,
            after,
            self._evaluate_baseline,
            partial(self._evaluate, version),
            self.max_repeats,
        )
        return compare(list(before.values()), list(after.values()))

    def _evaluate_baseline(self, cases: set[str] | None = None) -> Results:
        try:
            return self._evaluate(self.baseline, cases) if self.baseline else {}
        except Exception as error:
            cause = f"The active version could not be evaluated. {cause_of(error)}"
            raise GeneTreeError(cause) from error

    def _evaluate(self, version: Version, cases: set[str] | None = None) -> Results:
        context = self.context
        context.begin(f"{'Repeating cases on' if cases else 'Evaluating'} {version.version}")
        context.cases = cases
        try:
            results = context.call(lambda: list(self.evaluator(deepcopy(version), context)))
        finally:
            context.cases = None
        return by_case([result for result in results if not cases or result.case in cases])
