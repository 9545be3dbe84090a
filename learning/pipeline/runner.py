"""The loop from optimizer to activation, with plain functions at each step and no Django."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any, Literal, Protocol, TypeVar

from learning.errors import InvalidInput
from learning.pipeline.context import Context, FailureMode, Observer, Observers, Stopped
from learning.pipeline.gate.assessment import Evaluator, Gate, cause_of
from learning.pipeline.gate.leaks import text_of
from learning.pipeline.gate.repeats import DEFAULT_REPEATS
from learning.pipeline.promotion import (
    Assessment,
    Policy,
    Selector,
    Version,
    digest_of,
    select_best,
)
from learning.pipeline.vocabulary import FeedbackKind, RunState, Status, lower_is_better

T = TypeVar("T")
# An optimizer may be a generator that never ends, so its surplus is counted only this far.
MAX_COUNTED_SURPLUS = 100
NOTHING_PROPOSED = "The optimizer found nothing better than the active version."
NO_ACTIVATION_RESULT = "The activator returned no ActivationResult: check what it left live."


@dataclass(frozen=True)
class ExperienceRecord:
    target: str
    input: str
    output: str = ""
    expected: str = ""
    kind: str = "outcome"
    id: str = ""
    feedback: Mapping[str, Any] = field(default_factory=dict)
    trajectory: Sequence[Any] = ()
    source: str = ""
    source_run: str = ""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    time: datetime | None = None
    version: str = ""

    def all_text(self) -> str:
        texts = {"input": self.input, "output": self.output, "expected": self.expected}
        rest = {"feedback": dict(self.feedback), "metadata": dict(self.metadata)}
        return text_of(texts | rest | {"trajectory": list(self.trajectory)})

    def was_bad(self, reward: float) -> bool:
        return self.kind == FeedbackKind.NEGATIVE or reward < 0

    def right_answer(self, reward: float) -> str:
        """What was expected, or else an output that was only praised, or else nothing."""
        was_good = (self.kind == FeedbackKind.POSITIVE or reward > 0) and not self.was_bad(reward)
        return self.expected.strip() or (self.output.strip() if was_good else "")


@dataclass(frozen=True)
class RewardRecord:
    target: str
    value: float
    weight: float = 1
    experience: str = ""
    id: str = ""
    components: Mapping[str, float] = field(default_factory=dict)
    objective: str = ""
    source: str = ""
    provenance: Mapping[str, Any] = field(default_factory=dict)
    time: datetime | None = None
    version: str = ""


@dataclass(frozen=True)
class Request:
    """All that an optimizer is told. Experiences and rewards come newest first."""

    target: str
    baseline: Version | None = None
    experiences: Sequence[ExperienceRecord] = ()
    rewards: Sequence[RewardRecord] = ()
    max_candidates: int = 3
    metadata: Mapping[str, Any] = field(default_factory=dict)
    directions: Mapping[str, str] = field(default_factory=dict)

    def rewarded_experiences(self) -> list[tuple[ExperienceRecord, float]]:
        """Each experience, with the weighted sum of its rewards. A latency or cost is no praise."""
        sums: dict[str, float] = defaultdict(float)
        for reward in self.rewards:
            is_cost = lower_is_better(reward.objective, reward.value, self.directions)
            if reward.experience and not is_cost:
                sums[reward.experience] += reward.value * reward.weight
        return [(row, sums[row.id]) for row in self.experiences]


@dataclass(frozen=True)
class ActivationResult:
    active: str = ""
    previous: str = ""
    rollback_token: str = ""
    error: str = ""


Optimizer = Callable[[Request, Context], Iterable[Any]]
Activator = Callable[[Version, Context], ActivationResult]
Approver = Callable[[Assessment, Context], bool | None]


def propose(optimizer: Optimizer, request: Request, context: Context) -> tuple[list[Version], int]:
    """The optimizer's candidates within its budget, and how many more it offered."""
    scoped = replace(
        request,
        baseline=deepcopy(request.baseline),
        experiences=[row for row in request.experiences if row.target == request.target],
        rewards=[row for row in request.rewards if row.target == request.target],
    )

    def collect() -> tuple[list[Version], int]:
        returned = optimizer(scoped, context)
        if isinstance(returned, str | Mapping | Version):
            raise InvalidInput("An optimizer returns a list of candidates, or yields them.")
        offers = iter(returned)
        within = islice(offers, request.max_candidates)
        kept = [completed(offer, request.target, request.baseline) for offer in within]
        return kept, sum(1 for _ in islice(offers, MAX_COUNTED_SURPLUS))

    context.begin("Optimizing")
    return context.call(collect)


def completed(offer: Any, target: str, baseline: Version | None) -> Version:
    version = offer if isinstance(offer, Version) else Version(offer)
    if version.target not in ("", target):
        raise InvalidInput(f"The optimizer proposed a version of {version.target} instead.")
    return Version(
        content=deepcopy(version.content),
        version=version.version or f"auto-{digest_of(version.content)[:10]}",
        target=target,
        parent=version.parent or (baseline.version if baseline else ""),
    )


def _conclusion(candidates: Sequence[Assessment]) -> tuple[RunState, str]:
    if not candidates:
        return RunState.FINISHED, NOTHING_PROPOSED
    if all(each.status == Status.EVALUATION_FAILED for each in candidates):
        return RunState.FAILED, candidates[0].reason
    return RunState.FINISHED, "Every candidate was evaluated."


@dataclass
class Report:
    state: RunState = RunState.RUNNING
    stop_reason: str = ""
    candidates: list[Assessment] = field(default_factory=list)
    activation: ActivationResult | None = None
    surplus: int = 0
    detached: int = 0
    observer_failures: int = 0
    cost: float = 0

    @property
    def counts(self) -> Counter[Status]:
        return Counter(candidate.status for candidate in self.candidates)


class RunSteps(Protocol):
    """What differs between a run on the server and a `Runner`'s: where each step is kept."""

    report: Report

    def propose(self) -> Gate:
        """Fills the report's candidates, and returns the gate that is to judge them."""

    def save(self, candidate: Assessment) -> None: ...

    def finish(self, winner: Assessment | None, state: RunState, reason: str) -> None:
        """Takes the winner as far as the mode allows, and ends the run."""


def run_promotion(
    steps: RunSteps, context: Context, tell: Callable[..., None], selector: Selector = select_best
) -> None:
    """The promotion loop. It skips candidates that were judged before, so it can be resumed."""
    tell("run_started")
    try:
        _promote_best(steps, context, selector)
    except Stopped as stop:
        steps.finish(None, stop.state, str(stop))
    except _StepFailed as failure:
        steps.finish(None, RunState.FAILED, str(failure))
    for candidate in steps.report.candidates:
        tell("candidate_judged", version=candidate.version.version, status=candidate.status)
    tell("run_ended", state=steps.report.state)


class _StepFailed(Exception):
    pass


def _or_fail(step: Callable[[], T]) -> T:
    try:
        return step()
    except Exception as error:
        raise _StepFailed(cause_of(error)) from error


def _promote_best(steps: RunSteps, context: Context, selector: Selector) -> None:
    gate, candidates = _or_fail(steps.propose), steps.report.candidates
    for place, candidate in enumerate(candidates):
        if candidate.status == Status.PROPOSED:
            candidates[place] = gate.assess(candidate.version)
            steps.save(candidates[place])
    context.check()
    winner = None
    if accepted := [each for each in candidates if each.status == Status.ACCEPTED]:
        winner = _or_fail(lambda: context.call(lambda: selector(list(accepted))))
        if not any(winner is each for each in accepted):
            raise _StepFailed("A selector returns one of the accepted candidates.")
    steps.finish(winner, *_conclusion(candidates))


@dataclass
class Runner:
    """The approver answers True, False, or None for "not yet"."""

    optimizer: Optimizer
    evaluator: Evaluator
    activator: Activator | None = None
    approver: Approver | None = None
    policy: Policy = field(default_factory=Policy)
    activation_mode: Literal["stage_only", "require_approval", "trusted_automatic"] = "stage_only"
    selector: Selector = select_best
    observers: Sequence[Observer] = ()
    telemetry_failure_mode: FailureMode = "isolate"
    max_repeats: int = DEFAULT_REPEATS

    def run(self, request: Request, context: Context | None = None) -> Report:
        self._require_able_to_activate()
        context = context or Context()
        steps = _InMemoryRun(self, request, context)
        observers = Observers(self.observers, self.telemetry_failure_mode)
        run_promotion(steps, context, partial(observers.tell, request.target), self.selector)
        steps.report.detached, steps.report.cost = context.detached, context.cost
        steps.report.observer_failures = observers.failures
        return steps.report

    def _require_able_to_activate(self) -> None:
        needs = {
            "stage_only": [],
            "require_approval": ["activator", "approver"],
            "trusted_automatic": ["activator"],
        }
        if self.activation_mode not in needs:
            raise InvalidInput(f"activation_mode is one of {', '.join(needs)}.")
        for part in needs[self.activation_mode]:
            if getattr(self, part) is None:
                raise InvalidInput(f"A run under {self.activation_mode} needs an {part}.")


@dataclass
class _InMemoryRun:
    runner: Runner
    request: Request
    context: Context
    report: Report = field(default_factory=Report)

    def propose(self) -> Gate:
        versions, self.report.surplus = propose(self.runner.optimizer, self.request, self.context)
        self.report.candidates = [Assessment(version) for version in versions]
        runner, rows = self.runner, self.request.experiences
        return Gate(
            runner.evaluator,
            self.request.baseline,
            runner.policy,
            self.context,
            lambda: ((row.id, row.all_text()) for row in rows),
            runner.max_repeats,
        )

    def save(self, candidate: Assessment) -> None:
        """The report holds it already."""

    def finish(self, winner: Assessment | None, state: RunState, reason: str) -> None:
        if winner and self.runner.activation_mode != "stage_only":
            for other in self.report.candidates:
                if other.status == Status.ACCEPTED and other is not winner:
                    other.status = Status.NOT_SELECTED
            self.report.activation = self._activate(winner, self.context)
        self.report.state, self.report.stop_reason = state, reason
        if state in (RunState.CANCELLED, RunState.TIMED_OUT):
            for candidate in self.report.candidates:
                if candidate.status in (Status.PROPOSED, Status.APPROVAL_REQUIRED):
                    candidate.status = Status(state)

    def _activate(self, winner: Assessment, context: Context) -> ActivationResult | None:
        activator, approver = self.runner.activator, self.runner.approver
        assert activator is not None
        if self.runner.activation_mode == "require_approval":
            assert approver is not None
            winner.status = Status.APPROVAL_REQUIRED
            answer = _or_fail(lambda: context.call(lambda: approver(winner, context)))
            if answer is not True:
                winner.status = Status.APPROVAL_DENIED if answer is False else winner.status
                return None
        try:
            result: object = context.call(lambda: activator(winner.version, context))
        except Stopped as stop:
            winner.status = Status(stop.state)
            winner.reason = "It stopped during activation: check what the activator left live."
            raise
        except Exception as error:
            result = ActivationResult(error=cause_of(error))
        if not isinstance(result, ActivationResult):
            result = ActivationResult(error=NO_ACTIVATION_RESULT)
        winner.status = Status.ACTIVATION_FAILED if result.error else Status.ACTIVATED
        winner.reason = result.error
        return result
