"""Sending experiences and rewards from a thread, so that no request waits for GeneTree."""

import atexit
import hashlib
import json
import logging
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4
from weakref import WeakSet

from learning.client.transport import Refused, Transport, Unreachable
from learning.client.versions import write_whole
from learning.errors import GeneTreeError, InvalidInput, TooLarge

logger = logging.getLogger("learning.client")
MAX_WAITING = 10_000
BATCH_SIZE = 100
FIRST_PAUSE, LONGEST_PAUSE = 0.2, 30.0
# The thread then ends, so that a client which nobody closes can still be collected.
IDLE_SECONDS = 5

_open: "WeakSet[Reporter]" = WeakSet()


@atexit.register
def _close_all() -> None:
    for reporter in list(_open):
        reporter.close()


class _Report(NamedTuple):
    target: str
    ledger: str
    body: str


class Reporter:
    """Every report has its id, so sending it again after a lost answer adds nothing twice."""

    def __init__(
        self,
        transport: Transport,
        folder: Path,
        timeout: float,
        on_error: Callable[[GeneTreeError], object] | None,
    ) -> None:
        self._transport, self._timeout, self._on_error = transport, timeout, on_error
        self._folder = folder / f"unsent-{hashlib.sha256(transport.base.encode()).hexdigest()[:16]}"
        self._reset()
        _open.add(self)
        self._take_up_unsent()

    def _reset(self) -> None:
        self._pid = os.getpid()
        self._waiting: deque[_Report] = deque()
        self._changed, self._closed = threading.Condition(), threading.Event()
        self._thread: threading.Thread | None = None
        self._taken_up: list[Path] = []
        self._patient_until = 0.0

    def _own(self) -> None:
        """A forked process has no thread, and its parent sends what waited."""
        if self._pid != os.getpid():
            self._reset()

    def report(self, target: str, ledger: str, fields: Mapping[str, Any]) -> None:
        try:
            body = json.dumps(fields, default=_plain, allow_nan=False)
        except Exception as error:
            self._fail(InvalidInput(f"It cannot be written as JSON: {error}."))
            return
        self._own()
        if self._closed.is_set():
            self._keep([_Report(target, ledger, body)])
        elif len(self._waiting) >= MAX_WAITING:
            self._fail(TooLarge(f"{MAX_WAITING:,} reports already wait for the server."))
        else:
            self._add([_Report(target, ledger, body)])

    def _add(self, reports: list[_Report]) -> None:
        with self._changed:
            self._waiting += reports
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="genetree", daemon=True)
                self._thread.start()
            self._changed.notify_all()

    def flush(self, timeout: float | None = None) -> bool:
        self._own()
        with self._changed:
            seconds = self._timeout if timeout is None else timeout
            return self._changed.wait_for(lambda: not self._waiting, seconds)

    def close(self) -> None:
        """What cannot be sent in time stays on disk, for the next client of this project."""
        _open.discard(self)
        self.flush()
        with self._changed:
            self._closed.set()
            unsent = list(self._waiting)
            self._waiting.clear()
            self._changed.notify_all()
        if unsent and self._keep(unsent):
            self._forget_taken_up()

    def _keep(self, reports: list[_Report]) -> bool:
        try:
            write_whole(self._folder / f"{uuid4().hex}.json", json.dumps(reports))
        except OSError as error:
            self._fail(Unreachable(f"{len(reports)} could be neither sent nor kept: {error}."))
            return False
        logger.warning("%d unsent reports are kept in %s.", len(reports), self._folder)
        return True

    def _take_up_unsent(self) -> None:
        reports: list[_Report] = []
        for file in self._folder.glob("*.json"):
            # Another process may have sent and removed it meanwhile.
            with suppress(OSError, ValueError, TypeError):
                reports += map(_Report._make, json.loads(file.read_bytes()))
                self._taken_up.append(file)
        if reports:
            self._add(sorted(reports, key=lambda report: report.ledger != "experiences"))

    def _forget_taken_up(self) -> None:
        while self._taken_up:
            with suppress(OSError, IndexError):
                self._taken_up.pop().unlink()

    def _work(self) -> None:
        pause = FIRST_PAUSE
        while batch := self._next_batch():
            try:
                self._send(batch)
            # Whatever went wrong, this thread must live on.
            except Exception as error:
                if not isinstance(error, Refused):
                    self._patient_until = time.monotonic() + 2 * LONGEST_PAUSE
                if pause == FIRST_PAUSE and not self._closed.is_set():
                    logger.warning("%s Reports wait, and are sent later.", error)
                self._closed.wait(pause)
                pause = min(2 * pause, LONGEST_PAUSE)
            else:
                pause = FIRST_PAUSE
                self._remove(len(batch))

    def _next_batch(self) -> list[_Report]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed.is_set(), IDLE_SECONDS)
            if not self._waiting:
                self._thread = None
            first = islice(self._waiting, BATCH_SIZE)
            return list(takewhile(lambda each: each.target == self._waiting[0].target, first))

    def _remove(self, count: int) -> None:
        with self._changed:
            for _ in range(min(count, len(self._waiting))):
                self._waiting.popleft()
            if not self._waiting and not self._closed.is_set():
                self._forget_taken_up()
            self._changed.notify_all()

    def _send(self, batch: list[_Report]) -> None:
        ledgers = (
            f'"{ledger}": [{",".join(each.body for each in batch if each.ledger == ledger)}]'
            for ledger in ("experiences", "rewards")
        )
        try:
            body = f"{{{','.join(ledgers)}}}"
            reply = self._transport.send("POST", str(batch[0].target), "entries", content=body)
        except Refused as refusal:
            if len(batch) == 1:
                # After an outage, another process may have yet to send a reward's experience.
                if "has no experience" in str(refusal) and time.monotonic() < self._patient_until:
                    raise
                self._fail(refusal)
                return
            # A request is all or nothing, and one bad report must not cost the others.
            for report in batch:
                self._send([report])
        else:
            if redacted := reply.json().get("rows_redacted"):
                logger.warning("GeneTree replaced a secret in %d reports.", redacted)

    def _fail(self, error: GeneTreeError) -> None:
        logger.error("A report to GeneTree was dropped. %s", error)
        try:
            if self._on_error:
                self._on_error(error)
        except Exception:
            logger.exception("on_error raised.")


def _plain(value: Any) -> Any:
    """An SDK's answer, a mapping or a date is sent as the nearest JSON."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):
        return value.tolist()
    return dict(value) if isinstance(value, Mapping) else str(value)
