"""Pending work is a row: claimed under a lease, harmless when delivered twice, swept when lost.

A job is a function of one id. It may run again after a crash, so it re-reads what it acts on.
"""

import logging
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from celery import shared_task
from django.db import DatabaseError, connection, transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from learning.models import Job, Project, Tick

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=45)
ANNOUNCE_AGAIN_AFTER = timedelta(seconds=20)
MAX_ATTEMPTS = 5
SWEEP_BATCH = 500
SWEEP_TICK = "sweep"

Work = Callable[[int], None]


class RetryLater(Exception):
    """Something outside is down. That delays the job, and costs it no attempt."""

    def __init__(self, cause: str, seconds: float = 30) -> None:
        super().__init__(cause)
        self.seconds = seconds


@dataclass(frozen=True)
class _Kind:
    work: Work
    queue: str
    one_per_project: bool
    on_failure: Work | None


_kinds: dict[str, _Kind] = {}
_periods: dict[Work, timedelta] = {}


def job(
    *, queue: str = "quick", one_per_project: bool = False, on_failure: Work | None = None
) -> Callable[[Work], Work]:
    """Registers a job.

    Work that can take more than seconds goes on the "long" queue, so that corrections never wait
    for it. `one_per_project` runs a project's jobs of this kind one at a time, in order.
    `on_failure` leaves the subject in a visible failed state once the attempts run out.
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
    transaction.on_commit(lambda: _announce(row))


def _announce(row: Job) -> None:
    try:
        run_job.apply_async([row.pk], queue=_kinds[row.name].queue)
    except Exception as error:
        logger.warning("The broker did not take %s (%r); the sweep will retry.", row, error)


def claimable_jobs() -> QuerySet[Job]:
    """Jobs that are due or whose lease ran out, and that have none of their series ahead."""
    unfinished = Job.objects.filter(state__in=[Job.State.WAITING, Job.State.RUNNING])
    ahead = unfinished.filter(serial_key=OuterRef("serial_key"), pk__lt=OuterRef("pk"))
    return unfinished.filter(~Exists(ahead.filter(serial_key__gt="")), due_at__lte=timezone.now())


@shared_task
def run_job(job_id: int) -> None:
    with transaction.atomic():
        claimed = claimable_jobs().filter(pk=job_id)
        lease_end = timezone.now() + LEASE
        if not claimed.update(
            state=Job.State.RUNNING, due_at=lease_end, attempts=F("attempts") + 1
        ):
            return
        row = Job.objects.get(pk=job_id)
    if row.attempts > MAX_ATTEMPTS:
        _give_up(row, row.cause or "Its worker died each time.")
    else:
        _attempt(row)
    if row.serial_key and (following := claimable_jobs().filter(serial_key=row.serial_key).first()):
        _announce(following)


def _held(row: Job) -> QuerySet[Job]:
    """The row, unless another worker has taken it over since."""
    return Job.objects.filter(pk=row.pk, state=Job.State.RUNNING, attempts=row.attempts)


def _attempt(row: Job) -> None:
    try:
        with _renewing_lease(row):
            _kinds[row.name].work(row.subject_id)
    except RetryLater as outage:
        _postpone(row, str(outage), outage.seconds, attempts=row.attempts - 1)
    except Exception as error:
        # An exception's message can quote what a person said, so only its place is logged.
        cause = type(error).__name__
        frames = "".join(traceback.format_tb(error.__traceback__))
        logger.error("%s raised %s on attempt %d:\n%s", row, cause, row.attempts, frames)
        if row.attempts < MAX_ATTEMPTS:
            _postpone(row, cause, 2**row.attempts, attempts=row.attempts)
        else:
            _give_up(row, cause)
    else:
        _held(row).delete()


def _postpone(row: Job, cause: str, seconds: float, attempts: int) -> None:
    due_at = timezone.now() + timedelta(seconds=seconds)
    _held(row).update(
        state=Job.State.WAITING,
        due_at=due_at,
        announced_at=due_at - ANNOUNCE_AGAIN_AFTER,
        attempts=attempts,
        cause=cause[:300],
    )


def _give_up(row: Job, cause: str) -> None:
    on_failure = _kinds[row.name].on_failure
    with transaction.atomic():
        if _held(row).update(state=Job.State.FAILED, cause=cause) and on_failure:
            on_failure(row.subject_id)


def retry_job(row: Job) -> None:
    failed = Job.objects.filter(pk=row.pk, state=Job.State.FAILED)
    if failed.update(state=Job.State.WAITING, attempts=0, due_at=timezone.now()):
        transaction.on_commit(lambda: _announce(row))


@contextmanager
def _renewing_lease(row: Job) -> Iterator[None]:
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(LEASE.total_seconds() / 3):
            try:
                _held(row).update(due_at=timezone.now() + LEASE)
            except DatabaseError as error:
                logger.warning("Could not renew the lease of %s: %r", row, error)
            finally:
                connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@shared_task
def sweep() -> None:
    """Queues periodic work that is due, and announces again what the broker or a worker lost."""
    now = timezone.now()
    Tick.objects.update_or_create(name=SWEEP_TICK, defaults={"at": now})
    for work, every in _periods.items():
        with transaction.atomic():
            tick, is_new = Tick.objects.get_or_create(name=work.__name__, defaults={"at": now})
            if is_new or Tick.objects.filter(pk=tick.pk, at__lte=now - every).update(at=now):
                enqueue(work)
    lost = claimable_jobs().filter(announced_at__lte=now - ANNOUNCE_AGAIN_AFTER)
    rows = list(lost.order_by("announced_at")[:SWEEP_BATCH])
    Job.objects.filter(pk__in=[row.pk for row in rows]).update(announced_at=now)
    for row in rows:
        _announce(row)


def run_due_jobs(project: Project | None = None) -> None:
    """Does in this process what the workers would do, until nothing is due."""
    scope = {"project": project} if project else {}
    while row := claimable_jobs().filter(**scope).order_by("pk").first():
        run_job(row.pk)
