"""Keeps what GeneTree writes into a checkout out of `git status`, through .git/info/exclude."""

import os
from collections.abc import Iterable

from genes.checks.git import GitError, git
from genes.client.storage import files
from genes.client.storage.connection import shared_git_dir

START, END = "# genetree: start", "# genetree: end"


def is_ignored(root: str, path: str) -> bool:
    try:
        git(root, "check-ignore", "--quiet", "--", path)
    except GitError:
        return False
    return True


def update_excludes(root: str, *, add: Iterable[str] = (), drop: Iterable[str] = ()) -> None:
    shared = shared_git_dir(root)
    if shared is None:
        return
    path = os.path.join(shared, "info", "exclude")
    text = os.fsdecode(files.read_bytes(path) or b"")
    head, _, rest = text.partition(START + "\n")
    block, _, tail = rest.partition(END + "\n")
    old = set(block.splitlines())
    new = (old | {f"/{entry}" for entry in add}) - {f"/{entry}" for entry in drop}
    if new == old:
        return
    if head and not head.endswith("\n"):
        head += "\n"
    block = "\n".join([START, *sorted(new), END, ""]) if new else ""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    files.replace_keeping_mode(path, os.fsencode(head + block + tail))
