"""Runs checks over many files."""

import os
import stat
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

from genes.checks.actions import Action, Write
from genes.checks.compiled import CompiledChecks
from genes.checks.context import Context
from genes.checks.document import Check
from genes.checks.engine import Hit, Verdict, candidates, settle
from genes.checks.git import MAX_READ_BYTES, GitError, decode, git_fields, read_texts
from genes.checks.isolation import TOO_SLOW, WORKERS
from genes.checks.trigger import selects
from learning.errors import GeneTreeError

FILES_AT_ONCE = 200
MAX_TIMEOUTS = 5
# How `git ls-files -t` marks a file that is untracked, or left out of a sparse checkout.
UNTRACKED, SPARSE = "?", "S"
NOT_HERE = "neither the checkout nor git has its text"
T = TypeVar("T")


class Scan:
    """`matched` counts each guard's runs. `finished` is off if the time ran out."""

    def __init__(self) -> None:
        self.hits: list[Hit] = []
        self.old: Counter[int] = Counter()
        self.matched: Counter[int] = Counter()
        self.unchecked: list[tuple[str, str]] = []
        self.finished = True

    def read(self, root: str, path: str) -> str | None:
        try:
            return read_file(root, path)
        except OSError as error:
            self.unchecked.append((path, f"it cannot be read: {error.strerror}"))
            return None

    def run(self, compiled: CompiledChecks, actions: Iterable[Action]) -> None:
        for action, verdict in verdicts(compiled, actions):
            path = action.path if isinstance(action, Write) else ""
            self.hits += verdict.hits
            self.unchecked += [(path, why) for why in dict.fromkeys(verdict.unchecked.values())]
            self.matched.update(verdict.ran)
            self.old.update(verdict.old)


def verdicts(
    compiled: CompiledChecks, actions: Iterable[Action]
) -> Iterator[tuple[Action, Verdict]]:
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


def _settle(
    checks: list[tuple[int, Check]], action: Action, verdict: Verdict, timeouts: Counter[int]
) -> None:
    """Gives up on a guard that keeps timing out, or it would cost its limit on every file."""
    abandoned = {gene for gene, _ in checks if timeouts[gene] >= MAX_TIMEOUTS}
    verdict.unchecked |= dict.fromkeys(abandoned, "the guard was too slow on other files")
    settle([(gene, check) for gene, check in checks if gene not in abandoned], action, verdict)
    timeouts.update(
        gene for gene, why in verdict.unchecked.items() if why == TOO_SLOW or "TimeoutError" in why
    )


def scan_repository(
    root: str, compiled: CompiledChecks, paths: Iterable[str] | None = None
) -> Scan:
    """Checks a work tree's files as they stand: every problem is a hit."""
    scan, states = Scan(), file_states(root)
    watched = (path for path in (states if paths is None else paths) if is_watched(compiled, path))
    scan.run(compiled, _existing(root, watched, states, scan))
    return scan


def _existing(
    root: str, paths: Iterable[str], states: dict[str, str], scan: Scan
) -> Iterator[Write]:
    context = Context(root)
    for batch in batches(paths):
        sparse = read_texts(root, [f":0:{path}" for path in batch if states.get(path) == SPARSE])
        for path in batch:
            content = scan.read(root, path)
            content = sparse.get(f":0:{path}") if content is None else content
            if content is not None:
                committed = states.get(path, UNTRACKED) != UNTRACKED
                yield Write(path, content, committed=committed, existing=True, context=context)
            elif states.get(path) == SPARSE:
                scan.unchecked.append((path, NOT_HERE))


def batches(items: Iterable[T], size: int = FILES_AT_ONCE) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def is_watched(compiled: CompiledChecks, path: str) -> bool:
    """Whether some guard reads the file."""
    return any(selects(trigger, path) for trigger in compiled["triggers"])


def read_file(root: str, path: str) -> str | None:
    """None for what is missing, is no regular file, or lies behind a link."""
    full = root
    try:
        for name in path.split("/"):
            full = os.path.join(full, name)
            mode = os.lstat(full).st_mode
            if stat.S_ISLNK(mode) or name == "..":
                return None
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(mode):
        return None
    with open(full, "rb") as file:
        size = min(os.fstat(file.fileno()).st_size, MAX_READ_BYTES)
        return decode(file.read(size))


def list_files(root: str) -> list[str]:
    """Tracked and unignored files."""
    return list(file_states(root))


def file_states(root: str) -> dict[str, str]:
    try:
        rows = git_fields(root, "ls-files", "-zt", "--cached", "--others", "--exclude-standard")
    except GitError as error:
        raise GeneTreeError(f"git could not list the files of {root}: {error}") from error
    return dict(sorted((row[2:], row[0]) for row in rows))
