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

    def __init__(self, folder: str, conversation: str, root: str, subagent: str = "") -> None:
        self.folder = folder
        self.conversation = conversation
        self.subagent = subagent
        self.root = root
        self.id = ""
        self.view = ""
        self.generation: int | None = None
        self.message: str | None = None
        # The person's latest message. In a turn that the host began, it is an earlier turn's.
        self.last_message = ""
        # Digests of this turn's whole prompt, and of the one before.
        self.prompt = self.earlier_prompt = ""
        self.duty: int | None = None
        # Those that the host reads by itself.
        self.instruction_files: list[str] = []
        self.background = False
        self.continued = False
        self.reply_length = 0
        self.running = False
        self.left_work_running = False

    @classmethod
    def load(cls, connection: Connection, conversation: str, subagent: str = "") -> Turn:
        """A turn with no id if none has begun: its hooks then use the newest generation."""
        folder = connection.path("turns", files.digest(conversation, subagent))
        return cls(folder, conversation, connection.root, subagent)._restored()

    def _restored(self) -> Turn:
        try:
            vars(self).update(files.read_json(self.path("turn.json")) or {}, folder=self.folder)
        except (ValueError, TypeError):
            files.remove(self.path("turn.json"))  # The journal is still reported.
        return self

    def successor(self, root: str, message: str | None) -> Turn:
        turn = Turn(self.folder, self.conversation, root)
        turn.id, turn.running = files.unique_id(), True
        turn.message, turn.background = message, message is None
        turn.last_message = message or self.last_message
        return turn

    def inherit(self, parent: Turn, root: str) -> None:
        """Makes this subagent's run a part of its parent's turn."""
        vars(self).update(vars(parent), folder=self.folder, subagent=self.subagent, root=root)
        self.running, self.continued = True, False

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

    def is_new_compaction(self, summary: str) -> bool:
        """A host that shows the summary does so again with every request."""
        return not summary or files.claim(self.path(f"compaction-{files.digest(summary)}"))

    def mark_rules_due(self) -> None:
        files.claim(self.path("rules-due"))

    def take_rules_due(self) -> bool:
        return files.remove(self.path("rules-due"))

    def mark_asked(self, call: str) -> None:
        files.claim(self.path(f"asked-{call}"))

    def take_asked(self, call: str) -> bool:
        return files.remove(self.path(f"asked-{call}"))

    def defer(self, text: str) -> None:
        """Keeps text for the model until the host can take it."""
        if text:
            files.append_record(self.path("deferred"), text)

    def keep_notes(self, lines: list[str]) -> None:
        if lines:
            files.append_record(self.path("notes"), *lines)

    def take(self, name: str) -> list[str]:
        """The "deferred" texts or the "notes". Of several hooks that try, one gets them."""
        texts = files.read_records(self.path(name))
        return texts if texts and files.remove(self.path(name)) else []

    def drop_waiting_text(self) -> None:
        for name in "deferred", "notes":
            files.remove(self.path(name))

    def last_active(self) -> float:
        return max(files.modified_at(self.folder), files.modified_at(self.path("journal")))

    def abandoned(self) -> bool:
        return time.time() - self.last_active() > ABANDONED_AFTER


def all_turns(connection: Connection) -> list[Turn]:
    names = files.names_in(connection.path("turns"))
    return [Turn(connection.path("turns", name), "", "")._restored() for name in names]
