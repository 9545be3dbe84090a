"""Everything that one step of one agent needs, and the running of guards on its actions."""

from __future__ import annotations

import time

from genes.checks.context import Context
from genes.checks.engine import concerns, run_checks
from genes.client.hooks.problems import Findings, Problem
from genes.client.storage import cache, exceptions
from genes.client.storage.conversation import ConversationState, Told
from genes.client.storage.turn import Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.checks.actions import Action
    from genes.client.hosts.base import Host
    from genes.client.storage.connection import Connection
    from genes.client.storage.notes import Notes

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

    def log_activity(self, **entry: object) -> None:
        with self.notes:
            self.state.activity.add(
                **{"agent": self.subagent, "root": self.connection.root} | entry
            )
