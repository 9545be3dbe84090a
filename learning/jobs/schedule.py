"""What Celery beat starts, and the health that its heartbeats show."""

from dataclasses import dataclass
from datetime import datetime

from celery import shared_task
from django.conf import settings
from django.db import transaction
from django.db.models import Count, Min
from django.utils import timezone

from learning.jobs.queueing import announce, enqueue, next_in_line, unfinished_jobs
from learning.jobs.registry import PERIODS, QUEUES, kind_of
from learning.jobs.worker import ANNOUNCE_AGAIN_AFTER
from learning.models import Job, Tick


@shared_task(name="learning.jobs.heartbeat")
def heartbeat(queue: str) -> None:
    Tick.objects.update_or_create(name=QUEUES[queue].heartbeat, defaults={"at": timezone.now()})


@shared_task(name="learning.jobs.sweep")
def sweep() -> None:
    """Queues periodic work that is due, and announces again what the broker or a worker lost."""
    heartbeat("quick")
    now = timezone.now()
    _queue_periodic_work(now)
    lost = unfinished_jobs().filter(due_at__lte=now, announced_at__lte=now - ANNOUNCE_AGAIN_AFTER)
    for name, project_id in lost.values_list("name", "project_id").distinct():
        front = list(lost.filter(pk__in=next_in_line(name, project_id)))
        for row in front:
            announce(name, row.pk)
            Job.objects.filter(pk=row.pk).update(announced_at=now)


def _queue_periodic_work(now: datetime) -> None:
    last_queued = dict(Tick.objects.values_list("name", "at"))
    for name, every in PERIODS.items():
        if name in last_queued and last_queued[name] > now - every:
            continue
        with transaction.atomic():
            _, is_new = Tick.objects.get_or_create(name=name, defaults={"at": now})
            is_due = is_new or Tick.objects.filter(name=name, at__lte=now - every).update(at=now)
            if is_due and not unfinished_jobs().filter(name=name, subject_id=0).exists():
                enqueue(name)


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
        queue = health[kind_of(name).queue]
        setattr(queue, state, getattr(queue, state) + count)
        if state == Job.State.WAITING:
            waited = (now - oldest).total_seconds()
            queue.oldest_wait_seconds = max(queue.oldest_wait_seconds, waited)
    return health
