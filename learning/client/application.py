"""The client that an application holds, in a blocking and an async form."""

import asyncio
import os
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, Self
from uuid import uuid4

from learning.client.reports import Reporter
from learning.client.transport import Transport
from learning.client.versions import ActiveVersion, CachedVersion
from learning.errors import GeneTreeError
from learning.home import home_dir
from learning.pipeline.content.templating import variables_in

FeedbackKind = Literal["correction", "preference", "outcome", "positive", "negative"]

# The user and version that this thread or task was last served, by the address of each target.
_served: ContextVar[Mapping[str, tuple[str, str]]] = ContextVar("served")


class _BaseClient:
    def __init__(
        self,
        url: str,
        token: str,
        project: str,
        *,
        max_age: float = 10,
        timeout: float = 3,
        cache_dir: str | os.PathLike[str] | None = None,
        pins: Mapping[str, str] | None = None,
        on_error: Callable[[GeneTreeError], object] | None = None,
    ) -> None:
        self._transport = Transport(url, token, project, timeout)
        self._folder = Path(cache_dir or Path(home_dir(), "client", "artifacts"))
        self._max_age, self._pins = max_age, dict(pins or {})
        self._cached: dict[tuple[str, str], CachedVersion] = {}
        self._reporter = Reporter(self._transport, self._folder, timeout, on_error)

    def _source(self, target: str, version: str = "") -> CachedVersion:
        key = (target, version or self._pins.get(target, ""))
        if key not in self._cached:
            self._cached.setdefault(key, CachedVersion(self._transport, self._folder, *key))
        return self._cached[key]

    def _serve(self, target: str, live: ActiveVersion, user: object) -> ActiveVersion:
        chosen = live.for_user(_name(user))
        served = {self._transport.base + target: (_name(user), chosen.version)}
        _served.set({**_served.get({}), **served})
        return chosen

    def _serve_for_values(
        self, target: str, live: ActiveVersion, values: Mapping[str, Any]
    ) -> ActiveVersion:
        """`user` picks the canary's side, unless it is one of the prompt's variables."""
        names = variables_in(live.content) if live.canary else ()
        is_variable = any(name.partition(".")[0] == "user" for name in names)
        return self._serve(target, live, None if is_variable else values.get("user"))

    def _version_served(self, target: str, user: object) -> str:
        """Empty where it could be either of two."""
        served_to, version = _served.get({}).get(self._transport.base + target, ("", ""))
        if version and _name(user) in ("", served_to):
            return version
        held = self._source(target).held
        if held is None or (held.canary and not _name(user)):
            return ""
        theirs = held.for_user(_name(user)).version
        # What was fetched for nobody may have been shown to this user.
        return "" if held.canary and version and not served_to and theirs != version else theirs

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
        objective: str = "",
        version: str = "",
        user: object = None,
        id: str = "",
    ) -> str:
        """Returns the experience's id at once. A `reward` is stored with it, both or neither."""
        texts = {"input": input, "output": output, "expected": expected, "kind": kind}
        origin = {"source": source, "source_run": source_run, "metadata": metadata}
        rewards = None if reward is None else [{"value": reward, "objective": objective}]
        evidence = {"feedback": feedback, "trajectory": trajectory, "rewards": rewards}
        version = version or self._version_served(target, user)
        return self._report(target, "experiences", id, version, texts | origin | evidence)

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
        version: str = "",
        user: object = None,
        id: str = "",
    ) -> str:
        """Returns its id at once. A reward for an experience counts for that one's version."""
        numbers = {"value": value, "weight": weight, "components": components}
        origin = {"objective": objective, "source": source, "provenance": provenance}
        version = version or ("" if experience else self._version_served(target, user))
        fields = {"experience": experience, **numbers, **origin}
        return self._report(target, "rewards", id, version, fields)

    def _report(
        self, target: str, ledger: str, key: str, version: str, fields: Mapping[str, Any]
    ) -> str:
        stamp = {"id": key or uuid4().hex, "time": datetime.now(UTC).isoformat()}
        self._reporter.report(target, ledger, {**stamp, "version": version, **fields})
        return stamp["id"]

    def _close(self) -> None:
        self._reporter.close()
        self._transport.close()


def _name(user: object) -> str:
    return "" if user is None else str(user)


class Client(_BaseClient):
    """Safe to share between threads. What it fetched stays on disk for when the server is down."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._close()

    def flush(self, timeout: float | None = None) -> bool:
        """Waits until every report has been sent, and says whether they were."""
        return self._reporter.flush(timeout)

    def active(
        self, target: str, *, user: object = None, version: str = "", max_age: float | None = None
    ) -> ActiveVersion:
        """At most `max_age` seconds old, unless the server is down."""
        source, age = self._source(target, version), self._max_age if max_age is None else max_age
        return self._serve(target, source.fresh(age) or source.fetch(age), user)

    def render(self, target: str, /, **values: Any) -> Any:
        return self._serve_for_values(target, self.active(target), values).render(**values)

    def request(self, target: str, input: Any = None, /, **values: Any) -> dict[str, Any]:
        return self._serve_for_values(target, self.active(target), values).request(input, **values)

    def route(self, target: str, text: str, *, user: object = None) -> str:
        return self.active(target, user=user).route(text)


class AsyncClient(_BaseClient):
    """As `Client`, with all that can wait for the server awaited. Reports never wait."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await asyncio.to_thread(self._close)

    async def flush(self, timeout: float | None = None) -> bool:
        return await asyncio.to_thread(self._reporter.flush, timeout)

    async def active(
        self, target: str, *, user: object = None, version: str = "", max_age: float | None = None
    ) -> ActiveVersion:
        source, age = self._source(target, version), self._max_age if max_age is None else max_age
        live = source.fresh(age) or await asyncio.to_thread(source.fetch, age)
        return self._serve(target, live, user)

    async def render(self, target: str, /, **values: Any) -> Any:
        return self._serve_for_values(target, await self.active(target), values).render(**values)

    async def request(self, target: str, input: Any = None, /, **values: Any) -> dict[str, Any]:
        live = await self.active(target)
        return self._serve_for_values(target, live, values).request(input, **values)

    async def route(self, target: str, text: str, *, user: object = None) -> str:
        return (await self.active(target, user=user)).route(text)
