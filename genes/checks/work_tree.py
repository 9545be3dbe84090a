"""Lists, reads and checks the files of a work tree as they stand."""

import os
import stat
from collections.abc import Iterator

from genes.checks.actions import Write
from genes.checks.compiled import CompiledChecks
from genes.checks.context import Context
from genes.checks.forking import MAX_JOBS, run_forked
from genes.checks.git import MAX_READ_BYTES, GitError, decode, quick_git_fields, read_texts
from genes.checks.scan import NOT_HERE, Scan, batches, is_watched, verdicts, verdicts_here
from learning.errors import GeneTreeError

# How `git ls-files -t` marks a file that is untracked, or left out of a sparse checkout.
UNTRACKED, SPARSE = "?", "S"
MIN_FILES_OF_A_JOB = 10


class WorkTree:
    def __init__(self, root: str) -> None:
        self.root = root
        self._is_inside = {"": True}

    def read(self, path: str, scan: Scan) -> str | None:
        """None for what is missing, is no regular file, lies behind a link or cannot be read."""
        try:
            return self._text(path)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            scan.unchecked.append((path, f"it cannot be read: {error.strerror}"))
            return None

    def _text(self, path: str) -> str | None:
        status = os.lstat(full := f"{self.root}/{path}")
        if not stat.S_ISREG(status.st_mode) or not self._holds(path.rpartition("/")[0]):
            return None
        with open(full, "rb") as file:
            return decode(file.read(min(status.st_size, MAX_READ_BYTES)))

    def _holds(self, folder: str) -> bool:
        if folder not in self._is_inside:
            parent, _, name = folder.rpartition("/")
            leads_out = name == ".." or os.path.islink(f"{self.root}/{folder}")
            self._is_inside[folder] = not leads_out and self._holds(parent)
        return self._is_inside[folder]


def list_files(root: str) -> dict[str, str]:
    """Tracked and unignored files in order, each with git's mark."""
    options = ["-zt", "--cached", "--others", "--exclude-standard"]
    try:
        rows = quick_git_fields(root, "ls-files", *options)
    except GitError as error:
        raise GeneTreeError(f"git could not list the files of {root}: {error}") from error
    return dict(sorted((row[2:], row[0]) for row in rows))


def scan_files(root: str, compiled: CompiledChecks, files: dict[str, str]) -> Scan:
    """Every problem is a hit. `files` are some of those that `list_files` gives.

    Forked processes each take whole batches. One that meets a check that is too slow ends, and
    what it left is done again with each check isolated.
    """
    tree, check_here = WorkTree(root), verdicts_here(compiled)
    size = max(MIN_FILES_OF_A_JOB, len(files) // MAX_JOBS + 1)
    jobs = [dict(batch) for batch in batches(files.items(), size)]

    def job(number: int) -> object:
        scan = Scan()
        scan.record(check_here(_writes(tree, compiled, jobs[number], scan)))
        return scan.packed()

    scan, done = Scan(), run_forked(job, len(jobs))
    for packed in done.values():
        scan.merge(packed)
    if left := [batch for number, batch in enumerate(jobs) if number not in done]:
        writes = (write for batch in left for write in _writes(tree, compiled, batch, scan))
        scan.record(verdicts(compiled, writes))
    scan.hits.sort(key=lambda hit: hit.path)
    scan.unchecked.sort()
    return scan


def _writes(
    tree: WorkTree, compiled: CompiledChecks, files: dict[str, str], scan: Scan
) -> Iterator[Write]:
    context = Context(tree.root)
    paths = [path for path in files if is_watched(compiled, path)]
    indexed = read_texts(tree.root, [f":0:{path}" for path in paths if files[path] == SPARSE])
    for path in paths:
        content = tree.read(path, scan)
        content = indexed.get(f":0:{path}") if content is None else content
        if content is not None:
            committed = files[path] != UNTRACKED
            yield Write(path, content, committed=committed, existing=True, context=context)
        elif files[path] == SPARSE:
            scan.unchecked.append((path, NOT_HERE))
