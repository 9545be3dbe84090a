"""Runs checks over many files of a checkout."""

import os
import stat
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from genes.checks.actions import Write
from genes.checks.compiled import CompiledChecks
from genes.checks.document import Check
from genes.checks.engine import Hit, Verdict, candidates, settle
from genes.checks.git import MAX_READ_BYTES, GitError, decode, git_fields
from genes.checks.isolation import MAX_IDLE_WORKERS, TOO_SLOW
from genes.checks.trigger import selects
from learning.errors import GeneTreeError

MAX_FILES_IN_MEMORY = 128
MAX_TIMEOUTS = 5


class Scan:
    def __init__(self) -> None:
        self.hits: list[Hit] = []
        self.old: dict[int, int] = {}
        self.matched: dict[int, int] = {}
        self.unchecked: list[tuple[str, str]] = []
        self.timeouts: Counter[int] = Counter()

    def read(self, root: str, path: str) -> str | None:
        try:
            return read_file(root, path)
        except OSError as error:
            self.unchecked.append((path, f"it cannot be read: {error.strerror}"))
            return None

    def add(self, path: str, result: Future[Verdict] | Verdict) -> None:
        verdict = result.result() if isinstance(result, Future) else result
        self.hits += verdict.hits
        self.unchecked += [(path, why) for why in dict.fromkeys(verdict.unchecked.values())]
        for gene in verdict.ran:
            self.matched[gene] = self.matched.get(gene, 0) + 1
        for gene, count in verdict.old.items():
            self.old[gene] = self.old.get(gene, 0) + count


def scan_repository(
    root: str, compiled: CompiledChecks, paths: Iterable[str] | None = None
) -> Scan:
    """Checks files as they stand: every problem is a hit, but a protected file is no problem."""
    scan = Scan()
    wanted = [
        path
        for path in (list_files(root) if paths is None else paths)
        if is_watched(compiled, path)
    ]
    scan_writes(compiled, _existing(root, wanted, scan), scan)
    return scan


def is_watched(compiled: CompiledChecks, path: str) -> bool:
    bundles = compiled.get("write", []) + compiled.get("committed_write", [])
    return any(selects(bundle[0], path) for bundle in bundles)


def scan_writes(compiled: CompiledChecks, writes: Iterable[Write], scan: Scan) -> None:
    workers = min(os.cpu_count() or 1, MAX_IDLE_WORKERS)
    waiting: deque[tuple[str, Future[Verdict] | Verdict]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for write in writes:
            verdict = Verdict()
            checks = candidates(compiled, write, verdict)
            result = pool.submit(_settle, checks, write, verdict, scan) if checks else verdict
            waiting.append((write.path, result))
            if len(waiting) > MAX_FILES_IN_MEMORY:
                scan.add(*waiting.popleft())
        while waiting:
            scan.add(*waiting.popleft())


def _settle(checks: list[tuple[int, Check]], write: Write, verdict: Verdict, scan: Scan) -> Verdict:
    """Gives up on a guard that keeps timing out, or it would cost its limit on every file."""
    abandoned = {gene for gene, _ in checks if scan.timeouts[gene] >= MAX_TIMEOUTS}
    verdict.unchecked |= dict.fromkeys(abandoned, "the guard was too slow on other files")
    settle([(gene, check) for gene, check in checks if gene not in abandoned], write, verdict)
    scan.timeouts.update(
        gene for gene, why in verdict.unchecked.items() if why == TOO_SLOW or "TimeoutError" in why
    )
    return verdict


def _existing(root: str, paths: list[str], scan: Scan) -> Iterator[Write]:
    for path in paths:
        if (content := scan.read(root, path)) is not None:
            yield Write(path, content, by_hand=False, existing=True)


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
    try:
        listed = git_fields(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    except GitError as error:
        raise GeneTreeError(f"git could not list the files of {root}: {error}") from error
    return sorted(set(listed))
