"""The promotion gate and the selector, as pure functions."""

import hashlib
import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from statistics import fmean
from typing import Any

from learning.errors import InvalidInput
from learning.pipeline.content.prompts import dropped_variables
from learning.pipeline.content.templating import placeholders
from learning.pipeline.vocabulary import Status

Z_95 = 1.96
# Means of floats can miss a threshold that they meet exactly.
TOLERANCE = 1e-9


@dataclass(frozen=True)
class Policy:
    """What a candidate must reach. Each limit is checked on its own."""

    min_score: float = 0
    min_pass_rate: float = 0
    min_improvement: float = 0
    max_regressions: int = 0
    require_clear_gain: bool = False
    allow_dropped_variables: bool = False
    allow_copied_text: bool = False

    def __post_init__(self) -> None:
        limits = (self.min_score, self.min_pass_rate, self.min_improvement, self.max_regressions)
        if not all(map(math.isfinite, limits)) or self.max_regressions < 0:
            raise InvalidInput("A policy's limits are finite, and max_regressions is 0 or more.")

    def looser_than(self, other: "Policy") -> list[str]:
        """The names of the limits that let through what `other` would stop."""
        return [
            name
            for name in (limit.name for limit in fields(self))
            if self._strictness(name) < other._strictness(name)
        ]

    def _strictness(self, name: str) -> float:
        return float(getattr(self, name)) * (-1 if name.startswith(("max_", "allow_")) else 1)


@dataclass(frozen=True)
class Version:
    """An artifact's content. What an optimizer leaves empty is filled in by the runner."""

    content: Any
    version: str = ""
    target: str = ""
    parent: str = ""


@dataclass(frozen=True)
class CaseResult:
    """`score` defaults to 1 for a pass and 0 otherwise. A case with an error never passes."""

    case: str
    passed: bool
    score: float | None = None
    output: str = ""
    error: str = ""
    # Set by the gate on the cases that it has repeated.
    trials: int = field(default=1, kw_only=True)
    passes: int = field(default=0, kw_only=True)
    flaky: bool = field(default=False, kw_only=True)

    @classmethod
    def missing(cls, case: str) -> "CaseResult":
        return cls(case, passed=False, error="There is no result for this case.")

    def __post_init__(self) -> None:
        if self.score is not None and not math.isfinite(self.score):
            raise InvalidInput(f"The score of case {self.case} is not a finite number.")

    @property
    def succeeded(self) -> bool:
        return bool(self.passed) and not self.error

    @property
    def pass_rate(self) -> float:
        """A flaky case's first trial was picked for differing, so it does not count."""
        if self.flaky:
            return (self.passes - self.succeeded) / (self.trials - 1)
        return self.succeeded

    @property
    def did_not_run(self) -> bool:
        return bool(self.error) and not self.output

    @property
    def points(self) -> float:
        if self.error and not self.flaky:
            return 0
        return float(self.passed) if self.score is None else self.score


@dataclass(frozen=True)
class Comparison:
    """`pairs` holds each case's result on the baseline and on the candidate."""

    pairs: Sequence[tuple[CaseResult, CaseResult]] = field(repr=False)
    score: float
    pass_rate: float
    baseline_score: float
    improvement: float
    interval: tuple[float, float]
    regressed: Sequence[str]
    flaky: Sequence[str] = ()


@dataclass
class Assessment:
    """A candidate, and what has become of it."""

    version: Version
    status: Status = Status.PROPOSED
    reason: str = ""
    comparison: Comparison | None = None


def compare(baseline: Sequence[CaseResult], candidate: Sequence[CaseResult]) -> Comparison:
    before, after = by_case(baseline), by_case(candidate)
    pairs = [
        (before.get(case) or CaseResult.missing(case), after.get(case) or CaseResult.missing(case))
        for case in before | after
    ]
    if not pairs:
        return Comparison([], 0, 0, 0, 0, (0, 0), [])
    gains = [new.points - old.points for old, new in pairs]
    return Comparison(
        pairs=pairs,
        score=fmean(new.points for _, new in pairs),
        pass_rate=fmean(new.pass_rate for _, new in pairs),
        baseline_score=fmean(old.points for old, _ in pairs),
        improvement=fmean(gains),
        interval=improvement_interval(gains),
        regressed=[
            new.case for old, new in pairs if old.succeeded > new.succeeded and not new.flaky
        ],
        flaky=[new.case for _, new in pairs if new.flaky],
    )


def by_case(results: Sequence[CaseResult]) -> dict[str, CaseResult]:
    found = {result.case: result for result in results}
    if len(found) < len(results):
        raise InvalidInput("The evaluator returned two results for one case.")
    return found


def improvement_interval(gains: Sequence[float]) -> tuple[float, float]:
    """A 95% interval for the mean gain per case.

    One imagined win and one imagined loss are added (Bonett and Price's adjustment for paired
    proportions), because a handful of cases that all agree would otherwise look certain.
    """
    reach = max(1, *map(abs, gains))
    padded = [*gains, reach, -reach]
    centre = fmean(padded)
    margin = Z_95 * math.sqrt(fmean((gain - centre) ** 2 for gain in padded) / len(padded))
    return max(centre - margin, -reach), min(centre + margin, reach)


def digest_of(content: Any) -> str:
    """Equal for contents that differ only in the order of keys."""
    return hashlib.sha256(json.dumps(content, sort_keys=True, allow_nan=False).encode()).hexdigest()


def variable_objection(policy: Policy, baseline: Any, content: Any) -> str:
    dropped = dropped_variables(baseline, content)
    if dropped and not policy.allow_dropped_variables:
        return f"It drops {placeholders(dropped)}, which the active version uses."
    return ""


def content_objection(policy: Policy, baseline: Version | None, version: Version) -> str:
    """What can be held against a candidate before any case is run."""
    if baseline is None:
        return ""
    if digest_of(baseline.content) == digest_of(version.content):
        return "No change: it is the same as the active version."
    return variable_objection(policy, baseline.content, version.content)


def objections(policy: Policy, found: Comparison) -> list[str]:
    """Every limit that the results miss. Empty means accepted."""
    if not found.pairs:
        return ["The suite is empty, and an empty suite passes nothing."]
    regressions, (low, high) = len(found.regressed), found.interval
    checks = {
        f"Regressed cases: {regressions:,}; the policy allows {policy.max_regressions:,}.": (
            regressions <= policy.max_regressions
        ),
        "It passes no case.": found.pass_rate > 0,
        f"Its score of {found.score:.3f} is below {policy.min_score:g}.": (
            found.score + TOLERANCE >= policy.min_score
        ),
        f"Its pass rate of {found.pass_rate:.3f} is below {policy.min_pass_rate:g}.": (
            found.pass_rate + TOLERANCE >= policy.min_pass_rate
        ),
        f"Its improvement of {found.improvement:+.3f} is below {policy.min_improvement:g}.": (
            found.improvement + TOLERANCE >= policy.min_improvement
        ),
        f"Its gain may be noise: the 95% interval is {low:+.3f} to {high:+.3f}.": (
            low > 0 or not policy.require_clear_gain
        ),
    }
    return [objection for objection, met in checks.items() if not met]


Selector = Callable[[Sequence[Assessment]], Assessment]


def select_best(accepted: Sequence[Assessment]) -> Assessment:
    """By score, pass rate, improvement, then fewest regressions; the earliest wins a tie."""

    def rank(assessment: Assessment) -> list[float]:
        found = assessment.comparison
        assert found
        return [found.score, found.pass_rate, found.improvement, -len(found.regressed)]

    return max(accepted, key=rank)
