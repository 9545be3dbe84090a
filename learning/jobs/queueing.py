"""Storing jobs, and telling workers of them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from celery import current_app
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from learning import sql
from learning.jobs.registry import KINDS, QUEUES, kind_of
from learning.models import Job, Project

logger = logging.getLogger(__name__)

RUN_JOB = "learning.jobs.run_job"
# Only in a series does a job that is postponed keep its place.
_LINE = """
SELECT id, due_at <= %(now)s FROM learning_job WHERE {} AND name = %(name)s AND state <> 'failed'
AND (%(series)s OR state = 'running' OR due_at <= %(now)s) ORDER BY id LIMIT %(width)s"""


def enqueue(name: str, subject_id: int = 0, project: Project | None = None) -> None:
    """Stores the job in the caller's transaction, and tells a worker after it commits."""
    serial_key = f"{name}:{project.pk}" if KINDS[name].one_per_project and project else ""
    row = Job(name=name, subject_id=subject_id, project=project, serial_key=serial_key)
    sql.insert(row)
    transaction.on_commit(lambda: _announce_if_at_front(row))


def unfinished_jobs() -> QuerySet[Job]:
    return Job.objects.exclude(state=Job.State.FAILED)


def next_in_line(name: str, project_id: int | None) -> list[int]:
    """Those of a project's jobs of one kind that may start now."""
    kind, now = kind_of(name), timezone.now()
    is_series = kind.one_per_project and bool(project_id)
    width = 1 if is_series else QUEUES[kind.queue].per_project
    line = _LINE.format("project_id = %(project)s" if project_id else "project_id IS NULL")
    front = sql.rows(line, name=name, project=project_id, now=now, series=is_series, width=width)
    return [job_id for job_id, is_due in front if is_due]


@contextmanager
def ignoring_broker_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        logger.warning("Could not tell a worker of a job (%r); the sweep will retry.", error)


def announce(name: str, job_id: int, seconds: float = 0) -> None:
    current_app.send_task(RUN_JOB, (job_id,), queue=kind_of(name).queue, countdown=seconds)


def _announce_if_at_front(row: Job) -> None:
    with ignoring_broker_errors():
        if row.pk in next_in_line(row.name, row.project_id):
            announce(row.name, row.pk)


def retry_job(row: Job) -> None:
    failed = Job.objects.filter(pk=row.pk, state=Job.State.FAILED)
    afresh = {"attempts": 0, "failures": 0, "cause": "", "due_at": timezone.now()}
    if failed.update(state=Job.State.WAITING, **afresh):
        transaction.on_commit(lambda: _announce_if_at_front(row))
