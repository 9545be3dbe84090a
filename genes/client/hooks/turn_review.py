"""Checks the part of a turn's net change that nobody has checked, and that is this agent's."""

from __future__ import annotations

import os
import time
from collections import Counter

from genes.checks.actions import ChangeSet, Reply, Write
from genes.client.hooks import hits
from genes.client.hooks.other_agents import OtherAgents
from genes.client.hooks.problems import Findings, Problem
from genes.client.hooks.session import Session
from genes.client.hooks.writes import note_checked
from genes.client.storage import checked_files, files
from genes.client.worktree.content import read_content
from genes.client.worktree.net_change import MOST_FILES, FileChange, NetChange
from genes.client.worktree.snapshots import PendingSnapshot, Snapshot

TIME_LIMIT = 20.0


class Review:
    """`findings` holds what the agent has not heard about its files, and `writes` all of those.

    `overall` holds what is wrong with the reply and, if the turn `ends`, with its whole change.

    Running one records nothing, so it can be thrown away when a newer generation arrives.
    """

    def __init__(
        self, session: Session, reply: str, start: Snapshot | None, *, ends: bool = False
    ) -> None:
        self.session = session
        self.reply = reply
        self.start = start
        self.root = start.root if start else session.connection.root
        self.findings = Findings()
        self.overall = Findings()
        self.writes: list[Write] = []
        # What was wrong with the whole change when the turn first tried to end, and still is.
        self.unresolved: list[Problem] = []
        self._ends = ends
        self._whole: ChangeSet | None = None
        self._checked: list[tuple[Write, list[Problem]]] = []

    def run(self, pending: PendingSnapshot) -> None:
        session = self.session
        with session.notes:
            if self.reply:
                self.overall.add(session.inspect(Reply(self.reply)))
            if self.start:
                self._review_files(self.start, pending)
            if self._ends and session.concerns(ChangeSet.type):
                self._review_whole()

    def record(self) -> list[Problem]:
        """Returns the problems that the agent should hear of."""
        session, problems = self.session, []
        with session.notes:
            problems += hits.decide_after(session, self.findings)
            problems += hits.decide_after(session, self.overall, hits.AT_END)
            for write, found in self._checked:
                note_checked(session, self.root, write, found)
                if found:  # So that the agent may put the file back.
                    at = files.modified_at(os.path.join(self.root, write.path)) or time.time()
                    session.log_activity(call="", edited=write.path, root=self.root, time=at)
            if self._whole:
                starts = {w.path: [w.before, w.moved_from] for w in self._whole.writes}
                files.write_json(session.turn.path("changed"), [self._whole.base, starts])
        return problems

    def _review_whole(self) -> None:
        """A continued turn's review starts from its first end, so the earlier part is added."""
        session = self.session
        kept = files.read_json(session.turn.path("changed"))
        base, earlier = kept or (self.start.head if self.start else "", {})
        writes = {write.path: write for write in self.writes}
        for path, (before, moved_from) in earlier.items():
            content = read_content(os.path.join(self.root, path))
            writes[path] = Write(path, content, before, moved_from, by_hand=False)
        changed = [w for w in writes.values() if w.content != w.before or w.moved_from]
        context = session.context(self.root)
        self._whole = ChangeSet(changed, "turn_end", base=base, files_checked=True, context=context)
        findings = session.inspect(self._whole)
        heard = {hit["gene"] for hit in hits.of_turn(session) if hit["decision"] == hits.AT_END}
        self.unresolved = [problem for problem in findings.problems if problem.gene in heard]
        findings.problems = [problem for problem in findings.problems if problem.gene not in heard]
        self.overall.add(findings)

    def _review_files(self, start: Snapshot, pending: PendingSnapshot) -> None:
        if start.root != pending.root:  # The agent has moved to another worktree.
            pending = PendingSnapshot(start.root)
        end = pending.snapshot()
        if end is None:
            return
        net = NetChange(start, end)
        # In this order, an agent that finishes meanwhile is seen in the one or in the other.
        others = OtherAgents(self.session, start.root, start.at)
        checked = checked_files.checked_since(self.session.connection, start.root, start.at)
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
        self, change: FileChange, entries: list[checked_files.Entry], others: OtherAgents
    ) -> None:
        session, write = self.session, change.write
        theirs = [entry for entry in entries if entry["conversation"] != session.conversation]
        if checked_files.accounts_for(theirs, write) or (
            entries == theirs and others.wrote(write.path)
        ):
            return
        write.by_hand = False
        self.writes.append(write)
        # Our own writes are checked again if a newer generation has arrived since.
        valid = [
            entry for entry in entries if entry in theirs or entry["view"] == session.turn.view
        ]
        if not checked_files.accounts_for(valid, write):
            findings = self._inspect(change)
            heard = Counter(mark for entry in entries for mark in entry["problems"])
            findings.problems = _without(findings.problems, heard)
            self.findings.add(findings)
            self._checked.append((write, findings.problems))

    def _inspect(self, change: FileChange) -> Findings:
        path, content = change.write.path, change.write.content
        change.write.context = context = self.session.context(self.root)
        findings = self.session.inspect(change.write)
        for other in change.others if findings.problems else ():
            from_other = Write(path, content, other, by_hand=False, context=context)
            counts = Counter(p.fingerprint for p in findings.problems)
            counts -= Counter(p.fingerprint for p in self.session.inspect(from_other).problems)
            findings.problems = _without(findings.problems, counts)
        return findings


def _without(problems: list[Problem], counts: Counter[str]) -> list[Problem]:
    kept = []
    for problem in problems:
        counts[problem.fingerprint] -= 1
        if counts[problem.fingerprint] < 0:
            kept.append(problem)
    return kept
