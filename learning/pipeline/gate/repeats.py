"""Telling noise from regression, by repeating the cases on which two versions differ."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from learning.pipeline.promotion import CaseResult

DEFAULT_REPEATS = 1000
# A lost case has regressed if the baseline wins all of the first 6 trials, or leads by 7 in 10.
# A case that both versions pass by the toss of a coin does so about once in 900 times.
CLEAN_TRIALS, MAX_TRIALS, LEAD = 6, 10, 7
# A gain blocks nothing, so fewer trials do.
GAIN_TRIALS = 3

Results = dict[str, CaseResult]
Rerun = Callable[[set[str]], Mapping[str, CaseResult]]


@dataclass
class _Trials:
    before: list[CaseResult] = field(default_factory=list)
    after: list[CaseResult] = field(default_factory=list)

    @property
    def is_loss(self) -> bool:
        return self.before[0].succeeded

    @property
    def lead(self) -> int:
        """How many more trials the version that passed first has passed."""
        lead = sum(r.succeeded for r in self.before) - sum(r.succeeded for r in self.after)
        return lead if self.is_loss else -lead

    def is_real(self) -> bool | None:
        """None while more trials could change the answer."""
        done, lead = len(self.before), self.lead
        if not self.is_loss:
            return False if lead < done else (done >= GAIN_TRIALS or None)
        if lead == done >= CLEAN_TRIALS or lead - (MAX_TRIALS - done) >= LEAD:
            return True
        return None if lead + MAX_TRIALS - done >= LEAD else False

    def is_flaky(self) -> bool:
        """Where the budget ended first, a difference in half of the trials stands."""
        verdict = self.is_real()
        return 2 * self.lead < len(self.before) if verdict is None else not verdict


def _summed(trials: Sequence[CaseResult], is_flaky: bool) -> CaseResult:
    first = replace(trials[0], trials=len(trials), passes=sum(r.succeeded for r in trials))
    if not is_flaky:
        return first
    # The first trial was picked for differing, so only the later ones are a fair sample.
    return replace(first, flaky=True, score=fmean(result.points for result in trials[1:]))


def repeat_differences(
    before: Results, after: Results, baseline: Rerun, candidate: Rerun, budget: int
) -> tuple[Results, Results]:
    """Both versions' results, with flaky cases marked. `budget` counts single runs of a case."""
    differing = {
        case: _Trials([old], [after[case]])
        for case, old in before.items()
        if case in after and old.succeeded != after[case].succeeded
    }
    for losses in True, False:
        group = [case for case, trials in differing.items() if trials.is_loss == losses]
        while cases := [c for c in group if differing[c].is_real() is None][: budget // 2]:
            budget -= 2 * len(cases)
            olds, news = baseline(set(cases)), candidate(set(cases))
            for case in cases:
                differing[case].before.append(olds.get(case) or CaseResult.missing(case))
                differing[case].after.append(news.get(case) or CaseResult.missing(case))
    before, after = dict(before), dict(after)
    for case, trials in differing.items():
        before[case] = _summed(trials.before, trials.is_flaky())
        after[case] = _summed(trials.after, trials.is_flaky())
    return before, after
