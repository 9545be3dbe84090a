"""A git change as the writes that would have made it."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from genes.checks.actions import Write
from genes.checks.compiled import CompiledChecks
from genes.checks.git import GitError, decode, git, read_blobs
from genes.checks.scan import Scan, is_watched
from genes.client.worktree.renames import pair_renames
from learning.errors import GeneTreeError

FILES_AT_ONCE = 200


class ChangedFile(NamedTuple):
    """`source` is the file's path before the change, "" if it had none."""

    path: str
    source: str
    deleted: bool = False


def base_of(root: str, since: str | None) -> str:
    """What to compare with. For a ref that is the branching point, as in a pull request."""
    if since is not None:
        try:
            return git(root, "merge-base", "--end-of-options", since, "HEAD").strip()
        except GitError:
            raise GeneTreeError(
                f"{since!r} is no commit that shares history with HEAD. "
                "In CI, fetch the whole history (fetch-depth: 0)."
            ) from None
    try:
        return git(root, "rev-parse", "--verify", "HEAD").strip()
    except GitError:  # Before the first commit, everything is new.
        return git(root, "hash-object", "-t", "tree", "--stdin").strip()


def list_changes(root: str, base: str, *, staged: bool) -> dict[str, ChangedFile]:
    options = ["--name-status", "-z", "--find-renames", "--ignore-submodules", "--no-relative"]
    listing = git(root, "diff", *options, *(["--cached"] if staged else []), base, "--")
    fields = iter(listing.split("\0")[:-1])
    changes = {}
    for status in fields:
        path = next(fields)
        changes[path] = ChangedFile(path, "" if status == "A" else path, status[0] in "DR")
        if status[0] == "R":
            renamed = next(fields)
            changes[renamed] = ChangedFile(renamed, path)
    if not staged:
        _add_untracked(root, base, changes)
    return dict(sorted(changes.items()))


def _add_untracked(root: str, base: str, changes: dict[str, ChangedFile]) -> None:
    untracked = git(root, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    gone = [path for path, change in changes.items() if change.deleted]
    sources = _sources(root, base, gone, [path for path in untracked if path not in changes])
    for path in untracked:
        changes[path] = ChangedFile(path, path if path in changes else sources.get(path, ""))


def _sources(root: str, base: str, gone: list[str], new: list[str]) -> dict[str, str]:
    """Where new files were moved from, since git sees no rename in a plain `mv`."""
    suffixes = {os.path.splitext(path)[1] for path in gone}
    alike = [path for path in new if os.path.splitext(path)[1] in suffixes]
    created = [Write(path, Scan().read(root, path)) for path in alike]
    blobs = read_blobs(root, [f"{base}:{path}" for path in gone if created])
    deleted = [Write(path, None, decode(blobs.get(f"{base}:{path}") or b"")) for path in gone]
    pair_renames(created + deleted)
    return {write.path: write.moved_from for write in created}


def writes_of(
    root: str,
    base: str,
    changes: list[ChangedFile],
    compiled: CompiledChecks,
    scan: Scan,
    *,
    staged: bool,
) -> Iterator[Write]:
    watched = [change for change in changes if is_watched(compiled, change.path)]
    for start in range(0, len(watched), FILES_AT_ONCE):
        batch = watched[start : start + FILES_AT_ONCE]
        names = [f"{base}:{change.source}" for change in batch if change.source]
        names += [f":0:{change.path}" for change in batch if staged]
        blobs = {
            name: decode(blob) for name, blob in read_blobs(root, names).items() if blob is not None
        }
        for path, source, deleted in batch:
            before = blobs.get(f"{base}:{source}")
            content = None
            if not deleted:
                content = blobs.get(f":0:{path}") if staged else scan.read(root, path)
            if deleted or content is not None:
                yield Write(path, content, before, moved_from=source if source != path else "")
