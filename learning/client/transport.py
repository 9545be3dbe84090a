"""Requests to one project's targets."""

import os
import time
from typing import Any
from urllib.parse import quote

import httpx

from learning.errors import GeneTreeError
from learning.proof import PROOF_SECONDS, make_challenge


class Unreachable(GeneTreeError):
    """The server is down or overloaded."""


class Refused(GeneTreeError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Transport:
    def __init__(self, url: str, token: str, project: str, timeout: float) -> None:
        self.base = f"{url.rstrip('/')}/api/v1/projects/{quote(project, safe='')}/targets/"
        self._url, self._token, self._proved_at = url.rstrip("/"), token.strip(), -PROOF_SECONDS
        self._timeout, self._clients = timeout, dict[int, httpx.Client]()

    @property
    def _http(self) -> httpx.Client:
        """A forked process must not share its parent's connections."""
        if (pid := os.getpid()) not in self._clients:
            self._clients.setdefault(pid, httpx.Client(base_url=self.base, timeout=self._timeout))
        return self._clients[pid]

    def _require_proof(self) -> None:
        """Another program at the server's address gets no token, and is not believed."""
        address, expected = make_challenge(self._url, self._token)
        reply = self._http.get(address)
        if reply.content != expected:
            raise Unreachable(
                f"GeneTree's address answered {reply.status_code}, and not as the server that "
                "issued this token."
            )
        self._proved_at = time.monotonic()

    def close(self) -> None:
        self._http.close()

    def send(self, method: str, target: str, path: str, **options: Any) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        options["headers"] = headers | options.get("headers", {})
        try:
            if time.monotonic() - self._proved_at >= PROOF_SECONDS:
                self._require_proof()
            reply = self._http.request(method, f"{quote(target, safe='')}/{path}", **options)
            if reply.is_client_error:
                self._require_proof()
        except httpx.HTTPError as error:
            raise Unreachable(f"GeneTree did not answer ({type(error).__name__}).") from error
        if reply.is_success or reply.status_code == 304:
            return reply
        try:
            detail = str(reply.json()["detail"])
        except (ValueError, LookupError, TypeError):
            detail = "The request is too large." if reply.status_code == 413 else ""
        # A proxy in front of a stopped server answers too, though not in the API's form.
        if reply.is_server_error or reply.status_code == 429 or not detail:
            raise Unreachable(f"GeneTree's address answered {reply.status_code}.")
        raise Refused(detail, reply.status_code)
