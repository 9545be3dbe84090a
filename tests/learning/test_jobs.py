import threading
from datetime import timedelta
from unittest.mock import patch

import pytest
import time_machine
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from genetree_site.celery import app
from learning import jobs
from learning.jobs import (
    RetryLater,
    enqueue,
    registry,
    run_due_jobs,
    run_job,
    schedule,
    sweep,
    worker,
)
from learning.jobs.worker import LEASE, MAX_ATTEMPTS, MAX_FAILURES
from learning.models import Job, Project
from tests.support.services import wait_until


class WorkerDied(BaseException):
    """Passes every handler, as `kill -9` does."""


class Bench:
    """Jobs of its own, a broker that only takes notes, and a clock that moves when told."""

    def __init__(self, clock):
        self.clock, self.done, self.told = clock, [], []
        self.shop = Project.objects.create(slug="shop")
        self.other = Project.objects.create(slug="other")

    def kind(self, effect=None, name="sample", **options):
        def work(subject_id):
            if effect:
                effect(subject_id)
            self.done.append(subject_id)

        jobs.job(name, **options)(work)
        return name

    def deliver(self):
        while self.told:
            run_job(self.told.pop(0))

    def wait(self, time):
        self.clock.shift(time + timedelta(seconds=1))


@pytest.fixture
def bench(real_commits, monkeypatch):
    with (
        patch.dict(registry.KINDS, clear=True),
        patch.dict(registry.PERIODS, clear=True),
        time_machine.travel(timezone.now()) as clock,
    ):
        bench = Bench(clock)
        monkeypatch.setattr(app, "send_task", lambda task, ids, **_: bench.told.extend(ids))
        yield bench


def raising(*errors):
    remaining = list(errors)

    def effect(_):
        if remaining:
            raise remaining.pop(0)

    return effect


def in_thread(function, *arguments):
    def run():
        try:
            function(*arguments)
        finally:
            connection.close()

    thread = threading.Thread(target=run)
    thread.start()
    return thread


def test_a_job_is_announced_only_once_its_transaction_commits(bench):
    work = bench.kind()
    with transaction.atomic():
        enqueue(work, 1)
        assert bench.told == []
    with transaction.atomic():
        enqueue(work, 2)
        transaction.set_rollback(True)
    bench.deliver()
    assert bench.done == [1]
    assert not Job.objects.exists()


def test_a_job_delivered_to_many_workers_at_once_runs_once(bench):
    enqueue(bench.kind(), 7)
    for thread in [in_thread(run_job, bench.told[0]) for _ in range(6)]:
        thread.join()
    bench.deliver()
    assert bench.done == [7]


def test_the_sweep_announces_what_a_dead_broker_lost(bench, monkeypatch):
    with monkeypatch.context() as outage:
        outage.setattr(app, "send_task", lambda *_, **__: 1 / 0)
        enqueue(bench.kind(), 7)
    sweep()
    assert bench.told == []
    bench.wait(worker.ANNOUNCE_AGAIN_AFTER)
    sweep()
    sweep()
    assert len(bench.told) == 1
    bench.deliver()
    assert bench.done == [7]


def test_a_dead_workers_job_runs_again_when_its_lease_ends(bench):
    enqueue(bench.kind(raising(WorkerDied())), 7)
    with pytest.raises(WorkerDied):
        bench.deliver()
    run_due_jobs()
    assert bench.done == []
    bench.wait(LEASE)
    sweep()
    bench.deliver()
    assert bench.done == [7]


def test_a_worker_that_lost_its_lease_leaves_the_row_to_its_successor(bench):
    def overtaken(_):
        bench.wait(LEASE)
        assert worker._claim(Job.objects.get().pk)

    enqueue(bench.kind(overtaken), 7)
    bench.deliver()
    assert Job.objects.values_list("state", "attempts").get() == ("running", 2)


@pytest.mark.parametrize(("time_limit", "is_kept"), [(60, True), (0, False)])
def test_a_slow_job_keeps_its_lease_until_it_counts_as_hung(
    bench, monkeypatch, time_limit, is_kept
):
    monkeypatch.setattr(worker, "LEASE", timedelta(seconds=0.3))
    monkeypatch.setitem(
        registry.QUEUES, "quick", registry.Queue(4, timedelta(seconds=time_limit), "")
    )
    release = threading.Event()
    enqueue(bench.kind(lambda _: release.wait(30)), 7)
    thread = in_thread(run_job, bench.told[0])
    first_end = wait_until(Job.objects.filter(state="running").first).due_at
    try:
        if is_kept:
            assert wait_until(Job.objects.filter(due_at__gt=first_end + worker.LEASE).exists)
        else:
            assert wait_until(lambda: jobs.claimable_jobs().first()).due_at == first_end
            assert wait_until(lambda: Job.objects.get().failures) == 1
    finally:
        release.set()
        thread.join()


def exhaust(bench):
    for _ in range(MAX_ATTEMPTS + 1):
        try:
            run_due_jobs()
        except WorkerDied:
            continue
        finally:
            bench.wait(2 * LEASE + timedelta(minutes=1))


@pytest.mark.parametrize("outage", [WorkerDied(), OperationalError()])
def test_a_dead_worker_or_database_is_not_held_against_the_job(bench, outage):
    errors = [outage] * 2 * MAX_FAILURES + [ValueError()] * (MAX_FAILURES - 1)
    enqueue(bench.kind(raising(*errors)), 7)
    exhaust(bench)
    assert (bench.done, Job.objects.count()) == ([7], 0)


@pytest.mark.parametrize(
    ("errors", "cause"),
    [
        ([ValueError("CANARY-77")] * MAX_FAILURES, "ValueError"),
        ([WorkerDied()] * MAX_ATTEMPTS, "its worker died"),
        ([OperationalError("CANARY-77")] * MAX_ATTEMPTS, "OperationalError"),
    ],
)
def test_a_job_that_keeps_failing_ends_visibly_and_can_be_retried(bench, errors, cause):
    marked = []
    enqueue(bench.kind(raising(*errors), on_failure=marked.append), 7)
    exhaust(bench)
    row = Job.objects.get()
    assert (row.state, marked, bench.done) == ("failed", [7], [])
    assert cause in row.cause
    assert "CANARY" not in row.cause
    assert jobs.queue_health()["quick"].failed == 1
    jobs.retry_job(row)
    bench.deliver()
    assert bench.done == [7]


def test_a_failed_job_frees_its_series_even_if_marking_the_failure_fails(bench):
    work = bench.kind(lambda n: 1 / n, one_per_project=True, on_failure=lambda n: 1 / n)
    enqueue(work, 0, bench.shop)
    enqueue(work, 1, bench.shop)
    exhaust(bench)
    assert (Job.objects.get().state, bench.done) == ("failed", [1])


def test_an_outage_costs_no_attempt_and_is_probed_less_as_it_lasts(bench):
    enqueue(bench.kind(raising(*[RetryLater("The model is down.")] * 50)), 7)
    pauses = []
    for _ in range(50):
        run_due_jobs()
        row = Job.objects.get()
        assert (row.attempts, row.cause) == (0, "The model is down.")
        pauses.append(row.due_at - timezone.now())
        bench.wait(pauses[-1])
    run_due_jobs()
    assert bench.done == [7]
    assert pauses[0] <= timedelta(seconds=30) < timedelta(minutes=9) < pauses[-1]
    assert max(pauses) <= worker.LONGEST_PAUSE


def test_a_job_of_an_unknown_kind_fails_instead_of_waiting_for_ever(bench):
    Job.objects.create(name="from_another_version", subject_id=1)
    exhaust(bench)
    assert Job.objects.values_list("state", "cause").get() == ("failed", "UnknownJob")


def test_a_series_keeps_its_order_through_a_failure_and_holds_up_no_other_project(bench):
    work = bench.kind(raising(ValueError()), one_per_project=True)
    for number in 1, 2, 3:
        enqueue(work, number, bench.shop)
    enqueue(work, 9, bench.other)
    for job_id in Job.objects.order_by("pk").values_list("pk", flat=True):
        run_job(job_id)
    assert bench.done == [9]
    bench.wait(timedelta(seconds=2))
    bench.deliver()
    assert bench.done == [9, 1, 2, 3]


@pytest.mark.parametrize("queue", registry.QUEUES)
def test_one_projects_backlog_does_not_bury_anothers_job(bench, queue):
    work = bench.kind(queue=queue)
    for number in range(40):
        enqueue(work, number, bench.shop)
    enqueue(work, 99, bench.other)
    bench.deliver()
    assert bench.done.index(99) == registry.QUEUES[queue].per_project
    assert sorted(bench.done) == [*range(40), 99]


def test_periodic_work_is_queued_once_a_period_however_many_sweep(bench):
    def hourly(_):
        bench.done.append("hourly")

    jobs.periodic("hourly", timedelta(hours=1))(hourly)
    for minutes, expected in (0, 1), (50, 1), (11, 2):
        bench.wait(timedelta(minutes=minutes))
        for thread in [in_thread(sweep) for _ in range(3)]:
            thread.join()
        bench.deliver()
        assert len(bench.done) == expected


def test_queue_health_shows_a_silent_worker_and_the_oldest_wait(bench):
    enqueue(bench.kind(queue="long"), 7)
    schedule.heartbeat("long")
    bench.wait(timedelta(minutes=5))
    sweep()
    quick, long = jobs.queue_health().values()
    assert (quick.has_worker, quick.waiting) == (True, 0)
    assert (long.has_worker, long.waiting) == (False, 1)
    assert 300 < long.oldest_wait_seconds < 360
