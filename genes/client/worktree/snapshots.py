"""The state of a work tree at one moment: its commit, and copies of the files that differ."""

from __future__ import annotations

import os
import time

from genes.checks.git import GitError, RunningGit
from genes.client.storage import files
from genes.client.storage.connection import git_dir
from genes.client.worktree.content import read_content

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.storage.turn import Turn

COPIED_FILES = 2_000
COPIED_BYTES = 16_000_000
LARGEST_COPY = 2_000_000
# How many fields precede the path in each kind of line of `git status --porcelain=v2`.
FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}


class Snapshot:
    def __init__(
        self, root: str, at: float, head: str, stamps: dict[str, str], copies: dict[str, str]
    ) -> None:
        self.root = root
        self.at = at
        self.head = head
        # Every path that differs from `head`, with its size and time, or "" if it is deleted.
        self.stamps = stamps
        self.copies = copies

    def save(self, turn: Turn) -> None:
        files.write_json(turn.path("snapshot"), vars(self))

    @classmethod
    def load(cls, turn: Turn) -> Snapshot | None:
        try:
            fields = files.read_json(turn.path("snapshot"))
            return None if fields is None else cls(**fields)
        except (ValueError, TypeError):
            files.remove(turn.path("snapshot"))
            raise GitError(
                "The record of this turn's start was damaged, so files that commands changed "
                "were not checked. `genetree check` checks them."
            ) from None


class PendingSnapshot:
    """A snapshot in the making. git starts at once, and failures wait for `snapshot()`."""

    def __init__(self, root: str) -> None:
        self.root = root
        self._at = time.time()
        self._snapshot: Snapshot | None = None
        try:
            self._status = self._start() if git_dir(root) else None
        except GitError:
            self._status = None

    def _start(self) -> RunningGit:
        return RunningGit(
            self.root,
            *("status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames"),
            *("--untracked-files=all", "--ignore-submodules=all"),
        )

    def snapshot(self) -> Snapshot | None:
        """None in a folder that is not a git checkout."""
        if self._snapshot is None and git_dir(self.root):
            status, self._status = self._status or self._start(), None
            head, paths = _parse(os.fsdecode(status.output()))
            self._snapshot = Snapshot(self.root, self._at, head, *_copy(self.root, paths))
        return self._snapshot


def _parse(status: str) -> tuple[str, list[str]]:
    head, paths = "", []
    for line in status.split("\0"):
        if line.startswith("# branch.oid ") and not line.endswith("(initial)"):
            head = line.split()[-1]
        elif line[:1] in FIELDS_BEFORE_PATH and not line.endswith("/"):
            paths.append(line.split(" ", FIELDS_BEFORE_PATH[line[0]])[-1])
    return head, paths


def _copy(root: str, paths: list[str]) -> tuple[dict[str, str], dict[str, str]]:
    """git lists tracked files first, so a flood of untracked ones does not crowd them out."""
    stamps: dict[str, str] = {}
    copies: dict[str, str] = {}
    room = COPIED_BYTES
    for path in paths:
        try:
            status = os.lstat(os.path.join(root, path))
        except (FileNotFoundError, NotADirectoryError):
            stamps[path] = ""
            continue
        stamps[path] = f"{status.st_size} {status.st_mtime_ns}"
        if status.st_size <= min(room, LARGEST_COPY) and len(copies) < COPIED_FILES:
            copies[path] = read_content(os.path.join(root, path)) or ""
            room -= status.st_size
    return stamps, copies
