"""Which project a checkout joins when the person has a token, creating it if need be."""

import contextlib
import os
import re

from genes.checks.git import GitError, git
from genes.client.remote.server import ServerRefused, call
from genes.client.setup.local_server import local_url
from genes.client.setup.remotes import own_address, remotes_of
from genes.client.storage import files
from genes.client.storage.connection import client_dir, git_dir
from genes.client.worktree.git import worktrees
from learning.errors import GeneTreeError

SLUG = r"[a-z0-9][a-z0-9_-]{0,63}"
PROJECT_SETTING = "genetree.project"


def choose_project(url: str, token: str, root: str, named: str | None) -> str:
    if named:
        return named if _is_member(url, token, named) else _create(url, token, named)
    answer = call(url, token, "POST", "/remotes/projects", {"remotes": remotes_of(root)})
    found: list[str] = answer["items"]
    if len(found) > 1:
        raise GeneTreeError(
            f"This repository's remote belongs to the projects {' and '.join(found)}. Choose with "
            "--project. An admin can remove a remote on a project's Agents page."
        )
    return found[0] if found else _named_after_folder(url, token, root)


def _succeeds(url: str, token: str, method: str, path: str, body: object = None) -> bool:
    try:
        call(url, token, method, path, body)
    except ServerRefused as error:
        if error.status in (404, 409):
            return False
        raise
    return True


def _is_member(url: str, token: str, slug: str) -> bool:
    return _succeeds(url, token, "GET", f"/projects/{slug}")


def _create(url: str, token: str, slug: str) -> str:
    if not _succeeds(url, token, "POST", "/projects", {"slug": slug}):
        raise GeneTreeError(
            f"The name {slug} is taken. Ask that project's admin to add you, or choose another "
            "name with --project."
        )
    print(f"Created the project {slug}.")
    return slug


def slug_of(root: str) -> str:
    name = os.path.basename(worktrees(root)[0]).lower()
    return re.sub(r"[^a-z0-9_-]+", "-", name).strip("-_")[:60] or "project"


def _named_after_folder(url: str, token: str, root: str) -> str:
    """Two repositories can share a folder's name, and their rules must not mix."""
    base, identities = slug_of(root), _identities_of(root)
    for slug in (base, *(f"{base}-{n}" for n in range(2, 100))):
        known = set(files.names_in(_identities_folder(url, slug)))
        if not _is_member(url, token, slug):
            return _create(url, token, slug)
        if known & identities:
            return slug
        if not known:
            if url != local_url():
                raise GeneTreeError(
                    f"A project named {slug} exists. If it is this repository's, join it with "
                    f"`--project {slug}`; if not, choose another name with --project."
                )
            print(f"Joining the project {slug}, which no other checkout here has used.")
            return slug
        print(f"The project {slug} is another repository's (`--project {slug}` would share it).")
    raise GeneTreeError("Name the project with --project.")


def _server_name(url: str) -> str:
    """The local server keeps its name on another port."""
    return "local" if url == local_url() else url


def _identities_folder(url: str, slug: str) -> str:
    return client_dir("projects", files.digest(_server_name(url), slug))


def _identities_of(root: str) -> set[str]:
    """A checkout and its clones have one of these in common: a folder, or a remote."""
    return {files.digest(worktrees(root)[0]), files.digest(own_address(root))}


def remember_repository(url: str, slug: str, root: str) -> None:
    for identity in _identities_of(root):
        files.claim(os.path.join(_identities_folder(url, slug), identity))
    if git_dir(root):
        git(root, "config", PROJECT_SETTING, f"{slug} {_server_name(url)}")


def last_project(root: str) -> tuple[str, str] | None:
    """The server and the project of a checkout that has been moved since it was connected."""
    with contextlib.suppress(GitError):  # It never was.
        slug, _, server = git(root, "config", "--local", PROJECT_SETTING).strip().partition(" ")
        url = local_url() if server == "local" else server
        if url and re.fullmatch(SLUG, slug):
            return url, slug
    return None
