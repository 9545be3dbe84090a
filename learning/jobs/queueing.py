"""Storing jobs, and telling workers of them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from celery import current_app
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from learning.jobs.registry import KINDS, QUEUES, kind_of
from learning.models import Job, Project

logger = logging.getLogger(__name__)

RUN_JOB = "learning.jobs.run_job"


def enqueue(name: str, subject_id: int = 0, project: Project | None = None) -> None:
    """Stores the job in the caller's transaction, and tells a worker after it commits."""
    serial_key = f"{name}:{project.pk}" if KINDS[name].one_per_project and project else ""
    row = Job.objects.create(
        name=name, subject_id=subject_id, project=project, serial_key=serial_key
    )
    transaction.on_commit(lambda: _announce_if_at_front(row))


def unfinished_jobs() -> QuerySet[Job]:
    return Job.objects.exclude(state=Job.State.FAILED)


def next_in_line(name: str, project_id: int | None) -> list[int]:
    """Those of a project's jobs of one kind that may start now."""
    kind, now = kind_of(name), timezone.now()
    line = unfinished_jobs().order_by("pk").values_list("pk", "due_at")
    if kind.one_per_project and project_id:
        front = line.filter(serial_key=f"{name}:{project_id}")[:1]
    else:
        not_postponed = Q(state=Job.State.RUNNING) | Q(due_at__lte=now)
        width = QUEUES[kind.queue].per_project
        front = line.filter(not_postponed, name=name, project=project_id)[:width]
    return [job_id for job_id, due_at in front if due_at <= now]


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
