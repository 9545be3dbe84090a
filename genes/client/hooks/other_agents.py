"""Tells which of several agents in one checkout changed a file."""

from __future__ import annotations

import os
import time
from typing import TYPE_CHECKING, NamedTuple

from genes.client.storage import files
from genes.client.storage.conversation import ConversationState
from genes.client.storage.turn import all_turns
from genes.client.worktree.net_change import FILE_CLOCK_LAG

if TYPE_CHECKING:
    from genes.client.hooks.session import Session
    from genes.client.storage.conversation import Record

# A call whose end no hook has reported may be running for this long.
LONGEST_CALL = 600.0


class _Call(NamedTuple):
    text: str
    start: float
    end: float


def _calls(entries: list[Record]) -> list[_Call]:
    calls: list[_Call] = []
    ends: dict[str, float] = {}
    for entry in reversed(entries):
        if text := entry.get("started") or entry.get("writing"):
            end = ends.get(entry["call"], entry["time"] + LONGEST_CALL)
            calls.append(_Call(text, entry["time"], end))
        else:
            ends[entry["call"]] = entry["time"]
    return calls


class OtherAgents:
    """Those at work in the same folder. Each answers for its own calls when its turn ends."""

    def __init__(self, session: Session, root: str, since: float) -> None:
        self._root = root
        self._ours = self._calls_of(session.state, session.subagent, since)
        self._theirs: list[_Call] = []
        for turn in all_turns(session.connection):
            if turn.folder == session.turn.folder or not turn.running or turn.root != root:
                continue
            state = ConversationState.load(session.connection, turn.conversation)
            is_ours = turn.conversation == session.conversation and not session.host.names_subagents
            calls = self._ours if is_ours else self._theirs
            calls += self._calls_of(state, turn.subagent, since)

    def _calls_of(self, state: ConversationState, agent: str, since: float) -> list[_Call]:
        log = [e for e in state.activity.read() if (e["agent"], e["root"]) == (agent, self._root)]
        return [call for call in _calls(log) if call.end >= since]

    def wrote(self, path: str) -> bool:
        """No host says which command changed a file, so this goes by who was busy and named it."""
        if not self._theirs:
            return False
        changed = files.modified_at(os.path.join(self._root, path)) or time.time()
        ours, theirs = (
            [call for call in calls if call.start - FILE_CLOCK_LAG <= changed <= call.end]
            for calls in (self._ours, self._theirs)
        )
        name = os.path.basename(path)
        for calls, is_theirs in (ours, False), (theirs, True), (self._ours, False):
            if any(name in call.text for call in calls):
                return is_theirs
        return bool(theirs) and not ours
