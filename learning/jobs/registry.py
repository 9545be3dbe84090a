"""The kinds of job, by name, and the queues that they run on."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

SWEEP_TICK = "sweep"

Work = Callable[[int], None]


@dataclass(frozen=True)
class Queue:
    per_project: int
    time_limit: timedelta
    heartbeat: str


QUEUES = {
    "quick": Queue(per_project=4, time_limit=timedelta(minutes=15), heartbeat=SWEEP_TICK),
    "long": Queue(per_project=2, time_limit=timedelta(hours=12), heartbeat="long worker"),
}


class RetryLater(Exception):
    """Something outside is down. That delays the job, and costs it no attempt."""

    def __init__(self, cause: str, seconds: float = 30) -> None:
        super().__init__(cause)
        self.seconds = seconds


@dataclass(frozen=True)
class Kind:
    work: Work
    queue: str = "quick"
    one_per_project: bool = False
    on_failure: Work | None = None


KINDS: dict[str, Kind] = {}
PERIODS: dict[str, timedelta] = {}


class UnknownJob(Exception):
    """Another version of GeneTree queued it."""


def _unknown(_: int) -> None:
    raise UnknownJob


def kind_of(name: str) -> Kind:
    return KINDS.get(name) or Kind(_unknown)


def job(
    name: str,
    *,
    queue: str = "quick",
    one_per_project: bool = False,
    on_failure: Work | None = None,
) -> Callable[[Work], Work]:
    """Registers a job. Queued rows outlive upgrades, so its name must never change.

    Work that can take more than seconds goes on the "long" queue, so that corrections never wait
    for it. `one_per_project` runs a project's jobs of this kind one at a time, in order.
    `on_failure` leaves the subject in a visible failed state once the job is given up.
    """

    def register(work: Work) -> Work:
        assert name not in KINDS
        KINDS[name] = Kind(work, queue, one_per_project, on_failure)
        return work

    return register


def periodic(name: str, every: timedelta) -> Callable[[Work], Work]:
    PERIODS[name] = every
    return job(name)
