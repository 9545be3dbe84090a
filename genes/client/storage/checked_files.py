"""Which file changes have been checked already, by any agent in this checkout.

The end of a turn reads it, so that no problem is handed over twice or to the wrong agent.
"""

from __future__ import annotations

import time

from genes.client.storage import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.checks.actions import Write
    from genes.client.storage.connection import Connection
    from genes.client.storage.turn import Turn

    Entry = dict[str, Any]

# One file an hour, so that old entries go without anyone rewriting a file that others append to.
HOUR = 3600


def content_digest(content: str | None) -> str:
    return "" if content is None else files.digest(content.replace("\r\n", "\n"))


def _start_of(write: Write) -> str:
    return content_digest(None if write.moved_from else write.before)


def note_checked(
    connection: Connection, turn: Turn, root: str, write: Write, fingerprints: list[str]
) -> None:
    now = time.time()
    entry = {
        "time": now,
        "root": root,
        "path": write.path,
        "before": _start_of(write),
        "after": content_digest(write.content),
        "problems": fingerprints,
        "conversation": turn.conversation,
        "view": turn.view,
    }
    files.append_record(connection.path("checked", str(int(now // HOUR))), entry)


def checked_since(connection: Connection, root: str, start: float) -> dict[str, list[Entry]]:
    by_path: dict[str, list[Entry]] = {}
    for name in files.names_in(connection.path("checked")):
        if name.isdigit() and int(name) >= start // HOUR:
            for entry in files.read_records(connection.path("checked", name)):
                if entry["root"] == root and entry["time"] >= start:
                    by_path.setdefault(entry["path"], []).append(entry)
    return by_path


def accounts_for(entries: list[Entry], write: Write) -> bool:
    """Whether the entries lead from the write's old content to its new one without a gap."""
    reached = {_start_of(write)}
    for entry in entries:
        if entry["before"] in reached:
            reached.add(entry["after"])
    return content_digest(write.content) in reached
