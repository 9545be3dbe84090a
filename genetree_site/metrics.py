"""Prometheus metrics. Import this after `genetree serve` has named their folder."""

import math
import os
from collections.abc import Iterator

from django.db import Error
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from learning.jobs import queue_health
from learning.models import Approval, Job

REQUEST_SECONDS = Histogram(
    "genetree_request_seconds",
    "Time taken to answer a request.",
    ["route", "status"],
    buckets=(0.005, 0.025, 0.1, 0.25, 1, 5),
    registry=None,
)


class _DatabaseCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        try:
            measured = list(self._measure())
        except Error:
            measured = []
        yield GaugeMetricFamily("genetree_database_up", "1 if it answers.", int(bool(measured)))
        yield from measured

    def _measure(self) -> Iterator[Metric]:
        jobs = GaugeMetricFamily("genetree_jobs", "Jobs by state.", labels=["queue", "state"])
        wait = GaugeMetricFamily(
            "genetree_oldest_job_age_seconds", "Age of the oldest waiting job.", labels=["queue"]
        )
        beat = GaugeMetricFamily(
            "genetree_heartbeat_age_seconds", "Time since a worker reported.", labels=["queue"]
        )
        for name, queue in queue_health().items():
            for state in Job.State.values:
                jobs.add_metric([name, state], getattr(queue, state))
            wait.add_metric([name], queue.oldest_wait_seconds)
            age = queue.seconds_since_heartbeat
            beat.add_metric([name], math.inf if age is None else age)
        yield from (jobs, wait, beat)
        waiting = Approval.objects.filter(state=Approval.State.OPEN, earned=True).count()
        yield GaugeMetricFamily("genetree_approvals_waiting", "Decisions that wait.", waiting)


def exposition() -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REQUEST_SECONDS)
    registry.register(_DatabaseCollector())
    return generate_latest(registry)
