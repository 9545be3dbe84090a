"""Checks the part of a turn's net change that nobody has checked, and that is this agent's."""

from __future__ import annotations

import os
import time
from collections import Counter
from typing import TYPE_CHECKING

from genes.checks.actions import Reply, Write
from genes.client.hooks.session import Findings, Problem, Session
from genes.client.hooks.turn_report import turn_event
from genes.client.hooks.unfixed_hits import Reported, reported_in
from genes.client.storage import checked_files, files
from genes.client.storage.turn import all_turns
from genes.client.worktree.net_change import FILE_CLOCK_LAG, MOST_FILES, FileChange, NetChange
from genes.client.worktree.snapshots import PendingSnapshot, Snapshot

if TYPE_CHECKING:
    from genes.client.remote.sync import Exchange

TIME_LIMIT = 20.0
# Another agent's command that began this long before our turn may still be writing files.
LONGEST_COMMAND = 600.0


class Review:
    """`findings` holds what the agent has not heard yet, and `writes` all that it changed.

    `heard` names the hits in those writes that it has been, or is about to be, told of.

    Running one records nothing, so it can be thrown away when a newer generation arrives.
    """

    def __init__(self, session: Session, reply: str, start: Snapshot | None) -> None:
        self.session = session
        self.reply = reply
        self.start = start
        self.findings = Findings()
        self.writes: list[Write] = []
        self.heard: list[Reported] = []
        self._checked: list[tuple[Write, list[Problem]]] = []

    def run(self, pending: PendingSnapshot) -> None:
        with self.session.notes:
            if self.reply:
                self.findings.add(self.session.inspect(Reply(self.reply)))
            if self.start:
                self._review_files(self.start, pending)

    def report(self, exchange: Exchange) -> list[Problem]:
        """Queue the turn's report, and return the problems that the agent should hear of."""
        session, turn = self.session, self.session.turn
        problems = session.record(self.findings)
        with session.notes:
            exchange.add(turn_event(turn, self.reply, self.writes))
            turn.clear_journal()
            for write, found in self._checked:
                assert self.start
                session.mark_checked(self.start.root, write, found)
        return problems

    def _review_files(self, start: Snapshot, pending: PendingSnapshot) -> None:
        if start.root != pending.root:  # The agent has moved to another worktree.
            pending = PendingSnapshot(start.root)
        end = pending.snapshot()
        if end is None:
            return
        net = NetChange(start, end)
        checked = checked_files.checked_since(self.session.connection, start.root, start.at)
        others = _OtherAgents(self.session, start)
        deadline = time.monotonic() + TIME_LIMIT
        for change in net.changes:
            if time.monotonic() > deadline:
                net.skipped += 1
            else:
                self._review(change, checked.get(change.write.path, []), others)
        if net.skipped:
            self.session.notes.tell(
                f"{net.skipped:,} changed files were not checked: the end of a turn takes at most "
                f"{MOST_FILES:,} files and {TIME_LIMIT:.0f} seconds. `genetree check` checks all."
            )

    def _review(
        self, change: FileChange, entries: list[checked_files.Entry], others: _OtherAgents
    ) -> None:
        session, write = self.session, change.write
        theirs = [entry for entry in entries if entry["conversation"] != session.conversation]
        if checked_files.accounts_for(theirs, write) or (not entries and others.wrote(write.path)):
            return
        self.writes.append(write)
        # Our own writes are checked again if a newer generation has arrived since.
        valid = [
            entry for entry in entries if entry in theirs or entry["view"] == session.turn.view
        ]
        marks = [mark for entry in entries if entry not in theirs for mark in entry["problems"]]
        if not checked_files.accounts_for(valid, write):
            findings = self._inspect(change)
            findings.problems = _unheard(findings.problems, entries)
            self.findings.add(findings)
            self._checked.append((write, findings.problems))
            marks += [problem.fingerprint for problem in findings.problems]
        if marks:
            assert self.start
            self.heard.append(reported_in(self.start.root, write, marks))

    def _inspect(self, change: FileChange) -> Findings:
        path, content = change.write.path, change.write.content
        findings = self.session.inspect(change.write)
        for other in change.others if findings.problems else ():
            also_new = self.session.inspect(Write(path, content, other)).problems
            counts = Counter(p.fingerprint for p in findings.problems)
            counts -= Counter(p.fingerprint for p in also_new)
            findings.problems = _without(findings.problems, counts)
        return findings


def _without(problems: list[Problem], counts: Counter[str]) -> list[Problem]:
    kept = []
    for problem in problems:
        counts[problem.fingerprint] -= 1
        if counts[problem.fingerprint] < 0:
            kept.append(problem)
    return kept


def _unheard(problems: list[Problem], entries: list[checked_files.Entry]) -> list[Problem]:
    return _without(problems, Counter(mark for entry in entries for mark in entry["problems"]))


class _OtherAgents:
    """Other agents at work in the same folder. Each answers for its own commands when it ends."""

    def __init__(self, session: Session, start: Snapshot) -> None:
        self.root = start.root
        self._ours = [command for _, command in session.turn.commands()]
        self._theirs: list[tuple[float, str]] = []
        for turn in all_turns(session.connection):
            if turn.folder == session.turn.folder or not turn.running or turn.root != start.root:
                continue
            commands = [c for c in turn.commands() if c[0] > start.at - LONGEST_COMMAND]
            if turn.conversation == session.conversation and not session.host.names_subagents:
                self._ours += [command for _, command in commands]
            else:
                self._theirs += commands

    def wrote(self, path: str) -> bool:
        """No host says which command changed a file, so this goes by who named it and when."""
        name = os.path.basename(path)
        if not self._theirs or any(name in command for command in self._ours):
            return False
        changed = (files.modified_at(os.path.join(self.root, path)) or time.time()) + FILE_CLOCK_LAG
        return any(at <= changed and (name in c or not self._ours) for at, c in self._theirs)
