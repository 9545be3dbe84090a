"""Running one job: its lease, its retries and its failure."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from celery import shared_task
from django.conf import settings
from django.db import Error, InterfaceError, OperationalError, connection, transaction
from django.db.models import BooleanField, F, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from learning import sql
from learning.jobs.queueing import RUN_JOB, announce, ignoring_broker_errors, next_in_line
from learning.jobs.registry import QUEUES, RetryLater, kind_of
from learning.models import Job, Project

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=settings.JOB_LEASE_SECONDS)
ANNOUNCE_AGAIN_AFTER = LEASE / 2
LONGEST_PAUSE = timedelta(minutes=10)
MAX_FAILURES = 5
# A dead worker or database is seldom the job's fault. This only stops one that kills its worker.
MAX_ATTEMPTS = 25
# PostgreSQL can commit a row after one with a higher id has started, so that one is ahead too.
_CLAIMABLE = """state <> 'failed' AND due_at <= %s AND (serial_key = '' OR NOT EXISTS (
    SELECT 1 FROM learning_job AS other
    WHERE other.serial_key = learning_job.serial_key AND other.state <> 'failed'
    AND (other.id < learning_job.id OR other.state = 'running' AND other.due_at > %s)
))"""
_CLAIM = f"""UPDATE learning_job SET state = 'running', due_at = %s, attempts = attempts + 1
WHERE id = %s AND {_CLAIMABLE}"""


def claimable_jobs() -> QuerySet[Job]:
    """Jobs that are due or whose lease ran out, and that have none of their series ahead."""
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    return Job.objects.filter(RawSQL(_CLAIMABLE, [now, now], BooleanField()))


@shared_task(name=RUN_JOB)
def run_job(job_id: int) -> None:
    row = _claim(job_id)
    if row is None:
        return
    if row.attempts > MAX_ATTEMPTS or row.failures >= MAX_FAILURES:
        _give_up(row, row.cause or "Each attempt hung, or its worker died.")
    else:
        _attempt(row)
    with ignoring_broker_errors():
        for following in next_in_line(row.name, row.project_id):
            announce(row.name, following)


@transaction.atomic
def _claim(job_id: int) -> Job | None:
    now = timezone.now()
    is_claimed = sql.execute(_CLAIM, now + LEASE, job_id, now, now)
    return sql.find(Job, id=job_id) if is_claimed else None


def _held(row: Job) -> QuerySet[Job]:
    """The row, unless another worker has taken it over since."""
    return Job.objects.filter(pk=row.pk, state=Job.State.RUNNING, attempts=row.attempts)


def _attempt(row: Job) -> None:
    try:
        with _renewing_lease(row):
            kind_of(row.name).work(row.subject_id)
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
        with ignoring_broker_errors():
            announce(row.name, row.pk, seconds)


@transaction.atomic
def _give_up(row: Job, cause: str) -> None:
    on_failure = kind_of(row.name).on_failure
    if _held(row).update(state=Job.State.FAILED, cause=cause) and on_failure:
        try:
            with transaction.atomic():
                on_failure(row.subject_id)
        except Exception:
            # The job must end as failed all the same, or it would block its series for ever.
            logger.exception("%s could not mark its subject as failed.", row)


@contextmanager
def _renewing_lease(row: Job) -> Iterator[None]:
    """Past its queue's time limit a job counts as hung: its lease lapses, and it is tried again."""
    finished = threading.Event()
    deadline = time.monotonic() + QUEUES[kind_of(row.name).queue].time_limit.total_seconds()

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


def run_due_jobs(project: Project | None = None) -> None:
    """Does in this process what the workers would do, until nothing is due."""
    scope = {"project": project} if project else {}
    while row := claimable_jobs().filter(**scope).order_by("pk").first():
        run_job(row.pk)
