"""Reading a repository. Nothing here changes its index, stash, refs or files."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence

from genes.client.storage import files
from genes.client.storage.connection import folders_above, git_dir, shared_git_dir
from learning.errors import GeneTreeError

TIMEOUT = 20.0


class GitError(GeneTreeError):
    pass


class RunningGit:
    """A git command that runs while the caller does other work."""

    def __init__(self, root: str, *arguments: str) -> None:
        self.name = f"git {arguments[0]}"
        try:
            self.process = subprocess.Popen(
                ["git", "--no-optional-locks", "-C", root, *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        except FileNotFoundError:
            raise GitError("git is not installed, or not on PATH.") from None

    def output(self, stdin: bytes = b"") -> bytes:
        try:
            output, errors = self.process.communicate(stdin, timeout=TIMEOUT)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
            raise GitError(f"`{self.name}` took more than {TIMEOUT:.0f} seconds.") from None
        if self.process.returncode:
            reason = errors.decode(errors="replace").strip().partition("\n")[0]
            raise GitError(f"`{self.name}` failed: {reason}")
        return output


def git(root: str, *arguments: str, stdin: bytes = b"") -> str:
    return os.fsdecode(RunningGit(root, *arguments).output(stdin))


def checkout_root(cwd: str) -> str | None:
    return next((folder for folder in folders_above(cwd) if git_dir(folder)), None)


def worktrees(root: str) -> list[str]:
    """The work trees of this checkout that still exist, the main one first."""
    shared = shared_git_dir(root)
    if shared is None:
        return [root]
    linked = os.path.join(shared, "worktrees")
    entries = [files.read_line(os.path.join(linked, n, "gitdir")) for n in files.names_in(linked)]
    roots = [os.path.dirname(entry) for entry in (shared, *entries) if entry]
    return [r for r in dict.fromkeys([*roots, root]) if shared_git_dir(r) == shared]


def read_blobs(root: str, names: Sequence[str]) -> dict[str, bytes | None]:
    """Contents by name, such as "HEAD:src/a.py" or ":staged.py"; None where there is no file."""
    blobs: dict[str, bytes | None] = dict.fromkeys(names)
    wanted = [name for name in blobs if "\n" not in name]
    if not wanted:
        return blobs
    listing = os.fsencode("\n".join(wanted) + "\n")
    output, position = RunningGit(root, "cat-file", "--batch").output(listing), 0
    for name in wanted:
        start = output.index(b"\n", position) + 1
        *header, size = output[position:start].split()
        position = start + int(size) + 1 if size.isdigit() else start
        if size.isdigit() and header[-1] == b"blob":
            blobs[name] = output[start : position - 1]
    return blobs
