"""Finds a checkout's work trees, without starting git."""

import os

from genes.client.storage import files
from genes.client.storage.connection import folders_above, git_dir, shared_git_dir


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
