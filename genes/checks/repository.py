"""Runs checks on what a repository has committed. It may be bare; no work tree is ever read."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from genes.checks.actions import Action, ChangeSet, CommitMessage, Write
from genes.checks.compiled import CompiledChecks
from genes.checks.engine import Hit
from genes.checks.git import UNREAD, commit_id, commit_messages, git, git_fields, read_texts
from genes.checks.scan import NOT_HERE, Scan, batches, is_watched, verdicts

REPLAYED_COMMITS = 200
COMMITS_AT_ONCE = 20
# An import or a reformatting says nothing about everyday work, and would use up the time.
MAX_FILES_OF_A_COMMIT = 500
_FILE_MODE = "100"  # Neither a link nor a submodule.


def scan_committed(root: str, compiled: CompiledChecks, seconds: float = 300) -> Scan:
    """Checks the files of HEAD as they stand."""
    scan = Scan()
    rows = (
        git_fields(root, "ls-tree", "-rz", "--full-tree", "HEAD") if commit_id(root, "HEAD") else []
    )
    entries = (row.split("\t", 1) for row in rows if row.startswith(_FILE_MODE))
    blobs = {path: about.split()[2] for about, path in entries if is_watched(compiled, path)}
    writes = _until(time.monotonic() + seconds, _existing(root, blobs, scan), scan)
    scan.record(verdicts(compiled, writes))
    return scan


def _existing(root: str, blobs: dict[str, str], scan: Scan) -> Iterator[Write]:
    for paths in batches(blobs):
        texts = read_texts(root, [blobs[path] for path in paths])
        for path in paths:
            if blobs[path] in texts:
                yield Write(path, texts[blobs[path]], committed=True, existing=True)
            else:
                scan.unchecked.append((path, NOT_HERE))


@dataclass
class Replay:
    """`subjects` has every commit that was replayed, newest first, and `hits` those with any.

    `ran` counts the commits in which a guard had something to read.
    """

    subjects: dict[str, str] = field(default_factory=dict)
    hits: dict[str, list[Hit]] = field(default_factory=dict)
    ran: int = 0
    finished: bool = True

    @property
    def commits(self) -> int:
        return len(self.subjects)


class _File(NamedTuple):
    """The blobs are "" where there is no such version."""

    path: str
    blob: str
    old_blob: str
    moved_from: str


def replay_commits(
    root: str, compiled: CompiledChecks, count: int = REPLAYED_COMMITS, seconds: float = 60
) -> Replay:
    """What the guards would have said to each of the last commits.

    A commit with no parent is left out: in a shallow clone, it would seem to add every file.
    """
    replay, ran = Replay(), set()
    head = commit_id(root, "HEAD")
    messages = (
        commit_messages(root, f"--max-count={count}", "--min-parents=1", head) if head else {}
    )
    actions = _until(time.monotonic() + seconds, _actions(root, messages, compiled), replay)
    commits = iter(messages)
    commit = next(commits, "")
    for action, verdict in verdicts(compiled, actions):
        if verdict.hits:
            replay.hits.setdefault(commit, []).extend(verdict.hits)
        if verdict.ran:
            ran.add(commit)
        if isinstance(action, ChangeSet):  # The last action of each commit.
            replay.subjects[commit] = messages[commit].partition("\n")[0]
            commit = next(commits, "")
    replay.hits.pop(commit, None)
    replay.ran = len(ran - {commit})
    return replay


def _until(deadline: float, actions: Iterable[Action], result: Scan | Replay) -> Iterator[Action]:
    for action in actions:
        if time.monotonic() > deadline:
            result.finished = False
            return
        yield action


def _actions(root: str, messages: dict[str, str], compiled: CompiledChecks) -> Iterator[Action]:
    for commits in batches(messages, COMMITS_AT_ONCE):
        files = _files_of(root, commits)
        watched = {
            commit: [file for file in each if is_watched(compiled, file.path)][
                :MAX_FILES_OF_A_COMMIT
            ]
            for commit, each in files.items()
        }
        blobs = [b for each in watched.values() for f in each for b in (f.blob, f.old_blob) if b]
        texts = read_texts(root, blobs)
        for commit in commits:
            yield CommitMessage(messages[commit])
            yield from (_write(file, texts) for file in watched[commit])
            writes = [_write(file, texts) for file in files[commit]]
            yield ChangeSet(writes, "commit", files_checked=True)


def _write(file: _File, texts: dict[str, str]) -> Write:
    content = texts.get(file.blob, UNREAD) if file.blob else None
    before = texts.get(file.old_blob, "") if file.old_blob else None
    return Write(file.path, content, before, file.moved_from, by_hand=False, committed=True)


def _files_of(root: str, commits: list[str]) -> dict[str, list[_File]]:
    options = ["--stdin", "-r", "-z", "--find-renames", f"-l{MAX_FILES_OF_A_COMMIT}"]
    listing = "".join(f"{commit}\n" for commit in commits).encode()
    fields = iter(git(root, "diff-tree", *options, stdin=listing).split("\0")[:-1])
    files: dict[str, list[_File]] = {commit: [] for commit in commits}
    current: list[_File] = []
    for row in fields:
        if not row.startswith(":"):
            current = files[row]
            continue
        old_mode, mode, old_blob, blob, status = row[1:].split()
        path, moved_from = next(fields), ""
        old_blob *= old_mode.startswith(_FILE_MODE)
        if status.startswith("R"):
            current.append(_File(path, "", old_blob, ""))
            path, moved_from = next(fields), path
        if old_blob or mode.startswith(_FILE_MODE):
            current.append(_File(path, blob * mode.startswith(_FILE_MODE), old_blob, moved_from))
    return files
