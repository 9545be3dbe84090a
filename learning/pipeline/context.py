"""What a run gives its callbacks: a deadline, cancellation, and a way to report progress."""

import logging
import math
import threading
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, TypeVar

from learning.pipeline.vocabulary import RunState

logger = logging.getLogger(__name__)
T = TypeVar("T")

POLL_SECONDS = 0.25
GRACE_SECONDS = 1.0
OBSERVER_SECONDS = 10.0


class Stopped(BaseException):
    """The run was cancelled or ran out of time. A library's `except Exception` cannot hide it."""

    def __init__(self, state: RunState) -> None:
        cancelled = state == RunState.CANCELLED
        super().__init__("The run was cancelled." if cancelled else "The run passed its deadline.")
        self.state = state


class Context:
    def __init__(self, deadline_seconds: float = math.inf) -> None:
        self._deadline = time.monotonic() + deadline_seconds
        self._cancelled = threading.Event()
        self.step, self.done, self.total = "", 0, 0
        self.detached = 0
        self.cost = 0.0
        # While the gate repeats some cases, their names. An evaluator may skip the others.
        self.cases: Collection[str] | None = None

    @property
    def seconds_left(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    @property
    def should_stop(self) -> bool:
        return self._cancelled.is_set() or not self.seconds_left

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        """Raises `Stopped` if the run should stop. Long callbacks call this as they go."""
        if self.should_stop:
            raise Stopped(RunState.CANCELLED if self._cancelled.is_set() else RunState.TIMED_OUT)

    def begin(self, step: str) -> None:
        self.step, self.done, self.total = step, 0, 0

    def progress(self, done: int, total: int) -> None:
        self.done, self.total = done, total
        self.check()

    def add_cost(self, dollars: float) -> None:
        self.cost += dollars

    def while_waiting(self) -> None:
        """For subclasses: called a few times a second while a callback works."""

    def after_callback(self) -> None:
        """For subclasses: called on the callback's own thread when it ends."""

    def call(self, callback: Callable[[], T]) -> T:
        """Runs it on a thread, so that one which ignores a stop can be left behind."""
        self.check()
        outcome: Future[T] = Future()

        def work() -> None:
            try:
                outcome.set_result(callback())
            except SystemExit as ending:
                outcome.set_exception(RuntimeError(f"It called exit({ending.code!r})."))
            except BaseException as error:
                outcome.set_exception(error)
            finally:
                self.after_callback()

        threading.Thread(target=work, daemon=True).start()
        while not self.should_stop and not wait([outcome], POLL_SECONDS).done:
            self.while_waiting()
        if not wait([outcome], GRACE_SECONDS).done:
            self.detached += 1
        self.check()
        return outcome.result()


@dataclass(frozen=True)
class Event:
    name: str
    target: str
    details: Mapping[str, Any]


Observer = Callable[[Event], object]
FailureMode = Literal["isolate", "propagate"]


def _with_timeout(observe: Callable[[], object]) -> None:
    try:
        Context(OBSERVER_SECONDS).call(observe)
    except Stopped:
        raise TimeoutError(f"An observer took over {OBSERVER_SECONDS:g} s.") from None


class Observers:
    def __init__(self, observers: Iterable[Observer], mode: FailureMode = "isolate") -> None:
        self._observers, self._mode = list(observers), mode
        self.failures = 0

    def tell(self, target: str, name: str, **details: Any) -> None:
        for observer in self._observers:
            try:
                _with_timeout(partial(observer, Event(name, target, details)))
            except Exception as error:
                if self._mode == "propagate":
                    raise
                self.failures += 1
                logger.warning("An observer of %s raised %s.", name, type(error).__name__)
