"""Events that wait for the server: one file each, so parallel hooks need no lock."""

from __future__ import annotations

import errno
import os
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from genes.client.storage import fastjson, files
from genes.client.storage.clock import Moment
from genes.client.storage.connection import Connection

Event = dict[str, Any]

MAX_EVENTS = 2_000
BATCH_EVENTS = 50
BATCH_BYTES = 500_000
TEXT_LIMITS = {"text": 50_000, "reply": 2_000, "diff": 6_000, "summary": 500, "commands": 500}
# A longer text loses its middle first, far from all that is kept.
LONGEST_REDACTED = 1_000_000
IDENTIFIERS = frozenset({"id", "type", "conversation", "turn", "message", "timezone", "outcome"})
# A person's words and their withdrawal outlast reports when the queue overflows.
EXPENDABLE = ("-turn.json", "-fault.json")
# Space that is set aside, so that a full disk loses no correction.
SPARE_FILES, SPARE_BYTES = 8, 16_384
GAP = "\n[...]\n"


def trimmed(text: str, limit: int) -> str:
    """Keeps both ends: a rule often follows a long paste."""
    if len(text) <= limit:
        return text
    half = (limit - len(GAP)) // 2
    return text[:half] + GAP + text[-half:]


def _cleaned(value: Any, field: str = "") -> Any:
    if isinstance(value, Mapping):
        return {key: _cleaned(item, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_cleaned(item, field) for item in value]
    if not isinstance(value, str):
        return value
    text = value.encode("utf-8", "replace").decode().replace("\0", "")
    if field in IDENTIFIERS:
        return text
    from learning.privacy.redaction import redact

    # Redaction comes first, because a cut can part a secret from the label that gives it away.
    return trimmed(redact(trimmed(text, LONGEST_REDACTED)), TEXT_LIMITS.get(field, 100_000))


def prepare(event: Mapping[str, Any]) -> Event:
    """The event as it may leave this process: complete, redacted and within the limits."""
    prepared: Event = _cleaned({"id": files.unique_id(), "conversation": "cli", **event})
    return prepared | ({"said": Moment.now()} if prepared["type"] == "message" else {})


def outgoing(event: Event, *, reads_turns: bool) -> Event:
    """The event as it is sent now."""
    sent = {key: value for key, value in event.items() if key != "said"}
    if "said" in event:
        sent["age"] = min(Moment(*event["said"]).age(), 10**9)
    return sent | ({"reply": "", "diff": ""} if event["type"] == "turn" and not reads_turns else {})


def reserve_space(connection: Connection) -> None:
    files.make_folder(connection.path("queue"))
    for number in range(SPARE_FILES):
        if not os.path.exists(path := connection.path("spare", str(number))):
            files.write_bytes(path, b" " * SPARE_BYTES)


def _write_into_spare(connection: Connection, path: str, event: Event) -> bool:
    """Overwriting a file takes no new space, and JSON may end in blanks."""
    for name in files.names_in(connection.path("spare"))[:1]:
        os.rename(connection.path("spare", name), taken := f"{path}.partial")
        with open(taken, "r+b") as file:
            file.write(fastjson.dumps(event))
        os.rename(taken, path)
        return True
    return False


def store(connection: Connection, event: Event) -> bool:
    """Returns whether the queue is full, so that older events had to go."""
    if not connection.token:
        return False  # There is no server.
    earlier = waiting(connection)
    # Names keep the order of events, also after the clock has been set back.
    number = max([time.time_ns(), *(_number(name) + 1 for name in earlier[-1:])])
    name = f"{number:020}-{files.unique_id()}-{event['type']}.json"
    try:
        files.write_json(connection.path("queue", name), event, durable=True)
    except OSError as error:
        is_wanted = error.errno in (errno.ENOSPC, errno.EDQUOT) and not name.endswith(EXPENDABLE)
        if not (is_wanted and _write_into_spare(connection, connection.path("queue", name), event)):
            raise
    names = sorted([*earlier, name], key=lambda name: not name.endswith(EXPENDABLE))
    drop(connection, names[:-MAX_EVENTS])
    return len(names) > MAX_EVENTS


def _number(name: str) -> int:
    return int(name[:20]) if name[:20].isdecimal() else 0


def queue_event(connection: Connection, event: Mapping[str, Any]) -> str:
    """Queue an event for the next sync and return its id, which is made up if it has none."""
    prepared = prepare(event)
    store(connection, prepared)
    return str(prepared["id"])


def waiting(connection: Connection) -> list[str]:
    return [name for name in files.names_in(connection.path("queue")) if name.endswith(".json")]


def drop(connection: Connection, names: list[str]) -> None:
    for name in names:
        files.remove(connection.path("queue", name))


def _read(path: str, tell: Callable[[str], None]) -> tuple[Event, int] | None:
    try:
        size, event = os.path.getsize(path), files.read_json(path)
    except FileNotFoundError:
        return None  # A parallel hook has just sent it.
    except ValueError:
        event = None
    if isinstance(event, dict) and "id" in event:
        if event.get("type") == "message":  # An earlier release noted the time only in the name.
            event.setdefault("said", Moment(_number(os.path.basename(path)) / 10**9))
        return event, size
    if files.remove(path):
        lost = "report" if path.endswith(EXPENDABLE) else "message; if it was a rule, say it again"
        tell(f"A damaged file in the event queue was dropped. It held one {lost}.")
    return None


def batches(connection: Connection, tell: Callable[[str], None]) -> Iterator[dict[str, Event]]:
    """Waiting events by file name, oldest first, in portions that the server stores quickly."""
    batch: dict[str, Event] = {}
    total = 0
    for name in waiting(connection):
        if found := _read(connection.path("queue", name), tell):
            event, size = found
            if batch and (len(batch) == BATCH_EVENTS or total + size > BATCH_BYTES):
                yield batch
                batch, total = {}, 0
            batch[name] = event
            total += size
    yield batch
