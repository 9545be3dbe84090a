"""The job that carries out a run. Each step is stored, so after a crash it takes up the next."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from importlib.metadata import entry_points
from itertools import islice

from django.db.models import F
from django.utils import timezone

from learning.accounts.access import SYSTEM, Actor, step_lock
from learning.errors import Conflict, NotFound
from learning.jobs import RetryLater, job
from learning.models import Mode, strictest
from learning.pipeline.context import Event, Observer, Observers, Stopped
from learning.pipeline.evaluation.cases import evaluate_suite, require_evaluable, uses_router
from learning.pipeline.evaluation.run_context import RunContext
from learning.pipeline.evidence.queries import cases_of, every_row, experiences_of, rewards_of
from learning.pipeline.evidence.schemas import sanitized
from learning.pipeline.evidence.serializers import experience_fields, reward_fields
from learning.pipeline.gate.assessment import Gate
from learning.pipeline.limits import MAX_EVIDENCE_CHARACTERS, MAX_EVIDENCE_ROWS, MAX_KEPT_OUTPUT
from learning.pipeline.models import Candidate, Case, Result, Run, Target
from learning.pipeline.promotion import Assessment, CaseResult, Comparison, Policy, Version
from learning.pipeline.releases.activation import promote, set_status
from learning.pipeline.releases.registry import active_artifact, as_version
from learning.pipeline.runner import (
    ExperienceRecord,
    Report,
    Request,
    RewardRecord,
    propose,
    run_promotion,
)
from learning.pipeline.runs.actions import add_proposals, end_run, get_run, load_optimizer
from learning.pipeline.targets import locked_target, policy_of, suite_batches
from learning.pipeline.vocabulary import RunState, Status

logger = logging.getLogger(__name__)
OBSERVER_GROUP = "genetree.observers"
RESULTS_PER_STEP = 500


@contextmanager
def _still_running(run: Run) -> Iterator[Run]:
    """The lock and the run afresh. After a cancel nothing more is applied."""
    with locked_target(run.target) as target:
        fresh = get_run(target, run.pk)
        if not fresh.is_live:
            raise Stopped(RunState.CANCELLED)
        yield fresh


def _abandon(run_id: int) -> None:
    if run := Run.objects.filter(pk=run_id, project__deleting=False).first():
        reason = "Its worker died or failed each time; see the server's log."
        with locked_target(run.target) as target:
            end_run(SYSTEM, get_run(target, run_id), RunState.FAILED, reason)


def _log(event: Event) -> None:
    logger.info("%s of %s: %s", event.name, event.target, dict(event.details))


def _observers() -> Iterator[Observer]:
    yield _log
    for plug_in in entry_points(group=OBSERVER_GROUP):
        yield lambda event, plug_in=plug_in: plug_in.load()(event)  # type: ignore[misc]


@job("execute_run", queue="long", one_per_project=True, on_failure=_abandon)
def execute_run(run_id: int) -> None:
    try:
        run = _begin(Run.objects.get(pk=run_id))
    except (Run.DoesNotExist, NotFound, Stopped):
        return
    context, observers = RunContext(run), Observers(_observers())
    tell = partial(observers.tell, run.target.name, project=run.project.slug, run=run_id)
    with suppress(NotFound):
        run_promotion(_StoredRun(run, context), context, tell)
    Run.objects.filter(pk=run_id).update(
        detached=F("detached") + context.detached,
        observer_failures=F("observer_failures") + observers.failures,
    )


def _begin(run: Run) -> Run:
    with _still_running(run) as run:
        if run.state == RunState.QUEUED:
            run.state, run.started_at = RunState.RUNNING, timezone.now()
            run.baseline, run.suite = active_artifact(run.target), suite_batches(run.target)
            run.policy = asdict(policy_of(run.target))
            run.evaluation_url = run.target.evaluation_url
            run.suite_revision = run.target.suite_revision
            run.save()
        return run


@dataclass
class _StoredRun:
    run: Run
    context: RunContext
    report: Report = field(default_factory=Report)

    def propose(self) -> Gate:
        run, target, context = self.run, self.run.target, self.context
        cases = list(cases_of(target, run.suite).order_by("pk"))
        baseline = as_version(run.baseline, target) if run.baseline else None
        require_evaluable(target)
        if not run.has_proposed:
            _optimize(run, baseline, cases, context)
        self._load()
        checked = [case for case in cases if case.is_checked]
        versions = [candidate.version for candidate in self.report.candidates]
        # The active version itself was submitted for evaluation, to be scored alone.
        is_alone = not run.optimizer and versions == [baseline]
        is_alone &= run.activation_mode == Mode.STAGE_ONLY
        # A first version by hand is what runs today: experiences quote it, not the reverse.
        is_first = not run.optimizer and (is_alone or baseline is None)
        return Gate(
            lambda version, _: evaluate_suite(target, checked, version, context),
            None if is_alone else baseline,
            Policy(**run.policy),
            context,
            tuple if is_first else partial(_texts_of_experiences, run.target),
            # A routing profile gives the same answer each time.
            0 if uses_router(target) else run.max_repeats,
        )

    def _load(self) -> None:
        rows = self.run.candidate_set.select_related("artifact").order_by("pk")
        self.report.candidates = [_assessment(row, self.run) for row in rows]

    def save(self, candidate: Assessment) -> None:
        row = self.run.candidate_set.get(artifact__version=candidate.version.version)
        _store(self.run, row, candidate)

    def finish(self, winner: Assessment | None, state: RunState, reason: str) -> None:
        with locked_target(self.run.target) as target:
            run = get_run(target, self.run.pk)
            may_promote = strictest(target.mode, run.activation_mode) != Mode.STAGE_ONLY
            if winner and run.is_live and may_promote:
                _promote_winner(run, winner.version.version)
            end_run(SYSTEM, run, state, sanitized(reason[:MAX_KEPT_OUTPUT]))
        self.report.state = RunState(run.state)
        self._load()


def _texts_of_experiences(target: Target) -> Iterator[tuple[str, str]]:
    for row in islice(every_row(experiences_of(target)), MAX_EVIDENCE_ROWS):
        yield row.key, ExperienceRecord(target.name, **experience_fields(row)).all_text()


def _assessment(row: Candidate, run: Run) -> Assessment:
    regressed = row.result_set.filter(change=Result.Change.REGRESSED)
    scores = (row.score or 0, row.pass_rate, row.baseline_score, row.improvement)
    interval = (row.improvement_low, row.improvement_high)
    found = Comparison([], *scores, interval, list(regressed.values_list("case__key", flat=True)))
    return Assessment(as_version(row.artifact, run.target), Status(row.status), row.reason, found)


def _optimize(run: Run, baseline: Version | None, cases: list[Case], context: RunContext) -> None:
    experiences, rewards = _evidence(run, {case.input_digest for case in cases})
    request = Request(
        run.target.name,
        baseline,
        experiences,
        rewards,
        run.max_candidates,
        run.options,
        run.target.directions,
    )
    versions, surplus = propose(load_optimizer(run.optimizer), request, context)
    with _still_running(run) as fresh:
        if not fresh.has_proposed:
            add_proposals(Actor(run.person, SYSTEM.via), fresh, versions, surplus)
    run.has_proposed = True


def _evidence(run: Run, held_out: set[str]) -> tuple[list[ExperienceRecord], list[RewardRecord]]:
    """The target's newest rows, without any that share an input with a case."""
    name, room = run.target.name, MAX_EVIDENCE_CHARACTERS
    experiences, rewards = [], []
    for row in islice(every_row(experiences_of(run.target)), MAX_EVIDENCE_ROWS):
        if row.input_digest not in held_out and room > 0:
            experiences.append(ExperienceRecord(name, **experience_fields(row)))
            room -= len(repr(experiences[-1]))
    shown, room = {"", *(record.id for record in experiences)}, MAX_EVIDENCE_CHARACTERS
    for reward in islice(every_row(rewards_of(run.target)), MAX_EVIDENCE_ROWS):
        record = RewardRecord(name, **reward_fields(reward))
        if record.experience in shown and room > 0:
            rewards.append(record)
            room -= len(repr(record))
    return experiences, rewards


def _store(run: Run, candidate: Candidate, assessment: Assessment) -> None:
    if found := assessment.comparison:
        _store_results(candidate, found)
        candidate.cases, candidate.regressions = len(found.pairs), len(found.regressed)
        candidate.flaky = len(found.flaky)
        candidate.score, candidate.pass_rate = found.score, found.pass_rate
        candidate.baseline_score, candidate.improvement = found.baseline_score, found.improvement
        candidate.improvement_low, candidate.improvement_high = found.interval
    with _still_running(run):
        if Candidate.objects.filter(pk=candidate.pk, status=Status.PROPOSED).exists():
            set_status(SYSTEM, candidate, assessment.status, sanitized(assessment.reason))


def _store_results(candidate: Candidate, found: Comparison) -> None:
    """They count only once the candidate has a score, so a crash shows none of them."""
    with step_lock(candidate.project):
        candidate.result_set.all().delete()
    for start in range(0, len(found.pairs), RESULTS_PER_STEP):
        _store_step(candidate, found.pairs[start : start + RESULTS_PER_STEP])


def _store_step(candidate: Candidate, pairs: Sequence[tuple[CaseResult, CaseResult]]) -> None:
    changes = {
        (True, False): Result.Change.REGRESSED,
        (False, False): Result.Change.STILL_FAILS,
        (False, True): Result.Change.FIXED,
        (True, True): Result.Change.STILL_PASSES,
    }
    results = {
        int(new.case): Result(
            project_id=candidate.project_id,
            candidate=candidate,
            case_id=int(new.case),
            change=Result.Change.FLAKY if new.flaky else changes[old.succeeded, new.succeeded],
            trials=new.trials,
            passes=new.passes,
            baseline_passes=old.passes,
            score=new.points,
            output=new.output,
            error=new.error,
            baseline_output=old.output or (old.error and f"(Error: {old.error})"),
        )
        for old, new in pairs
    }
    with step_lock(candidate.project):
        unerased = Case.objects.filter(pk__in=results).values_list("pk", flat=True)
        Result.objects.bulk_create(results[case_id] for case_id in unerased)


def _promote_winner(run: Run, version: str) -> None:
    accepted = run.candidate_set.filter(status=Status.ACCEPTED)
    winner = accepted.get(artifact__version=version)
    for other in accepted.exclude(pk=winner.pk):
        set_status(SYSTEM, other, Status.NOT_SELECTED, f"{version} ranked first.")
    winner.target = run.target
    try:
        promote(winner)
    except Conflict as busy:
        raise RetryLater(str(busy), seconds=2) from None
