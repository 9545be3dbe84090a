"""What an author is asked. Whoever writes a gene, it passes the same gates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from genes.language.draft import Draft


@dataclass(frozen=True)
class Comparison:
    """What periodic comparison shows an author. Rules are keyed by their gene's id."""

    corrected_turns: Sequence[str]
    clean_turns: Sequence[str]
    rules: Mapping[int, str]


@dataclass(frozen=True)
class Findings:
    skill_patches: Sequence[Draft] = ()
    system_faults: Sequence[tuple[str, str]] = ()
    """Each is an origin (host, tool or genetree) and a summary."""
    rules_without_effect: Sequence[int] = ()


class Author(Protocol):
    faults: list[str]
    """What went wrong with the author itself, for the system records."""

    def write(self, text: str, incident: Mapping[str, Any] | None) -> list[Draft]:
        """One draft for each requirement in a message that is known to hold a rule."""

    def merge(self, old: Draft, new: Draft) -> Draft | None:
        """One rule with every requirement of both, or None if they must stay two."""

    def harden(self, rule: Draft, violations: Sequence[str]) -> Draft | None:
        """A guard for a text rule that keeps being broken, if a program can check it."""

    def conclude(self, reply: str) -> Draft | None:
        """The lesson in an agent's reply."""

    def compare(self, evidence: Comparison) -> Findings: ...
