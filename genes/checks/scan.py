"""Runs checks over many files."""

import marshal
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from genes.checks.actions import Action, Write
from genes.checks.compiled import CompiledChecks
from genes.checks.document import Check, Outcome
from genes.checks.engine import Hit, Verdict, candidates, settle
from genes.checks.haystack import vocabulary_within
from genes.checks.isolation import TOO_SLOW, WORKERS, run_here, run_isolated
from genes.checks.trigger import selects

FILES_AT_ONCE = 200
MAX_TIMEOUTS = 5
NOT_HERE = "neither the checkout nor git has its text"
T = TypeVar("T")
Verdicts = Iterator[tuple[Action, Verdict]]


class Scan:
    """`matched` counts each guard's runs. `finished` is off if the time ran out."""

    def __init__(self) -> None:
        self.hits: list[Hit] = []
        self.old: Counter[int] = Counter()
        self.matched: Counter[int] = Counter()
        self.unchecked: list[tuple[str, str]] = []
        self.finished = True

    def record(self, found: Verdicts) -> None:
        for action, verdict in found:
            path = action.path if isinstance(action, Write) else ""
            self.hits += verdict.hits
            self.unchecked += [(path, why) for why in dict.fromkeys(verdict.unchecked.values())]
            self.matched.update(verdict.ran)
            self.old.update(verdict.old)

    def packed(self) -> object:
        """As plain data, for `merge` in another process."""
        return list(map(vars, self.hits)), dict(self.old), dict(self.matched), self.unchecked

    def merge(self, packed: Any) -> None:
        hits, old, matched, unchecked = packed
        self.hits += [Hit(**hit) for hit in hits]
        self.old.update(old)
        self.matched.update(matched)
        self.unchecked += unchecked


def verdicts(compiled: CompiledChecks, actions: Iterable[Action]) -> Verdicts:
    """In order, from several workers at once."""
    from concurrent.futures import Future, ThreadPoolExecutor

    waiting: deque[tuple[Action, Verdict, Future[None] | None]] = deque()
    timeouts: Counter[int] = Counter()

    def oldest() -> tuple[Action, Verdict]:
        action, verdict, work = waiting.popleft()
        if work:
            work.result()
        return action, verdict

    with ThreadPoolExecutor(WORKERS) as pool:
        for action in actions:
            verdict = Verdict()
            checks = candidates(compiled, action, verdict)
            work = pool.submit(_settle, checks, action, verdict, timeouts) if checks else None
            waiting.append((action, verdict, work))
            if len(waiting) > FILES_AT_ONCE:
                yield oldest()
        while waiting:
            yield oldest()


def verdicts_here(compiled: CompiledChecks) -> Callable[[Iterable[Action]], Verdicts]:
    """Like `verdicts`, for a process that a slow check may end."""
    bundles = compiled.get("write", []) + compiled.get("committed_write", [])
    ways = {way for _, _, index in bundles for _, way in index}
    vocabulary_of = vocabulary_within([marshal.loads(way)[0] for way in ways])
    timeouts: Counter[int] = Counter()

    def run(actions: Iterable[Action]) -> Verdicts:
        for action in actions:
            verdict = Verdict()
            if checks := candidates(compiled, action, verdict, vocabulary_of):
                _settle(checks, action, verdict, timeouts, run_here)
            yield action, verdict

    return run


def _settle(
    checks: list[tuple[int, Check]],
    action: Action,
    verdict: Verdict,
    timeouts: Counter[int],
    run: Callable[[list[Check], Action], list[Outcome]] = run_isolated,
) -> None:
    """Gives up on a guard that keeps timing out, or it would cost its limit on every file."""
    abandoned = {gene for gene, _ in checks if timeouts[gene] >= MAX_TIMEOUTS}
    verdict.unchecked |= dict.fromkeys(abandoned, "the guard was too slow on other files")
    settle([each for each in checks if each[0] not in abandoned], action, verdict, run)
    timeouts.update(
        gene for gene, why in verdict.unchecked.items() if why == TOO_SLOW or "TimeoutError" in why
    )


def batches(items: Iterable[T], size: int = FILES_AT_ONCE) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def is_watched(compiled: CompiledChecks, path: str) -> bool:
    """Whether some guard reads the file."""
    return any(selects(trigger, path) for trigger in compiled["triggers"])
