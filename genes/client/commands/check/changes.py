"""A git change as the actions that would have made it."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from genes.checks.actions import Action, ChangeSet, CommitMessage, Write
from genes.checks.checkout import checkout_of
from genes.checks.compiled import CompiledChecks
from genes.checks.context import Context
from genes.checks.engine import concerns
from genes.checks.git import (
    UNREAD,
    GitError,
    changed_files,
    commit_id,
    commit_messages,
    git,
    git_fields,
    is_fixup,
    read_texts,
    tree_to_compare,
)
from genes.checks.scan import NOT_HERE, Scan, batches, is_watched
from genes.checks.work_tree import WorkTree
from genes.client.worktree.renames import pair_renames
from learning.errors import GeneTreeError


class ChangedFile(NamedTuple):
    """`source` is the file's path before the change, "" if it had none."""

    path: str
    source: str
    deleted: bool = False
    tracked: bool = True


class Diff:
    """The uncommitted work, the staged part of it, or all since the branch left a ref."""

    def __init__(self, root: str, since: str | None, *, staged: bool) -> None:
        self.root = root
        self.tree = WorkTree(root)
        self.context = Context(root)
        self.staged = staged
        self.moment = "commit" if staged else "uncommitted" if since is None else "check"
        self.base = tree_to_compare(root, "HEAD") if since is None else _branch_point(root, since)
        rows = changed_files(root, *["--cached"] * staged, self.base)
        files = {row[0]: ChangedFile(*row) for row in rows}
        self.files = dict(sorted((files if staged else files | self._untracked(files)).items()))

    def _untracked(self, known: dict[str, ChangedFile]) -> dict[str, ChangedFile]:
        paths = git_fields(self.root, "ls-files", "-z", "--others", "--exclude-standard")
        gone = [path for path, file in known.items() if file.deleted]
        sources = self._sources(gone, [path for path in paths if path not in known])
        return {
            path: ChangedFile(path, path if path in known else sources.get(path, ""), tracked=False)
            for path in paths
        }

    def _sources(self, gone: list[str], new: list[str]) -> dict[str, str]:
        """Where new files were moved from, since git sees no rename in a plain `mv`."""
        suffixes = {os.path.splitext(path)[1] for path in gone}
        alike = [path for path in new if os.path.splitext(path)[1] in suffixes]
        created = [Write(path, self.tree.read(path, Scan())) for path in alike]
        texts = read_texts(self.root, [f"{self.base}:{path}" for path in gone if created])
        deleted = [Write(path, None, texts.get(f"{self.base}:{path}", "")) for path in gone]
        pair_renames(created + deleted)
        return {write.path: write.moved_from for write in created}

    def actions(self, paths: list[str], compiled: CompiledChecks, scan: Scan) -> Iterator[Action]:
        """Guards on a whole change or on its messages run only if no file was left out."""
        is_whole = len(paths) == len(self.files)
        keeps_writes = is_whole and concerns(compiled, self.moment)
        kept = {}
        for batch in batches(self.files[path] for path in paths if is_watched(compiled, path)):
            for write in self._writes(batch, scan):
                kept[write.path] = write if keeps_writes else None
                yield write
        if keeps_writes and self.files and not checkout_of(self.context).is_merging():
            writes = [kept.get(path) or self._write(self.files[path], UNREAD, "") for path in paths]
            yield ChangeSet(writes, self.moment, files_checked=True, context=self.context)
        if is_whole and self.moment == "check" and concerns(compiled, CommitMessage.type):
            for message in commit_messages(self.root, f"{self.base}..HEAD").values():
                if not is_fixup(message):
                    yield CommitMessage(message, context=self.context)

    def _writes(self, files: list[ChangedFile], scan: Scan) -> Iterator[Write]:
        """A file that a sparse checkout lacks is read from the index."""
        absent = {f.path for f in files if not os.path.lexists(os.path.join(self.root, f.path))}
        indexed = {file.path for file in files if self.staged or file.path in absent}
        names = [f"{self.base}:{file.source}" for file in files if file.source]
        texts = read_texts(self.root, names + [f":0:{path}" for path in indexed])
        for file in files:
            path = file.path
            content = texts.get(f":0:{path}") if path in indexed else self.tree.read(path, scan)
            if file.deleted or content is not None:
                yield self._write(file, content, texts.get(f"{self.base}:{file.source}", ""))
            elif path in absent:
                scan.unchecked.append((path, NOT_HERE))

    def _write(self, file: ChangedFile, content: str | None, before: str) -> Write:
        return Write(
            file.path,
            None if file.deleted else content,
            before if file.source else None,
            file.source if file.source != file.path else "",
            by_hand=False,
            committed=file.tracked,
            context=self.context,
        )


def _branch_point(root: str, since: str) -> str:
    try:
        return git(root, "merge-base", commit_id(root, since), "HEAD").strip()
    except GitError:
        raise GeneTreeError(
            f"{since!r} is no commit that shares history with HEAD. "
            "In CI, fetch the whole history (fetch-depth: 0)."
        ) from None
