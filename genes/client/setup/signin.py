"""The three ways to an agent's token: a given token, the local server, and the browser."""

from __future__ import annotations

import contextlib
import os
import re
import socket
import subprocess
import sys
import time
import webbrowser
from collections.abc import Iterator
from dataclasses import dataclass

from genes.client.remote.server import ServerRefused, call
from genes.client.storage import files
from genes.client.storage.connection import client_dir, shared_git_dir
from genes.client.worktree.git import GitError, git, worktrees
from learning.errors import GeneTreeError
from learning.home import home_dir

SLUG = r"[a-z0-9][a-z0-9_-]{0,63}"


@dataclass(frozen=True)
class Grant:
    token: str
    project: str
    person: str
    borrowed: bool = False


def local_url() -> str:
    return files.read_line(os.path.join(home_dir(), "server", "url")).rstrip("/")


def run_on_local_server(*arguments: str) -> str:
    """Server commands load Django, so they run in a process of their own."""
    command = [sys.executable, "-P", "-m", "genetree_site", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if result.returncode:
        reason = result.stderr.strip().rpartition("\n")[2].removeprefix("genetree: ")
        raise GeneTreeError(f"`genetree {arguments[0]}` failed: {reason}")
    return result.stdout.strip()


def revoke(url: str, token: str) -> bool:
    try:
        call(url, token, "DELETE", "/me/token", timeout=5)
    except GeneTreeError as error:
        return isinstance(error, ServerRefused) and error.status == 401
    return True


def identify(url: str, token: str) -> dict[str, str] | None:
    """Whose token this is, or None if the server does not accept it."""
    try:
        identity: dict[str, str] = call(url, token, "GET", "/me")
    except ServerRefused as error:
        if error.status == 401:
            return None
        raise
    return identity


def sign_in(url: str, root: str, project: str | None, token: str) -> Grant:
    if token:
        return _with_token(url, root, project, token)
    if url == local_url():
        with _owners_token(url) as personal:
            return _with_token(url, root, project, personal)
    return _in_browser(url, root, project)


@contextlib.contextmanager
def _owners_token(url: str) -> Iterator[str]:
    with contextlib.suppress(ServerRefused):  # Make no token if the server is not running.
        call(url, "", "GET", "/me")
    token = run_on_local_server("token")
    try:
        yield token
    finally:
        revoke(url, token)


def _with_token(url: str, root: str, project: str | None, token: str) -> Grant:
    identity = identify(url, token)
    if identity is None:
        raise GeneTreeError(f"{url} does not accept the token in GENETREE_TOKEN.")
    if identity["token_kind"] == "agent":
        if project not in (None, identity["project"]):
            raise GeneTreeError(f"GENETREE_TOKEN only covers the project {identity['project']}.")
        return Grant(token, identity["project"], identity["person"], borrowed=True)
    slug = _named(url, token, project) if project else _after_folder(url, token, root)
    answer = call(url, token, "POST", f"/projects/{slug}/agent-tokens", {"label": _label(root)})
    return Grant(answer["token"], slug, answer["person"])


def _label(root: str) -> str:
    return f"{os.path.basename(root)} on {socket.gethostname()}"[:100]


def _is_member(url: str, token: str, slug: str) -> bool:
    try:
        call(url, token, "GET", f"/projects/{slug}")
    except ServerRefused as error:
        if error.status == 404:
            return False
        raise
    return True


def _create(url: str, token: str, slug: str) -> bool:
    try:
        call(url, token, "POST", "/projects", {"slug": slug})
    except ServerRefused as error:
        if error.status == 409:
            return False
        raise
    print(f"Created the project {slug}.")
    return True


def _named(url: str, token: str, slug: str) -> str:
    if _is_member(url, token, slug) or _create(url, token, slug):
        return slug
    raise GeneTreeError(
        f"The name {slug} is taken. Ask that project's admin to add you, or choose another name."
    )


def slug_of(root: str) -> str:
    name = os.path.basename(worktrees(root)[0]).lower()
    return re.sub(r"[^a-z0-9_-]+", "-", name).strip("-_")[:60] or "project"


def _after_folder(url: str, token: str, root: str) -> str:
    """Two repositories can share a folder's name, and their rules must not mix."""
    base, marks = slug_of(root), _marks_of(root)
    for slug in (base, *(f"{base}-{n}" for n in range(2, 100))):
        known = set(files.names_in(_memory(url, slug)))
        if not _is_member(url, token, slug):
            return _named(url, token, slug)
        if known & marks:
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


def _memory(url: str, slug: str) -> str:
    return client_dir("projects", files.digest("local" if url == local_url() else url, slug))


def _marks_of(root: str) -> set[str]:
    """A checkout and its clones have one of these in common: a place, or a remote."""
    places = [worktrees(root)[0]]
    if shared_git_dir(root):
        with contextlib.suppress(GitError):  # It has no remote.
            places.append(git(root, "remote", "get-url", "origin").strip())
    plain = (re.sub(r"^\w+://|^[^/]*@", "", re.sub(r"^\w+://", "", place)) for place in places)
    return {files.digest(p.replace(":", "/").removesuffix(".git").rstrip("/")) for p in plain}


def remember_repository(url: str, slug: str, root: str) -> None:
    for mark in _marks_of(root):
        files.claim(os.path.join(_memory(url, slug), mark))


def _in_browser(url: str, root: str, project: str | None) -> Grant:
    wish = {"project": project or slug_of(root), "label": _label(root)}
    login = call(url, "", "POST", "/device-logins", wish)
    print(f"To sign in, open {login['url']}")
    print(f"and confirm that it shows the code {login['code']}. Waiting...", flush=True)
    if sys.stdout.isatty() and login["url"].startswith(("http://", "https://")):
        webbrowser.open(login["url"])
    while True:
        time.sleep(1)
        try:
            answer = call(url, "", "POST", "/device-logins/claim", {"secret": login["secret"]})
        except ServerRefused as error:
            if error.status == 404:
                raise GeneTreeError("The sign-in expired. Run `genetree connect` again.") from None
            raise
        if answer and answer.get("token"):
            return Grant(answer["token"], answer["project"], answer["person"])
