"""The three ways to an agent's token: a given token, the local server, and the browser."""

from __future__ import annotations

import contextlib
import os
import re
import socket
import sys
import time
import webbrowser
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from genes.client.remote.server import ServerRefused, ServerUnproven, ServerUnreachable, call
from genes.client.setup.local_server import can_manage, run_on_local_server
from genes.client.setup.project_choice import choose_project, slug_of
from genes.client.setup.remotes import own_address, remotes_of
from genes.client.storage.connection import git_dir
from learning.errors import GeneTreeError


@dataclass(frozen=True)
class Grant:
    token: str
    project: str
    person: str
    borrowed: bool = False


def given_token() -> str:
    token = os.environ.get("GENETREE_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise GeneTreeError("GENETREE_TOKEN holds something other than one token.")
    return token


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
    except ServerUnproven:
        return None
    except ServerRefused as error:
        if error.status == 401:
            return None
        raise
    return identity


def sign_in(url: str, root: str, project: str | None, token: str) -> Grant:
    label = {"label": f"{os.path.basename(root)} on {socket.gethostname()}"[:100]}
    if not token and not can_manage(url):
        wishes = {"project": project, "folder": slug_of(root), "remotes": remotes_of(root)}
        answer = _in_browser(url, label | wishes)
        return Grant(answer["token"], answer["project"], answer["person"])
    with _signed_in(url, token) as (token, identity):
        if identity["token_kind"] == "agent":
            if project not in (None, covered := identity["project"]):
                raise GeneTreeError(f"GENETREE_TOKEN only covers the project {covered}.")
            return Grant(token, covered, identity["person"], borrowed=True)
        slug = choose_project(url, token, root, project)
        offer_remote(url, token, slug, root)
        answer = call(url, token, "POST", f"/projects/{slug}/agent-tokens", label)
        return Grant(answer["token"], slug, answer["person"])


def offer_remote(url: str, token: str, project: str, root: str) -> None:
    """The server takes it from an admin, and by an agent's token only if they have no teammate."""
    if git_dir(root):
        with contextlib.suppress(ServerRefused):
            call(url, token, "POST", f"/projects/{project}/remotes", {"address": own_address(root)})


def sign_in_machine(url: str, token: str) -> Any:
    """The `person`, and their `grants`: a token for each project, with the project's remotes."""
    label = {"label": f"every checkout on {socket.gethostname()}"[:100]}
    if not token and not can_manage(url):
        return _in_browser(url, label | {"machine": True})
    with _signed_in(url, token) as (token, identity):
        if identity["token_kind"] == "agent":
            raise GeneTreeError("--machine takes a personal token in GENETREE_TOKEN, or none.")
        return call(url, token, "POST", "/machine-tokens", label)


@contextlib.contextmanager
def _signed_in(url: str, given: str) -> Iterator[tuple[str, dict[str, str]]]:
    """With no token given, the local server's owner gets one for as long as it is needed."""
    if not given:
        _require_running(url)
    token = given or run_on_local_server("token")
    try:
        if identity := identify(url, token):
            yield token, identity
        elif given:
            raise GeneTreeError(
                f"{url} does not accept the token in GENETREE_TOKEN, or is not the server that "
                "issued it."
            )
        else:
            raise GeneTreeError(f"Another program answers at {url}. Start `genetree serve`.")
    finally:
        if not given:
            revoke(url, token)


def _require_running(url: str) -> None:
    """Asked before a token is made, which only the running server could revoke again."""
    try:
        call(url, "", "GET", "/me")
    except ServerRefused:
        return
    except ServerUnreachable as error:
        raise GeneTreeError(f"{error} Start it with `genetree serve`.") from None


def _in_browser(url: str, wishes: dict[str, Any]) -> Any:
    login = call(url, "", "POST", "/device-logins", wishes)
    if not isinstance(login, dict) or not {"url", "code", "secret"} <= login.keys():
        raise GeneTreeError(f"What answers at {url} is not a GeneTree server.")
    print(f"To sign in, open {login['url']}")
    print(f"and confirm that it shows the code {login['code']}. Waiting...", flush=True)
    if sys.stdout.isatty() and login["url"].startswith(("http://", "https://")):
        webbrowser.open(login["url"])
    secret = {"secret": login["secret"]}
    while not (answer := call(url, "", "POST", "/device-logins/claim", secret)):
        time.sleep(1)
    return answer
