"""A small client for applications: fetch what is active, use it, and report how it went."""

import hashlib
import json
import logging
import os
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self
from urllib.parse import quote
from uuid import uuid4

import httpx

from learning.errors import GeneTreeError
from learning.home import home_dir
from learning.pipeline import templating

if TYPE_CHECKING:
    from learning.pipeline.routing import Router

logger = logging.getLogger(__name__)
FeedbackKind = Literal["correction", "preference", "outcome", "positive", "negative"]
REPORT_TRIES = 3


class Unreachable(GeneTreeError):
    """The server is down or overloaded."""


class Refused(GeneTreeError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class ActiveVersion:
    version: str
    content: Any
    etag: str = ""

    def render(self, /, **values: Any) -> Any:
        """The content with each `{{name}}` filled in; a string if the content is one."""
        return templating.render(self.content, values)

    def route(self, text: str) -> str:
        return self._router.route(text)

    @cached_property
    def _router(self) -> "Router":
        from learning.pipeline.routing import Router

        return Router(self.content)


class Client:
    """Safe to share between threads. What it fetched stays on disk for when the server is down."""

    def __init__(
        self,
        url: str,
        token: str,
        project: str,
        *,
        max_age: float = 10,
        timeout: float = 3,
        cache_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        base = f"{url.rstrip('/')}/api/v1/projects/{quote(project, safe='')}/targets/"
        headers = {"Authorization": f"Bearer {token.strip()}"}
        self._http = httpx.Client(base_url=base, headers=headers, timeout=timeout)
        self._cache_dir = Path(cache_dir or Path(home_dir(), "client", "artifacts"))
        self._max_age = max_age
        self._held: dict[str, tuple[float, ActiveVersion]] = {}
        self._refreshing: dict[str, threading.Lock] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def active(self, target: str, *, max_age: float | None = None) -> ActiveVersion:
        """At most `max_age` seconds old, unless the server is down."""
        max_age = self._max_age if max_age is None else max_age
        asked_at, held = self._held.get(target, (0, None))
        if held and time.monotonic() - asked_at < max_age:
            return held
        # While one thread asks a server that may hang, the others carry on with what is held.
        turn = self._refreshing.setdefault(target, threading.Lock())
        if not turn.acquire(blocking=not (held and max_age)):
            assert held
            return held
        try:
            fresh = self._refresh(
                target, self._held.get(target, (0, None))[1] or self._load(target)
            )
            self._held[target] = (time.monotonic(), fresh)
            return fresh
        finally:
            turn.release()

    def render(self, target: str, /, **values: Any) -> Any:
        return self.active(target).render(**values)

    def route(self, target: str, text: str) -> str:
        return self.active(target).route(text)

    def record_experience(
        self,
        target: str,
        input: Any,
        output: Any = "",
        *,
        expected: Any = "",
        kind: FeedbackKind | None = None,
        feedback: Mapping[str, Any] | None = None,
        trajectory: Sequence[Any] | None = None,
        source: str = "",
        source_run: str = "",
        metadata: Mapping[str, Any] | None = None,
        reward: float | None = None,
        id: str = "",
    ) -> str:
        """Returns the experience's id. A `reward` is stored with it, both or neither."""
        texts = {"input": input, "output": output, "expected": expected, "kind": kind}
        origin = {"source": source, "source_run": source_run, "metadata": metadata}
        rewards = None if reward is None else [{"value": reward}]
        evidence = {"feedback": feedback, "trajectory": trajectory, "rewards": rewards}
        return self._report(target, "experiences", id, texts | origin | evidence)

    def record_reward(
        self,
        target: str,
        value: float,
        *,
        experience: str = "",
        weight: float = 1,
        components: Mapping[str, float] | None = None,
        objective: str = "",
        source: str = "",
        provenance: Mapping[str, Any] | None = None,
        id: str = "",
    ) -> str:
        numbers = {"value": value, "weight": weight, "components": components}
        origin = {"objective": objective, "source": source, "provenance": provenance}
        return self._report(target, "rewards", id, {"experience": experience, **numbers, **origin})

    def _report(self, target: str, ledger: str, key: str, fields: Mapping[str, Any]) -> str:
        # The id is chosen here, so that trying again after a lost answer adds nothing twice.
        key = key or uuid4().hex
        body = json.dumps({"id": key, **fields})
        for tries_left in reversed(range(REPORT_TRIES)):
            try:
                self._send("POST", target, ledger, {"Content-Type": "application/json"}, body)
                break
            except Unreachable:
                if not tries_left:
                    raise
                time.sleep(0.2)
        return key

    def _send(
        self, method: str, target: str, path: str, headers: dict[str, str], body: str | None = None
    ) -> httpx.Response:
        url = f"{quote(target, safe='')}/{path}"
        try:
            reply = self._http.request(method, url, headers=headers, content=body)
        except httpx.HTTPError as error:
            raise Unreachable(f"GeneTree did not answer ({type(error).__name__}).") from error
        if reply.status_code in (200, 201, 304):
            return reply
        try:
            detail = str(reply.json()["detail"])
        except (ValueError, LookupError, TypeError):
            detail = ""
        # A proxy in front of a stopped server answers too, though not in the API's form.
        if reply.is_server_error or reply.status_code == 429 or not detail:
            raise Unreachable(f"GeneTree's address answered {reply.status_code}.")
        raise Refused(detail, reply.status_code)

    def _refresh(self, target: str, held: ActiveVersion | None) -> ActiveVersion:
        try:
            reply = self._send(
                "GET", target, "active", {"If-None-Match": held.etag} if held else {}
            )
            if held and reply.status_code == 304:
                return held
            fresh = _parse(reply.content, reply.headers.get("ETag", ""))
        except Unreachable as error:
            if held is None:
                raise
            logger.warning("%s Using version %s of %s.", error, held.version, target)
            return held
        self._save(target, fresh)
        return fresh

    def _file(self, target: str) -> Path:
        name = hashlib.sha256(f"{self._http.base_url}{target}".encode()).hexdigest()[:32]
        return self._cache_dir / f"{name}.json"

    def _load(self, target: str) -> ActiveVersion | None:
        try:
            return ActiveVersion(**json.loads(self._file(target).read_bytes()))
        except (OSError, ValueError, TypeError):
            return None

    def _save(self, target: str, active: ActiveVersion) -> None:
        try:
            self._cache_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._cache_dir) as folder:
                draft = Path(folder, "draft")
                draft.write_text(json.dumps(vars(active)))
                draft.replace(self._file(target))
        except OSError as error:
            logger.warning(
                "Version %s of %s is held only in memory: %s", active.version, target, error
            )


def _parse(body: bytes, etag: str) -> ActiveVersion:
    try:
        answer = json.loads(body)
        return ActiveVersion(answer["version"], answer["content"], etag)
    except (ValueError, LookupError, TypeError):
        raise Unreachable("GeneTree's address answered with something else.") from None
