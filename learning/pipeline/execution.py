"""The job that carries out a run. Each step is stored, so after a crash it takes up the next."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import entry_points
from itertools import islice

from django.db.models import F
from django.utils import timezone

from learning.accounts.access import SYSTEM, Actor
from learning.errors import Conflict, NotFound
from learning.jobs import RetryLater, job
from learning.models import Mode, strictest
from learning.pipeline.context import Event, Observer, Observers, Stopped
from learning.pipeline.evaluation import evaluate_suite, require_evaluable
from learning.pipeline.limits import MAX_EVIDENCE_CHARACTERS, MAX_EVIDENCE_ROWS, MAX_KEPT_OUTPUT
from learning.pipeline.metering import RunContext
from learning.pipeline.models import Candidate, Case, Result, Run
from learning.pipeline.promotion import Assessment, CaseResult, Comparison, Policy, Version, merit
from learning.pipeline.queries import cases_of, every_row, experiences_of, rewards_of
from learning.pipeline.registry import active_artifact, as_version
from learning.pipeline.releasing import promote, set_status
from learning.pipeline.rows import keepable
from learning.pipeline.runner import (
    ExperienceRecord,
    Gate,
    Request,
    RewardRecord,
    cause_of,
    conclusion,
    propose,
)
from learning.pipeline.runs import add_proposals, end_run, get_run, load_optimizer
from learning.pipeline.shapes import experience_fields, reward_fields
from learning.pipeline.targets import locked_target, policy_of, short_turn, suite_batches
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


def _end(run_id: int, state: RunState, reason: str) -> None:
    if run := Run.objects.filter(pk=run_id, project__deleting=False).first():
        with locked_target(run.target) as target:
            end_run(SYSTEM, get_run(target, run_id), state, keepable(reason[:MAX_KEPT_OUTPUT]))


def _abandon(run_id: int) -> None:
    _end(run_id, RunState.FAILED, "Its worker died or failed each time; see the server's log.")


def _log(event: Event) -> None:
    logger.info("%s of %s: %s", event.name, event.target, dict(event.details))


def _observers() -> Iterator[Observer]:
    yield _log
    for plug_in in entry_points(group=OBSERVER_GROUP):
        yield lambda event, plug_in=plug_in: plug_in.load()(event)  # type: ignore[misc]


@job(queue="long", one_per_project=True, on_failure=_abandon)
def execute_run(run_id: int) -> None:
    try:
        run = _begin(Run.objects.get(pk=run_id))
    except (Run.DoesNotExist, NotFound, Stopped):
        return
    context, observers = RunContext(run), Observers(_observers())
    about = {"project": run.project.slug, "run": run_id}
    observers.tell("run_started", run.target.name, **about)
    try:
        _work(run, context)
    except Stopped as stop:
        _end(run_id, stop.state, str(stop))
    except NotFound:
        return
    run.refresh_from_db()
    for version, status in run.candidate_set.values_list("artifact__version", "status"):
        observers.tell("candidate_judged", run.target.name, version=version, status=status, **about)
    observers.tell("run_ended", run.target.name, state=run.state, **about)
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
            run.save()
        return run


def _work(run: Run, context: RunContext) -> None:
    target = run.target
    cases = list(cases_of(target, run.suite).order_by("pk"))
    baseline = as_version(run.baseline, target) if run.baseline else None
    try:
        require_evaluable(target)
        if not run.has_proposed:
            _optimize(run, baseline, cases, context)
    except Exception as error:
        _end(run.pk, RunState.FAILED, cause_of(error))
        return
    gate = Gate(
        lambda version, _: evaluate_suite(target, cases, version, context),
        baseline,
        Policy(**run.policy),
        context,
    )
    for candidate in run.candidate_set.filter(status=Status.PROPOSED).order_by("pk"):
        _store(run, candidate, gate.assess(as_version(candidate.artifact, target)))
    context.check()
    _conclude(run)


def _optimize(run: Run, baseline: Version | None, cases: list[Case], context: RunContext) -> None:
    experiences, rewards = _evidence(run, {case.input_digest for case in cases})
    request = Request(
        run.target.name, baseline, experiences, rewards, run.max_candidates, run.options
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
        candidate.score, candidate.pass_rate = found.score, found.pass_rate
        candidate.baseline_score, candidate.improvement = found.baseline_score, found.improvement
        candidate.improvement_low, candidate.improvement_high = found.interval
    with _still_running(run):
        if Candidate.objects.filter(pk=candidate.pk, status=Status.PROPOSED).exists():
            set_status(SYSTEM, candidate, assessment.status, keepable(assessment.reason))


def _store_results(candidate: Candidate, found: Comparison) -> None:
    """They count only once the candidate has a score, so a crash shows none of them."""
    with short_turn(candidate.project):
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
            change=changes[old.succeeded, new.succeeded],
            score=new.points,
            output=new.output,
            error=new.error,
            baseline_output=old.output or (old.error and f"(Error: {old.error})"),
        )
        for old, new in pairs
    }
    with short_turn(candidate.project):
        unerased = Case.objects.filter(pk__in=results).values_list("pk", flat=True)
        Result.objects.bulk_create(results[case_id] for case_id in unerased)


def _conclude(run: Run) -> None:
    with _still_running(run) as run:
        candidates = list(run.candidate_set.order_by("pk"))
        state, reason = conclusion([(each.status, each.reason) for each in candidates])
        accepted = [each for each in candidates if each.status == Status.ACCEPTED]
        if accepted and strictest(run.target.mode, run.activation_mode) != Mode.STAGE_ONLY:
            _promote_best(run, accepted)
        end_run(SYSTEM, run, state, reason)


def _promote_best(run: Run, accepted: list[Candidate]) -> None:
    winner = max(
        accepted, key=lambda c: merit(c.score or 0, c.pass_rate, c.improvement, c.regressions)
    )
    for other in accepted:
        if other is not winner:
            set_status(SYSTEM, other, Status.NOT_SELECTED, f"{winner.artifact} ranked first.")
    winner.target = run.target
    try:
        promote(winner)
    except Conflict as busy:
        raise RetryLater(str(busy), seconds=2) from None
