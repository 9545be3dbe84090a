"""What one agent's hooks share on disk: its turn, and a journal of what the turn has done.

Each hook is a process of its own. Those that run in parallel only ever append.
"""

from __future__ import annotations

import os
import time

from genes.client.storage import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.client.storage.connection import Connection

# After this long without a sign of life, an agent is taken to be gone.
ABANDONED_AFTER = 24 * 3600


class Turn:
    """The latest turn of a conversation's main agent, or the run of one subagent."""

    def __init__(self, folder: str, conversation: str, root: str) -> None:
        self.folder = folder
        self.conversation = conversation
        self.root = root
        self.id = ""
        self.view = ""
        self.generation: int | None = None
        self.message: str | None = None
        self.duty: int | None = None
        self.delivered: list[int] = []
        self.omitted: list[int] = []
        self.background = False
        self.continued = False
        self.reply_length = 0
        self.running = False
        self.left_work_running = False

    @classmethod
    def load(cls, connection: Connection, conversation: str, subagent: str = "") -> Turn:
        """A turn with no id if none has begun: its hooks then use the newest generation."""
        folder = connection.path("turns", files.digest(conversation, subagent))
        return cls(folder, conversation, connection.root)._restored()

    def _restored(self) -> Turn:
        try:
            vars(self).update(files.read_json(self.path("turn.json")) or {}, folder=self.folder)
        except (ValueError, TypeError):
            files.remove(self.path("turn.json"))  # The journal is still reported.
        return self

    def successor(self, root: str) -> Turn:
        turn = Turn(self.folder, self.conversation, root)
        turn.id, turn.running = files.unique_id(), True
        return turn

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def save(self) -> None:
        files.write_json(self.path("turn.json"), vars(self))

    def record(self, **entry: object) -> None:
        files.append_record(self.path("journal"), {"time": time.time(), **entry})

    def journal(self) -> list[dict[str, Any]]:
        return files.read_records(self.path("journal"))

    def clear_journal(self) -> None:
        files.remove(self.path("journal"))

    def commands(self) -> list[tuple[float, str]]:
        """The commands that were let through, each with its time."""
        return [(e["time"], e["command"]) for e in self.journal() if e.get("command")]

    def mark_forgotten(self, occasion: str = "") -> None:
        """The model has lost the rules. A named occasion counts only the first time."""
        if not occasion or files.claim(self.path(f"compaction-{files.digest(occasion)}")):
            files.claim(self.path("forgotten"))

    def take_forgotten(self) -> bool:
        return files.remove(self.path("forgotten"))

    def keep_notes(self, lines: list[str]) -> None:
        for line in lines:
            files.append_record(self.path("notes"), line)

    def take_notes(self) -> list[str]:
        lines = files.read_records(self.path("notes"))
        return lines if lines and files.remove(self.path("notes")) else []

    def last_active(self) -> float:
        return max(files.modified_at(self.folder), files.modified_at(self.path("journal")))

    def abandoned(self) -> bool:
        return time.time() - self.last_active() > ABANDONED_AFTER


def all_turns(connection: Connection) -> list[Turn]:
    names = files.names_in(connection.path("turns"))
    return [Turn(connection.path("turns", name), "", "")._restored() for name in names]
