"""Tells the commits that a turn made from those that it only pulled, merged or switched to."""

from __future__ import annotations

import os

from genes.checks.git import git
from genes.client.storage import files
from genes.client.storage.connection import git_dir
from genes.client.worktree.snapshots import Snapshot

LONGEST_REFLOG = 2_000
# These put the turn's own work on top of other commits. A rebase may be part of a pull.
REWRITES = ("(pick)", "(continue)", "(reword)", "(edit)", "(squash)", "(fixup)", "Merge made by")
UNFINISHED = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD")


class History:
    """What happened to HEAD between two snapshots."""

    def __init__(self, start: Snapshot, end: Snapshot) -> None:
        self.root = end.root
        moves = _moves(start) if start.head != end.head and end.head else []
        committed = [commit for commit, how in moves if _is_commit(how)]
        rewritten = [commit for commit, how in moves if any(word in how for word in REWRITES)]
        self.made = list(dict.fromkeys(committed + rewritten))
        # For each path, the commits in which the turn changed it.
        self.committed = self._changed_by(committed)
        met = {commit for commit, _ in moves} | self._parents() | self._unfinished() | {end.head}
        # Whatever these commits hold is other people's work, or at least older than the turn.
        self.foreign = sorted(met - {*self.made, start.head, ""})

    def _parents(self) -> set[str]:
        if not self.made:
            return set()
        return set(git(self.root, "rev-list", "--no-walk", "--parents", *self.made).split())

    def _unfinished(self) -> set[str]:
        folder = git_dir(self.root) or ""
        found = {c for n in UNFINISHED for c in files.read_line(os.path.join(folder, n)).split()}
        if os.path.isdir(os.path.join(folder, "reftable")):  # It holds these in place of files.
            listed = git(self.root, "rev-list", "--no-walk", "--ignore-missing", *UNFINISHED, "--")
            found.update(listed.split())
        return found

    def _changed_by(self, commits: list[str]) -> dict[str, list[str]]:
        if not commits:
            return {}
        listing = git(
            self.root,
            *("diff-tree", "--stdin", "-r", "-z", "-c", "--root", "--name-only"),
            "--ignore-submodules=all",
            stdin="\n".join([*commits, ""]).encode(),
        )
        by_path: dict[str, list[str]] = {}
        commit, known = "", set(commits)
        for entry in filter(None, listing.split("\0")):
            if entry in known:
                commit = entry
            else:
                by_path.setdefault(entry, []).append(commit)
        return by_path


def _is_commit(how: str) -> bool:
    return how.startswith(("commit:", "commit (amend)", "commit (initial)", "commit (merge)"))


def _moves(start: Snapshot) -> list[tuple[str, str]]:
    """Where HEAD has been since the snapshot and how it got there, newest first."""
    log = git(
        start.root,
        *("log", "--walk-reflogs", f"--max-count={LONGEST_REFLOG}", "--no-show-signature"),
        *("--date=unix", "--format=%H %gd %gs", "HEAD", "--"),
    )
    moves = []
    for line in filter(None, log.split("\n")):
        commit, selector, how = f"{line} ".split(" ", 2)
        when = int(selector.partition("{")[2].rstrip("}"))
        if commit == start.head and when <= start.at:
            break
        moves.append((commit, how))
    return moves
