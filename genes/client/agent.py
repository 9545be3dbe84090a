"""GeneTree for an agent that you write yourself. It runs the same core as the hooks."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypedDict, Unpack

from genes.checks.actions import (
    Action,
    Command,
    Fetch,
    McpCall,
    PlannedWrite,
    Read,
    Reply,
    Write,
    relative_path,
)
from genes.client.hooks import delivery, hits, tool_calls
from genes.client.hooks.problems import ASK, Problem, describe, paragraphs, way_out
from genes.client.hooks.session import Session
from genes.client.hooks.steps import at_step
from genes.client.hooks.turn_end import end_turn
from genes.client.hooks.turn_report import close_conversation
from genes.client.hooks.turn_start import begin_turn
from genes.client.hooks.writes import check_writes
from genes.client.hosts import tools
from genes.client.hosts.base import Host, Kind, Step, ToolCall, as_mapping
from genes.client.remote.sync import Exchange
from genes.client.storage import files
from genes.client.storage.connection import Connection, client_dir, require_connection
from genes.client.storage.notes import Notes
from genes.client.worktree.snapshots import PendingSnapshot
from learning.errors import InvalidInput

__all__ = [
    *("Command", "Fetch", "McpCall", "PlannedWrite", "Read", "Reply", "Write"),
    *("Conversation", "Feedback", "Problem", "Start"),
]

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
    # What to tell the model. Before an action, it means that the action must not go ahead.
    text: str = ""
    notes: Sequence[str] = ()
    # If set, put `text` to the person instead, and go ahead if they say yes.
    asks: bool = False
    # More for the model, which stops nothing: a warning, or the rules about the action's paths.
    context: str = ""


class _Options(TypedDict, total=False):
    context_bytes: int
    keeps_context: bool
    can_ask: bool


@dataclass(kw_only=True)
class _CustomHost(Host):
    context_bytes: int
    keeps_context: bool
    asks: bool
    name = "custom"
    reports_commands = False

    def can_ask(self) -> bool:
        return self.asks


class Conversation:
    """One conversation between a person and your agent. Use it from one thread at a time."""

    def __init__(
        self,
        connection: Connection,
        id: str | None = None,
        *,
        context_bytes: int = 10_000,
        keeps_context: bool = False,
        can_ask: bool = False,
    ) -> None:
        self.id = _checked_id(id)
        self._connection = connection
        self._host = _CustomHost(
            context_bytes=context_bytes, keeps_context=keeps_context, asks=can_ask
        )

    @classmethod
    def in_checkout(
        cls, path: str | os.PathLike[str] = ".", id: str | None = None, **options: Unpack[_Options]
    ) -> Conversation:
        """For an agent that works in a folder where `genetree connect` has run."""
        return cls(require_connection(path), id, **options)

    @classmethod
    def with_token(
        cls,
        url: str,
        project: str,
        token: str,
        id: str | None = None,
        **options: Unpack[_Options],
    ) -> Conversation:
        """For an agent with no checkout. Its cache and queue live under GENETREE_HOME."""
        key = files.digest(url, project, token)
        folder = os.path.realpath(client_dir("agents", key))
        connection = Connection(
            folder, folder, url=url.rstrip("/"), project=project, token=token, checkout=key
        )
        return cls(connection, id, **options)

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
        """Check a write after it is made, and anything else before. Needs no network."""
        session, feedback = self._session(), Feedback()
        call = None if isinstance(action, Reply | Write) else self._call(action)
        with session.notes:
            if call:
                feedback = self._check_before(session, call)
            elif isinstance(action, Write):
                feedback = self._check_write(session, action)
            else:
                problems = hits.decide_after(session, session.inspect(action), hits.AT_END)
                opening = "This breaks a rule of this project."
                feedback = Feedback(problems, describe(opening, problems, way_out(problems)))
        return replace(feedback, notes=session.notes.lines)

    def _check_write(self, session: Session, given: Write) -> Feedback:
        root = self._connection.root
        path = relative_path(given.path, root)
        if not path:
            return Feedback()
        write = Write(
            path, given.content, given.before, given.moved_from, context=session.context()
        )
        tool_calls.confirm(session, self._call(PlannedWrite(path)))
        text, problems = check_writes(session, [(root, write)])
        return Feedback(problems, text, context=self._rules_about(session, [path]))

    def _check_before(self, session: Session, call: ToolCall) -> Feedback:
        response, problems = tool_calls.before_tool(session, call, call.folder)
        rules = self._rules_about(session, tool_calls.touched_paths(session, call, call.folder))
        if response.decision:
            return Feedback(problems, response.text, asks=response.decision == ASK, context=rules)
        return Feedback(problems, context=paragraphs(response.text, rules))

    def _rules_about(self, session: Session, paths: list[str]) -> str:
        due = session.unheard_rules_about(paths) if self._host.keeps_context else []
        return delivery.path_rules(session, due)

    def finished(self, action: Action, *, passed: bool | None = None) -> None:
        """An action that `check` let through, or that the person confirmed, has happened."""
        session, call = self._session(), self._call(action)
        call.passed = passed
        with session.notes:
            tool_calls.after_tool(session, call, call.folder)

    def _call(self, action: Action) -> ToolCall:
        """The action as a host's tool call."""
        root = self._connection.root
        match action:
            case Command():
                call = ToolCall(Kind.COMMAND, action.command)
                call.shell, root = action.shell, os.path.join(root, action.cwd)
            case PlannedWrite():
                call = ToolCall(Kind.WRITE, paths=[os.path.join(root, action.path)])
                call.deleted, call.reports_content = call.paths * action.deletes, True
            case Read():
                kind = Kind.READ if action.pattern is None else Kind.SEARCH
                call = ToolCall(kind, action.pattern, [action.path])
                call.glob = action.glob
            case Fetch():
                call = ToolCall(Kind.FETCH, action.url)
            case McpCall():
                call = tools.mcp(action.server, action.tool, as_mapping(action.arguments))
            case _:
                raise InvalidInput(f"A {type(action).__name__} is not a tool call.")
        call.folder = root
        return tools.identified(call, {}, done=False)

    def compacted(self) -> str:
        """The model has lost its earlier context. Returns the rules again."""
        session = self._session()
        with session.notes:
            return at_step(session, Step(Kind.COMPACTED))
        return ""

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
        """Report an open turn, and drop its copies of files. Nothing is deleted on the server."""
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
