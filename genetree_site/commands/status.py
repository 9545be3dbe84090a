"""`genetree status`: whether work is being done."""

from argparse import ArgumentParser

from genetree_site.commands.install import installed
from learning.jobs import QueueHealth, queue_health, retry_job
from learning.models import Job

FAILURES_SHOWN = 20


def _describe(name: str, queue: QueueHealth) -> str:
    worker = "worker ok" if queue.has_worker else "NO WORKER"
    oldest = f" (the oldest for {queue.oldest_wait_seconds:,.0f} s)" if queue.waiting else ""
    counts = f"{queue.running} running, {queue.waiting} waiting{oldest}, {queue.failed} failed"
    return f"{name}: {worker}, {counts}"


def main(argv: list[str]) -> int:
    parser = ArgumentParser(
        prog="genetree status",
        description="Show each queue. Exits 1 if a worker is silent or a job has failed.",
    )
    parser.add_argument("--retry", action="store_true", help="queue the failed jobs again first")
    options = parser.parse_args(argv)
    with installed():
        failed = Job.objects.filter(state=Job.State.FAILED).select_related("project")
        if options.retry:
            for row in failed.order_by("pk"):
                retry_job(row)
        queues = queue_health()
        for name, queue in queues.items():
            print(_describe(name, queue))
        for row in failed.order_by("-pk")[:FAILURES_SHOWN]:
            print(f"failed: {row} in {row.project or 'no project'}: {row.cause}")
    return int(any(queue.failed or not queue.has_worker for queue in queues.values()))
