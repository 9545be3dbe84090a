"""Everything that one step of one agent needs, and the running of guards on its actions."""

from __future__ import annotations

import os
import time

from genes.checks import globs
from genes.checks.actions import relative_path
from genes.checks.context import Context
from genes.checks.engine import concerns, run_checks
from genes.client.hooks.problems import Findings, Problem
from genes.client.storage import cache, exceptions
from genes.client.storage.connection import nearest_connection
from genes.client.storage.conversation import ConversationState, Told
from genes.client.storage.turn import Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import TypeVar

    from genes.checks.actions import Action
    from genes.client.hosts.base import Host
    from genes.client.storage.connection import Connection
    from genes.client.storage.notes import Notes

    T = TypeVar("T")

CALL_SECONDS = 10
SUBJECTS = {"command": "a command", "reply": "a reply", "change": "the turn's change"}


class Session:
    def __init__(
        self,
        connection: Connection,
        host: Host,
        conversation: str,
        notes: Notes,
        *,
        subagent: str = "",
    ) -> None:
        self.connection = connection
        self.host = host
        self.conversation = conversation
        self.subagent = subagent
        self.notes = notes
        self.turn = Turn.load(connection, conversation, subagent)
        self.state = ConversationState.load(connection, conversation)
        self._loaded: tuple[str, cache.Checks] | None = None

    @property
    def pinned_view(self) -> str:
        return self.turn.view if self.turn.running else ""

    @property
    def checks(self) -> cache.Checks:
        """Those of the generation that this turn is pinned to."""
        if self._loaded is None or self._loaded[0] != self.pinned_view:
            self._loaded = self.pinned_view, cache.load_checks(self.connection, self.pinned_view)
        return self._loaded[1]

    @property
    def told(self) -> Told:
        return Told(self.turn.path("told")) if self.subagent else self.state.told

    def concerns(self, action_type: str, *, only_asking: bool = False) -> bool:
        compiled = self.checks.asking if only_asking else self.checks.compiled
        return bool(self.checks.sentences) and concerns(compiled, action_type)

    def suspended(self) -> set[int]:
        """The genes that have ended or are paused."""
        checks, now = self.checks, time.time()
        ended = {gene for gene, end in checks.ends.items() if end <= now}
        return ended | exceptions.paused(self.connection).keys() - checks.locked

    def context(self, root: str = "") -> Context:
        root, reported = root or self.connection.root, self.host.reports_commands
        return Context(root, lambda: self.state.history(root, ends_are_reported=reported))

    def inspect(self, action: Action, *, only_asking: bool = False) -> Findings:
        findings = Findings()
        if not self.checks.sentences:
            return findings
        checks, suspended = self.checks, self.suspended()
        verdict = run_checks(checks.asking if only_asking else checks.compiled, action)
        for hit in verdict.hits:
            if hit.gene not in suspended:
                rule, locked = checks.sentences[hit.gene], hit.gene in checks.locked
                place = hit.path, hit.line, hit.excerpt, hit.detail
                findings.problems.append(Problem(hit.gene, rule, *place, hit.strength, locked))
        findings.old = sum(n for gene, n in verdict.old.items() if gene not in suspended)
        findings.ran = verdict.ran - suspended
        subject = SUBJECTS.get(action.type) or getattr(action, "path", "a tool call")
        for gene in verdict.unchecked.keys() - suspended:
            findings.unchecked[gene] = f"{subject}: {verdict.unchecked[gene]}"
        return findings

    def in_time(self, items: Iterable[T]) -> Iterator[T]:
        """The files or addresses of one tool call, for as long as a hook may take."""
        deadline = time.monotonic() + CALL_SECONDS
        for item in items:
            if time.monotonic() > deadline:
                self.notes.tell(f"The check of a tool call was cut short after {CALL_SECONDS} s.")
                return
            yield item

    def record_runs(self, findings: Findings) -> None:
        """Notes which guards ran, and tells the person of those that could not."""
        if findings.ran or findings.unchecked:
            with self.notes:
                self.turn.record(ran=list(findings.ran), unchecked=list(findings.unchecked))
        fresh = [
            why
            for gene, why in findings.unchecked.items()
            if self.notes.is_new(f"unchecked {gene} {why.rpartition(': ')[2]}")
        ]
        if fresh:
            self.notes.tell(f"Not every guard could check {fresh[0]}")

    def rules_about(self, paths: Iterable[str]) -> set[int]:
        unique = set(filter(None, paths))
        all_names = "\n".join(unique)
        return {
            gene
            for gene, patterns in self.checks.scopes.items()
            for literal, _ in patterns
            if literal in all_names and any(globs.matches(patterns, path) for path in unique)
        }

    def unheard_rules_about(self, paths: list[str]) -> list[int]:
        about = self.rules_about(paths)
        told = self.told.read() if about else {}
        return [gene for gene in sorted(about) if told.get(gene, Told.LEFT_OUT) == Told.LEFT_OUT]

    def locate(self, path: str, cwd: str) -> tuple[str, str] | None:
        """The work tree that holds a file and its path there, unless it is outside the project."""
        absolute = os.path.realpath(os.path.join(cwd, path))
        owner = nearest_connection(os.path.dirname(absolute)) or self.connection
        if owner.folder != self.connection.folder:
            return None
        relative = relative_path(absolute, owner.root)
        return (owner.root, relative) if relative else None

    def log_activity(self, **entry: object) -> None:
        with self.notes:
            self.state.activity.add(
                **{"agent": self.subagent, "root": self.connection.root} | entry
            )
