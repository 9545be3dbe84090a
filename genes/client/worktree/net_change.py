"""The net change between two snapshots of a work tree."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import NamedTuple

from genes.checks.actions import Write
from genes.checks.git import read_blobs
from genes.client.storage.checked_files import content_digest
from genes.client.worktree.content import UNREADABLE, as_content, read_content
from genes.client.worktree.history import History
from genes.client.worktree.renames import pair_renames
from genes.client.worktree.snapshots import Snapshot

MOST_FILES = 5_000
# A file's clock is coarser than ours.
FILE_CLOCK_LAG = 0.02


class FileChange(NamedTuple):
    write: Write
    # This file in commits that the turn pulled or switched to. Their problems are not new.
    others: list[str]


class NetChange:
    def __init__(self, start: Snapshot, end: Snapshot) -> None:
        self._start, self._end = start, end
        self._history = history = History(start, end)
        paths = sorted(self._candidates())
        self.skipped = len(paths[MOST_FILES:])
        del paths[MOST_FILES:]
        names = [f"{c}:{p}" for p in paths for c in (*self._own_commits(p), *history.foreign) if c]
        self._blobs = read_blobs(end.root, names)
        self.changes = [change for path in paths if (change := self._change(path))]
        pair_renames([change.write for change in self.changes])
        if start.head != end.head or any(path.endswith(".gitignore") for path in paths):
            self.changes = [c for c in self.changes if not self._was_ignored(c.write)]

    def _was_ignored(self, write: Write) -> bool:
        """A file that is new to git, although nothing has touched it since the start."""
        if write.before is not None or write.path in self._history.committed:
            return False
        try:
            status = os.lstat(os.path.join(self._end.root, write.path))
        except OSError:
            return False
        return status.st_ctime + FILE_CLOCK_LAG < self._start.at

    def _candidates(self) -> set[str]:
        start, end = self._start, self._end
        touched = {
            path
            for path, stamp in end.stamps.items()
            if stamp != start.stamps.get(path) or end.copies.get(path) != start.copies.get(path)
        }
        # A file that became clean was reverted or stashed, unless it is gone altogether.
        cleaned = start.stamps.keys() - end.stamps.keys()
        gone = {path for path in cleaned if not os.path.lexists(os.path.join(end.root, path))}
        return touched | gone | self._history.committed.keys()

    def _own_commits(self, path: str) -> list[str]:
        """A foreign commit that merely carries one of these versions excuses nothing."""
        made = self._history.committed.get(path, []) if self._history.foreign else []
        return [self._start.head, *made]

    def _at(self, commit: str, path: str) -> str | None:
        return as_content(self._blobs.get(f"{commit}:{path}"))

    def _versions(self, commits: Iterable[str], path: str) -> dict[str, str | None]:
        return {content_digest(text): text for text in (self._at(c, path) for c in commits)}

    def _change(self, path: str) -> FileChange | None:
        start, stamp = self._start, self._start.stamps.get(path)
        if stamp and path not in start.copies:
            return self._without_copy(path, stamp)
        before = self._at(start.head, path) if stamp is None else start.copies.get(path)
        location = os.path.join(start.root, path)
        content = read_content(location)
        own = self._versions(self._own_commits(path), path)
        foreign = self._versions(self._history.foreign, path)
        others = {key: text for key, text in foreign.items() if key not in own}
        if content_digest(content) in (content_digest(before), *others) or os.path.isdir(location):
            return None
        return FileChange(Write(path, content, before), [text for text in others.values() if text])

    def _without_copy(self, path: str, stamp: str) -> FileChange | None:
        """With nothing to compare against, only the fact of the change can be checked."""
        if self._end.stamps.get(path) == stamp:
            return None
        exists = os.path.lexists(os.path.join(self._end.root, path))
        return FileChange(Write(path, UNREADABLE * 2 if exists else None, UNREADABLE), [])
