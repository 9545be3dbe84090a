"""Requests to the GeneTree server. urllib, because httpx takes longer to import than a hook has."""

import http.client
import json
import ssl
import time
import urllib.request
from functools import cache
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any
from urllib.parse import urlsplit

from genes.client.storage.connection import NO_SERVER, Connection
from learning.errors import GeneTreeError
from learning.proof import PROOF_SECONDS, make_challenge

TIMEOUT = 15.0
# A whole request may take this many timeouts.
MOST_TIMEOUTS = 3
POLL_SECONDS = 0.1
UNKNOWN_CHECKOUT = (
    "The server no longer knows this checkout: its token was revoked or its project deleted."
)


class ServerUnreachable(GeneTreeError):
    """No usable answer. The same request may work later."""

    def __init__(self, message: str, *, hung: bool = False) -> None:
        super().__init__(message)
        self.hung = hung


class ServerUnproven(ServerUnreachable):
    """Something answers, but has not shown that it issued the token. Nothing it says counts."""


class ServerRefused(GeneTreeError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


# When each address last proved itself for a token, by `time.monotonic`.
_proved: dict[tuple[str, str], float] = {}


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


@cache
def _opener(url: str) -> urllib.request.OpenerDirector:
    """Follows no redirect, which would hand the token to another address."""
    opener = urllib.request.OpenerDirector()
    if not is_loopback(url):
        opener.add_handler(urllib.request.ProxyHandler())
    if url.startswith("https:"):
        opener.add_handler(urllib.request.HTTPSHandler(context=ssl.create_default_context()))
    else:
        opener.add_handler(urllib.request.HTTPHandler())
    return opener


def _fetch(url: str, outgoing: urllib.request.Request, timeout: float) -> tuple[int, bytes]:
    """In a thread, since a socket's timeout ends neither a name's lookup nor a trickling answer."""
    outcomes: SimpleQueue[tuple[int, bytes] | Exception] = SimpleQueue()

    def work() -> None:
        try:
            with _opener(url).open(outgoing, timeout=timeout) as response:
                outcomes.put((response.status, response.read()))
        except Exception as error:
            outcomes.put(error)

    Thread(target=work, daemon=True).start()
    try:
        outcome = outcomes.get(timeout=timeout * MOST_TIMEOUTS)
    except Empty:
        raise TimeoutError("timed out") from None
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _exchange(url: str, outgoing: urllib.request.Request, timeout: float) -> tuple[int, bytes]:
    try:
        status, content = _fetch(url, outgoing, timeout)
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "reason", error)
        raise ServerUnreachable(
            f"The server at {url} does not answer ({getattr(cause, 'strerror', None) or cause}).",
            hung=isinstance(cause, TimeoutError),
        ) from None
    if status >= 500 or status == 429:
        raise ServerUnreachable(f"The server at {url} cannot answer now (HTTP {status}).")
    return status, content


def _require_proof(url: str, token: str, timeout: float) -> None:
    address, expected = make_challenge(url, token)
    outgoing = urllib.request.Request(address, headers={"User-Agent": "genetree"})
    if _exchange(url, outgoing, timeout) != (200, expected):
        raise ServerUnproven(
            f"What answers at {url} is not the GeneTree server that issued the token: it is "
            "another program or an older version, or the token is wrong."
        )
    _proved[url, token] = time.monotonic()


def call(
    url: str, token: str, method: str, path: str, body: object = None, *, timeout: float = TIMEOUT
) -> Any:
    """One API call; `path` is relative to /api/v1."""
    headers = {"Content-Type": "application/json", "User-Agent": "genetree"}
    if token:
        if time.monotonic() - _proved.get((url, token), -PROOF_SECONDS) >= PROOF_SECONDS:
            _require_proof(url, token, timeout)
        headers["Authorization"] = f"Bearer {token}"
    data = None if body is None else json.dumps(body).encode()
    outgoing = urllib.request.Request(f"{url}/api/v1{path}", data, headers, method=method)
    status, content = _exchange(url, outgoing, timeout)
    if token and status >= 300:
        # A refusal drops rules or events, and the port may have changed hands since the proof.
        _require_proof(url, token, timeout)
    try:
        answer = json.loads(content) if content or status >= 300 else None
    except ValueError:
        problem = f"The server at {url} did not answer as GeneTree does (HTTP {status})."
        # A proxy's page says nothing about our token or project.
        raise (
            ServerRefused(problem, status) if status == 413 else ServerUnreachable(problem)
        ) from None
    if status >= 300:
        detail = answer.get("detail") if isinstance(answer, dict) else None
        raise ServerRefused(str(detail or f"The server refused (HTTP {status})."), status)
    return answer


def request(
    connection: Connection, method: str, path: str, body: object = None, *, timeout: float = TIMEOUT
) -> Any:
    """One API call; `path` is relative to /api/v1/projects/{project}."""
    if not connection.token:
        raise ServerUnreachable(NO_SERVER)
    full_path = f"/projects/{connection.project}/{path.lstrip('/')}"
    try:
        return call(connection.url, connection.token, method, full_path, body, timeout=timeout)
    except ServerRefused as error:
        if error.status == 401:
            raise ServerRefused(f"{UNKNOWN_CHECKOUT} Run `genetree connect` again.", 401) from None
        raise


def await_settled(connection: Connection, path: str, deadline: float) -> Any:
    """A message or gene once its jobs are done, or as it stands at a `time.monotonic` deadline."""
    while not (found := request(connection, "GET", path))["settled"]:
        if time.monotonic() > deadline:
            break
        time.sleep(POLL_SECONDS)
    return found
