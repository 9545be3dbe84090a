"""GeneTree for an agent that you write yourself. It runs the same core as the hooks."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from genes.checks.actions import Action, Command, Reply, Write, relative_path
from genes.client.hooks import tool_calls
from genes.client.hooks.session import Problem, Session, describe
from genes.client.hooks.turn_end import end_turn
from genes.client.hooks.turn_report import close_conversation
from genes.client.hooks.turn_start import begin_turn
from genes.client.hosts.base import Host
from genes.client.remote.sync import Exchange
from genes.client.storage import files
from genes.client.storage.connection import Connection, client_dir, require_connection
from genes.client.storage.notes import Notes
from genes.client.worktree.snapshots import PendingSnapshot
from learning.errors import InvalidInput

__all__ = ["Command", "Conversation", "Feedback", "Problem", "Reply", "Start", "Write"]

LONGEST_ID = 100


@dataclass(frozen=True)
class Start:
    message_id: str
    # The rules and agenda, for the model's context. Empty if there are none.
    context: str
    # Lines for the person: what was learned, or that the server is away.
    notes: Sequence[str]


@dataclass(frozen=True)
class Feedback:
    problems: Sequence[Problem] = ()
    # What to tell the model. Empty when it has nothing to do.
    text: str = ""
    notes: Sequence[str] = ()


class _CustomHost(Host):
    name = "custom"


class Conversation:
    """One conversation between a person and your agent. Use it from one thread at a time."""

    def __init__(
        self, connection: Connection, id: str | None = None, *, context_bytes: int = 10_000
    ) -> None:
        self.id = _checked_id(id)
        self._connection = connection
        self._host = _CustomHost()
        self._host.context_bytes = context_bytes

    @classmethod
    def in_checkout(
        cls,
        path: str | os.PathLike[str] = ".",
        id: str | None = None,
        *,
        context_bytes: int = 10_000,
    ) -> Conversation:
        """For an agent that works in a folder where `genetree connect` has run."""
        return cls(require_connection(path), id, context_bytes=context_bytes)

    @classmethod
    def with_token(
        cls,
        url: str,
        project: str,
        token: str,
        id: str | None = None,
        *,
        context_bytes: int = 10_000,
    ) -> Conversation:
        """For an agent with no checkout. Its cache and queue live under GENETREE_HOME."""
        key = files.digest(url, project, token)
        folder = os.path.realpath(client_dir("agents", key))
        connection = Connection(
            folder, folder, url=url.rstrip("/"), project=project, token=token, checkout=key
        )
        return cls(connection, id, context_bytes=context_bytes)

    def _session(self) -> Session:
        return Session(self._connection, self._host, self.id, Notes(self._connection))

    def begin_turn(
        self, prompt: str, *, message_id: str | None = None, explicit: bool = False
    ) -> Start:
        """Record the person's words and fetch the rules. `explicit` says that they are a rule."""
        session, message_id = self._session(), _checked_id(message_id)
        message = {"id": message_id, "text": prompt, "explicit": explicit}
        pending = PendingSnapshot(self._connection.root)
        context = begin_turn(session, message if prompt.strip() else None, pending)
        return Start(message_id, context, session.notes.lines)

    def check(self, action: Action) -> Feedback:
        """Check a command before it runs, a write after it, or a draft reply. Needs no network."""
        session, root, old = self._session(), self._connection.root, 0
        problems: list[Problem] = []
        with session.notes:
            if isinstance(action, Command):
                command = Command(action.command, action.cwd, action.root or root)
                problems = tool_calls.check_command(session, command)
            elif isinstance(action, Reply):
                problems = session.record(session.inspect(action))
            elif path := relative_path(action.path, root):
                write = Write(path, action.content, action.before, action.moved_from)
                findings = tool_calls.check_write(session, root, write)
                problems, old = session.record(findings), findings.old
        text = describe("This breaks a rule of this project.", problems, old)
        return Feedback(problems, text, session.notes.lines)

    def end_turn(self, reply: str) -> Feedback:
        """Check the reply and unreported file changes, and report the turn.

        If the feedback has text, give it to the model and end the turn again. That happens once.
        """
        session = self._session()
        ending = end_turn(session, reply, PendingSnapshot(self._connection.root))
        return Feedback(ending.problems, ending.objection, session.notes.lines)

    def edit_message(self, message_id: str, text: str) -> Feedback:
        """The person changed an earlier message. What rested on the old words alone retires."""
        return self._send({"type": "edit", "message": message_id, "text": text})

    def roll_back(self, message_id: str) -> Feedback:
        """The person took a message back."""
        return self._send({"type": "rollback", "message": message_id})

    def close(self) -> None:
        """Forget this conversation's local state. Nothing is deleted on the server."""
        close_conversation(self._session())

    def _send(self, event: dict[str, str]) -> Feedback:
        exchange = Exchange(self._connection, self._host.name, self.id)
        exchange.add(event)
        exchange.attempt()
        return Feedback(notes=exchange.notes.lines)


def _checked_id(given: str | None) -> str:
    if given is not None and not 0 < len(given) <= LONGEST_ID:
        raise InvalidInput(f"An id takes between 1 and {LONGEST_ID} characters.")
    return given or files.unique_id()
