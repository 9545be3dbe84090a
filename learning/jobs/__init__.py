"""Pending work is a row: claimed under a lease, harmless when delivered twice, swept when lost.

A job is a function of one id. It may run again after a crash, so it re-reads what it acts on.

A project's jobs of one kind form a lane, and workers are told only of the front of each lane.
However much one project queues, another's job waits behind a few of them at most.
"""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from celery import shared_task
from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection, transaction
from django.db.models import Count, Exists, F, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from learning.models import Job, Project, Tick

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=settings.JOB_LEASE_SECONDS)
ANNOUNCE_AGAIN_AFTER = LEASE / 2
LONGEST_PAUSE = timedelta(minutes=10)
MAX_FAILURES = 5
# A dead worker or database is seldom the job's fault. This only stops one that kills its worker.
MAX_ATTEMPTS = 25
SWEEP_TICK = "sweep"

Work = Callable[[int], None]


@dataclass(frozen=True)
class Queue:
    lane_width: int
    time_limit: timedelta
    heartbeat: str


QUEUES = {
    "quick": Queue(lane_width=4, time_limit=timedelta(minutes=15), heartbeat=SWEEP_TICK),
    "long": Queue(lane_width=2, time_limit=timedelta(hours=12), heartbeat="long worker"),
}


class RetryLater(Exception):
    """Something outside is down. That delays the job, and costs it no attempt."""

    def __init__(self, cause: str, seconds: float = 30) -> None:
        super().__init__(cause)
        self.seconds = seconds


@dataclass(frozen=True)
class _Kind:
    work: Work
    queue: str = "quick"
    one_per_project: bool = False
    on_failure: Work | None = None


_kinds: dict[str, _Kind] = {}
_periods: dict[Work, timedelta] = {}


class UnknownJob(Exception):
    """Another version of GeneTree queued it."""


def _unknown(_: int) -> None:
    raise UnknownJob


def _kind(name: str) -> _Kind:
    return _kinds.get(name) or _Kind(_unknown)


def job(
    *, queue: str = "quick", one_per_project: bool = False, on_failure: Work | None = None
) -> Callable[[Work], Work]:
    """Registers a job.

    Work that can take more than seconds goes on the "long" queue, so that corrections never wait
    for it. `one_per_project` runs a project's jobs of this kind one at a time, in order.
    `on_failure` leaves the subject in a visible failed state once the job is given up.
    """

    def register(work: Work) -> Work:
        # Rows outlive upgrades, so the name leaves out the module, which may move.
        assert work.__name__ not in _kinds
        _kinds[work.__name__] = _Kind(work, queue, one_per_project, on_failure)
        return work

    return register


def periodic(every: timedelta) -> Callable[[Work], Work]:
    def register(work: Work) -> Work:
        _periods[work] = every
        return job()(work)

    return register


def enqueue(work: Work, subject_id: int = 0, project: Project | None = None) -> None:
    """Stores the job in the caller's transaction, and tells a worker after it commits."""
    name = work.__name__
    serial_key = f"{name}:{project.pk}" if project and _kinds[name].one_per_project else ""
    row = Job.objects.create(
        name=name, subject_id=subject_id, project=project, serial_key=serial_key
    )
    transaction.on_commit(lambda: _announce_if_at_front(row))


def _unfinished() -> QuerySet[Job]:
    return Job.objects.exclude(state=Job.State.FAILED)


def _front_of_lane(name: str, project_id: int | None) -> list[int]:
    """The jobs of a lane that may start now."""
    kind, now = _kind(name), timezone.now()
    lane = _unfinished().order_by("pk").values_list("pk", "due_at")
    if kind.one_per_project and project_id:
        front = lane.filter(serial_key=f"{name}:{project_id}")[:1]
    else:
        not_postponed = Q(state=Job.State.RUNNING) | Q(due_at__lte=now)
        width = QUEUES[kind.queue].lane_width
        front = lane.filter(not_postponed, name=name, project=project_id)[:width]
    return [job_id for job_id, due_at in front if due_at <= now]


@contextmanager
def _leaving_failures_to_the_sweep() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logger.warning("Could not tell a worker of a job (%r); the sweep will retry.", error)


def _announce(name: str, job_id: int, seconds: float = 0) -> None:
    run_job.apply_async((job_id,), queue=_kind(name).queue, countdown=seconds)


def _announce_if_at_front(row: Job) -> None:
    with _leaving_failures_to_the_sweep():
        if row.pk in _front_of_lane(row.name, row.project_id):
            _announce(row.name, row.pk)


def claimable_jobs() -> QuerySet[Job]:
    """Jobs that are due or whose lease ran out, and that have none of their series ahead."""
    now = timezone.now()
    series = _unfinished().filter(serial_key=OuterRef("serial_key"))
    ahead = series.filter(pk__lt=OuterRef("pk"))
    # PostgreSQL can commit a row after one with a higher id has started.
    running = series.filter(state=Job.State.RUNNING, due_at__gt=now)
    is_free = Q(serial_key="") | (~Exists(ahead) & ~Exists(running))
    return _unfinished().filter(is_free, due_at__lte=now)


@shared_task
def run_job(job_id: int) -> None:
    row = _claim(job_id)
    if row is None:
        return
    if row.attempts > MAX_ATTEMPTS or row.failures >= MAX_FAILURES:
        _give_up(row, row.cause or "Each attempt hung, or its worker died.")
    else:
        _attempt(row)
    with _leaving_failures_to_the_sweep():
        for following in _front_of_lane(row.name, row.project_id):
            _announce(row.name, following)


@transaction.atomic
def _claim(job_id: int) -> Job | None:
    claimable, lease_end = claimable_jobs().filter(pk=job_id), timezone.now() + LEASE
    if claimable.update(state=Job.State.RUNNING, due_at=lease_end, attempts=F("attempts") + 1):
        return Job.objects.get(pk=job_id)
    return None


def _held(row: Job) -> QuerySet[Job]:
    """The row, unless another worker has taken it over since."""
    return Job.objects.filter(pk=row.pk, state=Job.State.RUNNING, attempts=row.attempts)


def _attempt(row: Job) -> None:
    try:
        with _renewing_lease(row):
            _kind(row.name).work(row.subject_id)
    except RetryLater as outage:
        # Each try may repeat paid calls, so a long outage is probed less and less often.
        pause = min((timezone.now() - row.created_at) / 10, LONGEST_PAUSE).total_seconds()
        _postpone(row, str(outage), max(outage.seconds, pause), attempts=row.attempts - 1)
    except (OperationalError, InterfaceError) as error:
        logger.warning("%s lost the database: %s.", row, type(error).__name__)
        _postpone(row, type(error).__name__, 2 ** min(row.attempts, 6))
    except Exception as error:
        # An exception's message can quote what a person said, so only its type is kept.
        cause = type(error).__name__
        logger.exception("%s raised %s on attempt %d.", row, cause, row.attempts)
        if (failures := row.failures + 1) < MAX_FAILURES:
            _postpone(row, cause, 2**failures, failures=failures)
        else:
            _give_up(row, cause)
    else:
        _held(row).delete()


def _postpone(row: Job, cause: str, seconds: float, **counts: int) -> None:
    due_at = timezone.now() + timedelta(seconds=seconds)
    _held(row).update(
        state=Job.State.WAITING,
        due_at=due_at,
        announced_at=due_at - ANNOUNCE_AGAIN_AFTER,
        cause=cause[:300],
        **counts,
    )
    if seconds < settings.SWEEP_SECONDS:
        with _leaving_failures_to_the_sweep():
            _announce(row.name, row.pk, seconds)


@transaction.atomic
def _give_up(row: Job, cause: str) -> None:
    on_failure = _kind(row.name).on_failure
    if _held(row).update(state=Job.State.FAILED, cause=cause) and on_failure:
        try:
            with transaction.atomic():
                on_failure(row.subject_id)
        except Exception:
            # The job must end as failed all the same, or it would block its lane for ever.
            logger.exception("%s could not mark its subject as failed.", row)


def retry_job(row: Job) -> None:
    failed = Job.objects.filter(pk=row.pk, state=Job.State.FAILED)
    afresh = {"attempts": 0, "failures": 0, "cause": "", "due_at": timezone.now()}
    if failed.update(state=Job.State.WAITING, **afresh):
        transaction.on_commit(lambda: _announce_if_at_front(row))


@contextmanager
def _renewing_lease(row: Job) -> Iterator[None]:
    """Past its queue's time limit a job counts as hung: its lease lapses, and it is tried again."""
    finished = threading.Event()
    deadline = time.monotonic() + QUEUES[_kind(row.name).queue].time_limit.total_seconds()

    def renew() -> None:
        while not finished.wait(LEASE.total_seconds() / 3):
            try:
                if time.monotonic() > deadline:
                    _held(row).update(failures=F("failures") + 1)
                    return
                _held(row).update(due_at=timezone.now() + LEASE)
            except Error as error:
                logger.warning("Could not renew the lease of %s: %r", row, error)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@shared_task
def heartbeat(queue: str) -> None:
    Tick.objects.update_or_create(name=QUEUES[queue].heartbeat, defaults={"at": timezone.now()})


@shared_task
def sweep() -> None:
    """Queues periodic work that is due, and announces again what the broker or a worker lost."""
    heartbeat("quick")
    now = timezone.now()
    _queue_periodic_work(now)
    lost = _unfinished().filter(due_at__lte=now, announced_at__lte=now - ANNOUNCE_AGAIN_AFTER)
    for name, project_id in lost.values_list("name", "project_id").distinct():
        front = list(lost.filter(pk__in=_front_of_lane(name, project_id)))
        for row in front:
            _announce(name, row.pk)
            Job.objects.filter(pk=row.pk).update(announced_at=now)


def _queue_periodic_work(now: datetime) -> None:
    last_queued = dict(Tick.objects.values_list("name", "at"))
    for work, every in _periods.items():
        name = work.__name__
        if name in last_queued and last_queued[name] > now - every:
            continue
        with transaction.atomic():
            _, is_new = Tick.objects.get_or_create(name=name, defaults={"at": now})
            is_due = is_new or Tick.objects.filter(name=name, at__lte=now - every).update(at=now)
            if is_due and not _unfinished().filter(name=name, subject_id=0).exists():
                enqueue(work)


def run_due_jobs(project: Project | None = None) -> None:
    """Does in this process what the workers would do, until nothing is due."""
    scope = {"project": project} if project else {}
    while row := claimable_jobs().filter(**scope).order_by("pk").first():
        run_job(row.pk)


@dataclass
class QueueHealth:
    seconds_since_heartbeat: float | None
    waiting: int = 0
    running: int = 0
    failed: int = 0
    oldest_wait_seconds: float = 0

    @property
    def has_worker(self) -> bool:
        age = self.seconds_since_heartbeat
        return age is not None and age < 6 * settings.SWEEP_SECONDS


def queue_health() -> dict[str, QueueHealth]:
    now = timezone.now()
    ages = {tick.name: (now - tick.at).total_seconds() for tick in Tick.objects.all()}
    health = {name: QueueHealth(ages.get(queue.heartbeat)) for name, queue in QUEUES.items()}
    groups = Job.objects.values_list("name", "state").annotate(Count("pk"), Min("created_at"))
    for name, state, count, oldest in groups:
        queue = health[_kind(name).queue]
        setattr(queue, state, getattr(queue, state) + count)
        if state == Job.State.WAITING:
            waited = (now - oldest).total_seconds()
            queue.oldest_wait_seconds = max(queue.oldest_wait_seconds, waited)
    return health
