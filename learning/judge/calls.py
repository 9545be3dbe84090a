"""Every request to a model goes through `call`, which budgets and retries it."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

from learning.judge import budget
from learning.judge.outages import Busy, MalformedAnswer, ModelUnavailable
from learning.models import Project

T = TypeVar("T")

PAUSES = (0.25, 1.0)
"""Seconds before each retry, unless the provider asks for longer."""
LONGEST_PAUSE = 5
"""A longer wait frees the worker: the job is postponed instead."""

_quiet_until: dict[str, float] = {}


@dataclass(frozen=True)
class Reply(Generic[T]):
    content: T
    model: str
    """The model that answered, as it names itself."""
    tokens: int
    cost: float | None
    """US dollars, where the price is known."""


def call(project: Project, model: str, request: Callable[[], Reply[T]]) -> Reply[T]:
    for pause in PAUSES:
        try:
            return _attempt(project, model, request)
        except Busy as fault:
            if fault.retry_after and fault.retry_after > LONGEST_PAUSE:
                raise
            time.sleep(max(pause, fault.retry_after or 0))
        except MalformedAnswer:
            continue
    return _attempt(project, model, request)


def _attempt(project: Project, model: str, request: Callable[[], Reply[T]]) -> Reply[T]:
    # Retry-After speaks to the whole process, not only to the job that received it.
    if (remaining := _quiet_until.get(model, 0) - time.time()) > 0:
        raise Busy(f"{model} asked for a pause.", remaining)
    use_id = budget.reserve_call(project)
    try:
        reply = request()
    except MalformedAnswer:
        raise
    except ModelUnavailable as fault:
        # Only answers count, or an outage would use up the budget and so outlast itself.
        budget.release_call(use_id)
        if isinstance(fault, Busy) and fault.retry_after:
            _quiet_until[model] = time.time() + fault.retry_after
        raise
    budget.add_cost(use_id, reply.cost)
    return reply
