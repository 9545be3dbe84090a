import sys
from typing import Any

from django.core.management import CommandParser

from genetree_site.install import installed
from learning.command import ServerCommand
from learning.jobs import QueueHealth, queue_health, retry_job
from learning.models import Job

FAILURES_SHOWN = 20


def _describe(name: str, queue: QueueHealth) -> str:
    worker = "worker ok" if queue.has_worker else "NO WORKER"
    oldest = f" (the oldest for {queue.oldest_wait_seconds:,.0f} s)" if queue.waiting else ""
    counts = f"{queue.running} running, {queue.waiting} waiting{oldest}, {queue.failed} failed"
    return f"{name}: {worker}, {counts}"


class Command(ServerCommand):
    help = "Show each queue. Exits 1 if a worker is silent or a job has failed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--retry", action="store_true", help="queue the failed jobs again first"
        )

    def handle(self, retry: bool, **options: Any) -> None:
        with installed():
            failed = Job.objects.filter(state=Job.State.FAILED).select_related("project")
            if retry:
                for row in failed.order_by("pk"):
                    retry_job(row)
            queues = queue_health()
            for name, queue in queues.items():
                print(_describe(name, queue))
            for row in failed.order_by("-pk")[:FAILURES_SHOWN]:
                print(f"failed: {row} in {row.project or 'no project'}: {row.cause}")
        if any(queue.failed or not queue.has_worker for queue in queues.values()):
            sys.exit(1)
