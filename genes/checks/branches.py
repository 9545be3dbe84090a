"""Which branch a checkout is on. Hooks ask, so it reads git's files and starts no process."""

import os

from genes.checks.context import Context
from genes.checks.document import Unchecked
from genes.checks.globs import listed_in

NOT_IN_GIT = "it depends on git's state, and this is no git checkout"


def lacking(what: str) -> Unchecked:
    return Unchecked(f'it depends on {what}, and no "context" says')


def is_on(patterns: list[str], context: Context) -> bool:
    return listed_in(patterns, current_branch(context))


def current_branch(context: Context) -> str:
    """Empty when HEAD is detached."""
    if context.root is None:
        if "branch" not in context.given:
            raise lacking("the branch")
        return str(context.given["branch"])
    folder = git_folder(context.root)
    if not folder:
        raise Unchecked(NOT_IN_GIT)
    head = _first_line(folder, "HEAD")
    if head.endswith("/.invalid"):  # With reftable, the file is only a placeholder.
        from genes.checks.git import git

        return git(context.root, "branch", "--show-current").strip()
    return head.partition("ref: refs/heads/")[2]


def git_folder(root: str) -> str:
    """Empty if `root` is not the top of a work tree."""
    if os.path.isdir(folder := os.path.join(root, ".git")):
        return folder
    linked = _first_line(root, ".git").partition("gitdir: ")[2]
    return linked and os.path.join(root, linked)


def shared_git_folder(root: str) -> str:
    """The same for all work trees of one repository."""
    folder = git_folder(root)
    return folder and os.path.realpath(os.path.join(folder, _first_line(folder, "commondir")))


def _first_line(folder: str, name: str) -> str:
    try:
        with open(os.path.join(folder, name), "rb") as file:
            return os.fsdecode(file.readline(4096).strip())
    except (OSError, ValueError):
        return ""
