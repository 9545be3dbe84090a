"""Pending work is a row: claimed under a lease, harmless when delivered twice, swept when lost.

A job is a function of one id. It may run again after a crash, so it re-reads what it acts on.

Workers are told only of the first few of each project's jobs of one kind.
However much one project queues, another's job waits behind a few of them at most.
"""

from learning.jobs.queueing import enqueue, retry_job
from learning.jobs.registry import RetryLater, job, periodic
from learning.jobs.schedule import QueueHealth, queue_health, sweep
from learning.jobs.worker import MAX_FAILURES, claimable_jobs, run_due_jobs, run_job

__all__ = [
    "MAX_FAILURES",
    "QueueHealth",
    "RetryLater",
    "claimable_jobs",
    "enqueue",
    "job",
    "periodic",
    "queue_health",
    "retry_job",
    "run_due_jobs",
    "run_job",
    "sweep",
]
