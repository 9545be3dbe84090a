"""The addresses by which a checkout is known to belong to a project."""

import os

from genes.checks.git import git
from genes.client.storage.connection import git_dir
from genes.client.worktree.git import worktrees
from learning.git_remotes import LONGEST_ADDRESS, remote_address

MOST_REMOTES = 20


def remotes_of(root: str) -> list[str]:
    """Its git remotes, `origin` first."""
    listing = git(root, "remote", "-v").splitlines() if git_dir(root) else []
    listing.sort(key=lambda line: not line.startswith("origin\t"))
    locations = (line.partition("\t")[2].partition(" (fetch)") for line in listing)
    addresses = (_address(root, location) for location, fetched, _ in locations if fetched)
    usable = (a for a in addresses if a.isprintable() and 0 < len(a) <= LONGEST_ADDRESS)
    return list(dict.fromkeys(usable))[:MOST_REMOTES]


def _address(root: str, location: str) -> str:
    folder = os.path.join(worktrees(root)[0], location)
    return remote_address(os.path.realpath(folder) if os.path.isdir(folder) else location)


def own_address(root: str) -> str:
    """What its clones have as their remote: the same one as it has, or else its folder."""
    return next(iter(remotes_of(root)), None) or remote_address(worktrees(root)[0])
