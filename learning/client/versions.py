"""Fetched versions, held in memory and on disk for when the server is down."""

import hashlib
import json
import logging
import tempfile
import threading
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from learning.client.transport import Transport, Unreachable
from learning.pipeline.content import prompts, templating
from learning.pipeline.content.routing import Router
from learning.pipeline.releases.shares import is_in_share

logger = logging.getLogger("learning.client")


@dataclass(frozen=True)
class ActiveVersion:
    version: str
    content: Any
    etag: str = ""
    canary: dict[str, Any] | None = None

    def render(self, /, **values: Any) -> Any:
        """The content with each `{{name}}` filled in; a string if the content is one."""
        return templating.render(self.content, values)

    def request(self, input: Any = None, /, **values: Any) -> dict[str, Any]:
        """The body of a Chat Completions request, as the gate sends it."""
        return prompts.build_request(self.content, input, **values)

    def route(self, text: str) -> str:
        return self._router.route(text)

    def for_user(self, user: str) -> "ActiveVersion":
        canary = self.canary
        is_chosen = canary and is_in_share(canary["version"], user, canary["share"])
        return self._canary if is_chosen else self

    @cached_property
    def _canary(self) -> "ActiveVersion":
        assert self.canary
        return ActiveVersion(self.canary["version"], self.canary["content"])

    @cached_property
    def _router(self) -> Router:
        return Router(self.content)


def write_whole(file: Path, text: str) -> None:
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(0o600)
        draft.write_text(text)
        draft.replace(file)


class CachedVersion:
    """What one target serves, or one pinned version of it."""

    def __init__(self, transport: Transport, folder: Path, target: str, pin: str) -> None:
        self._transport, self._target, self._pin = transport, target, pin
        address = f"{transport.base}{target}{pin and f'?{pin}'}"
        self._file = folder / f"{hashlib.sha256(address.encode()).hexdigest()[:32]}.json"
        self._refreshing, self._asked_at = threading.Lock(), 0.0
        self.held: ActiveVersion | None = None

    def fresh(self, max_age: float) -> ActiveVersion | None:
        return self.held if time.monotonic() - self._asked_at < max_age else None

    def fetch(self, max_age: float) -> ActiveVersion:
        # While one thread asks a server that may hang, the others carry on with what is held.
        if not self._refreshing.acquire(blocking=not (self.held and max_age)):
            assert self.held
            return self.held
        try:
            if fresh := self.fresh(max_age):
                return fresh
            self.held = self._refresh(self.held or self._load())
            self._asked_at = time.monotonic()
            return self.held
        finally:
            self._refreshing.release()

    def _refresh(self, held: ActiveVersion | None) -> ActiveVersion:
        headers = {"If-None-Match": held.etag} if held else {}
        pin = {"version": self._pin} if self._pin else {}
        try:
            reply = self._transport.send("GET", self._target, "active", headers=headers, params=pin)
            if held and reply.status_code == 304:
                return held
            fresh = _parse(reply.content, reply.headers.get("ETag", ""))
        except Unreachable as error:
            if held is None:
                raise
            logger.warning("%s Using version %s of %s.", error, held.version, self._target)
            return held
        try:
            write_whole(self._file, json.dumps(vars(fresh)))
        except OSError as error:
            logger.warning(
                "%s of %s is held only in memory: %s", fresh.version, self._target, error
            )
        return fresh

    def _load(self) -> ActiveVersion | None:
        try:
            return ActiveVersion(**json.loads(self._file.read_bytes()))
        except (OSError, ValueError, TypeError):
            return None


def _parse(body: bytes, etag: str) -> ActiveVersion:
    try:
        answer = json.loads(body)
        return ActiveVersion(answer["version"], answer["content"], etag, answer.get("canary"))
    except (ValueError, LookupError, TypeError):
        raise Unreachable("GeneTree's address answered with something else.") from None
