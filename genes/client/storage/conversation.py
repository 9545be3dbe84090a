"""What a conversation's hooks remember from one turn to the next, and after it is resumed."""

from __future__ import annotations

import os
import time

from genes.client.storage import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from genes.client.storage.connection import Connection

    Record = dict[str, Any]

KEPT_FOR = 30 * 24 * 3600
LARGEST_LOG = 1_000_000


class Log:
    """Records with their times. Hooks that run in parallel never move one."""

    def __init__(self, *path: str) -> None:
        self.path = os.path.join(*path)

    def add(self, **record: object) -> None:
        self.extend([record])

    def extend(self, records: list[Record]) -> None:
        files.append_record(self.path, *({"time": time.time(), **record} for record in records))

    def read(self) -> list[Record]:
        return sorted(files.read_records(self.path), key=lambda record: record["time"])

    def amend(self, change: Callable[[Record], Record]) -> None:
        """Blanks each record that changes and appends its new form, so no parallel one is lost."""
        with open(self.path, "r+b") as file:
            position = 0
            for line in file.read().split(b"\n"):
                for record in files.parse_records([line]):
                    if (new := change(record)) != record:
                        self.extend([new])
                        os.pwrite(file.fileno(), b" " * len(line), position)
                position += len(line) + 1

    def clear(self) -> None:
        files.remove(self.path)

    def trim(self) -> None:
        """Drops the older half of a log that has grown too large."""
        if os.path.exists(self.path) and os.path.getsize(self.path) > LARGEST_LOG:
            records = self.read()
            files.write_records(self.path, records[len(records) // 2 :])


class ConversationState:
    """Shared by the main agent and its subagents."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        # Commands and edits, for guards about order and to tell which agent changed a file.
        self.activity = Log(folder, "activity")
        # Ids and digests of hits, and what was decided about each.
        self.hits = Log(folder, "hits")
        # This turn's writes that had hits, to see at its end whether those were fixed.
        self.flagged = Log(folder, "flagged")
        # The main agent's.
        self.told = Told(self.path("told"))
        # The host's transcript, with its sizes at the last two prompts.
        self.prompts = self.path("prompts")
        # Exists until the transcript has shown whether the last prompt followed a rewind.
        self.maybe_rewound = self.path("maybe-rewound")

    @classmethod
    def load(cls, connection: Connection, conversation: str) -> ConversationState:
        """Its folder has the name of the main agent's turn's."""
        return cls(connection.path("conversations", files.digest(conversation, "")))

    def history(self, root: str, *, ends_are_reported: bool) -> list[Record]:
        """The edits and the commands that have run in one work tree, as guards take them."""
        log = [entry for entry in self.activity.read() if entry["root"] == root]
        ended = {entry["call"]: entry["time"] for entry in log if "ran" in entry}

        def has_ended(start: Record) -> bool:
            return bool(ended.get(start["call"], 0) >= start["time"])

        events = []
        for entry in log:
            if "edited" in entry:
                events.append({"edited": entry["edited"]})
            elif "ran" in entry:
                events.append(entry)
            elif "started" in entry and not (ends_are_reported or has_ended(entry)):
                where = {"cwd": entry["cwd"], "shell": entry["shell"]}
                events.append({"ran": entry["started"], "passed": None, **where})
        return events

    def may_be_rewound(self) -> bool:
        return os.path.exists(self.maybe_rewound)

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)


def all_conversations(connection: Connection) -> list[ConversationState]:
    names = files.names_in(connection.path("conversations"))
    return [ConversationState(connection.path("conversations", name)) for name in names]


def forget_old(connection: Connection) -> None:
    for state in all_conversations(connection):
        # Every prompt replaces a file in there.
        if time.time() - files.modified_at(state.folder) > KEPT_FOR:
            files.remove_folder(state.folder)


class Told:
    """The rules that one agent has been told, in order, each with a digest of its wording."""

    LEFT_OUT, FORGOTTEN = "left out", "forgotten"

    def __init__(self, path: str) -> None:
        self._path = path

    def read(self) -> dict[int, str]:
        records = files.read_records(self._path)
        return {gene: mark for _, marks in records for gene, mark in marks}

    def replace(self, marks: dict[int, str]) -> None:
        files.write_records(self._path, [["", list(marks.items())]])

    def forget(self) -> None:
        """The prompt is not kept, but the order in which it ranked the rules is."""
        self.replace(dict.fromkeys(self.read(), self.FORGOTTEN))

    def add(self, marks: dict[int, str]) -> set[int]:
        """Returns the rules that no parallel hook has added first."""
        author = files.unique_id()
        files.append_record(self._path, [author, list(marks.items())])
        first = set(marks)
        for other, theirs in files.read_records(self._path):
            if other == author:
                break
            first -= {gene for gene, mark in theirs if marks.get(gene) == mark}
        return first
