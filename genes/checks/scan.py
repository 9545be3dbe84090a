"""Runs checks over many files of a checkout."""

import os
import stat
import subprocess
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from genes.checks.actions import Write
from genes.checks.compiled import CompiledChecks
from genes.checks.engine import MAX_CHARACTERS, Hit, Verdict, run_checks, selects
from genes.checks.isolation import MAX_IDLE_WORKERS
from genes.checks.languages import languages_of
from learning.errors import GeneTreeError


# Even at four bytes a character, a file cut here is still past the limit on characters.
MAX_READ_BYTES = 4 * MAX_CHARACTERS + 4


class Scan:
    def __init__(self) -> None:
        self.hits: list[Hit] = []
        self.old: dict[int, int] = {}
        self.matched: dict[int, int] = {}
        self.unchecked: list[tuple[str, str]] = []

    def read(self, root: str, path: str) -> str | None:
        try:
            return read_file(root, path)
        except OSError as error:
            self.unchecked.append((path, f"it cannot be read: {error.strerror}"))
            return None

    def add(self, path: str, verdict: Verdict) -> None:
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
    scan_writes(compiled, _existing(root, wanted, scan), scan, changed=False)
    return scan


def is_watched(compiled: CompiledChecks, path: str) -> bool:
    languages = languages_of(path)
    return any(selects(bundle[0], path, languages) for bundle in compiled["write"])


def scan_writes(
    compiled: CompiledChecks, writes: Iterable[Write], scan: Scan, *, changed: bool = True
) -> None:
    workers = min(os.cpu_count() or 1, MAX_IDLE_WORKERS)
    waiting: deque[tuple[str, Future[Verdict]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for write in writes:
            waiting.append((write.path, pool.submit(run_checks, compiled, write, changed=changed)))
            if len(waiting) > 16 * workers:  # Bounds how many files are in memory.
                path, verdict = waiting.popleft()
                scan.add(path, verdict.result())
        for path, verdict in waiting:
            scan.add(path, verdict.result())


def _existing(root: str, paths: list[str], scan: Scan) -> Iterator[Write]:
    for path in paths:
        if (content := scan.read(root, path)) is not None:
            yield Write(path, content)


def decode(content: bytes) -> str:
    return content[:MAX_READ_BYTES].decode(errors="surrogateescape")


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
    listing = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    # A repository's own configuration could name a program for git to run as its monitor.
    command = ["git", "-C", root, "-c", "core.fsmonitor=false", *listing]
    try:
        result = subprocess.run(command, capture_output=True, check=False, timeout=300)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GeneTreeError(f"git could not list the files of {root}: {error}") from error
    if result.returncode:
        reason = result.stderr.decode(errors="replace").strip()
        raise GeneTreeError(f"git could not list the files of {root}: {reason}")
    return sorted(set(os.fsdecode(result.stdout).split("\0")) - {""})
