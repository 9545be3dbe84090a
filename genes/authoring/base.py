"""What an author is asked. Whoever writes a gene, it passes the same gates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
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


@dataclass(frozen=True)
class KnownRule:
    id: int
    kind: str
    sentence: str


@dataclass(frozen=True)
class Context:
    """What a reader is shown of one message, whether it is the agent or a configured model."""

    text: str
    now: datetime
    """When it was said, in the speaker's time zone."""
    marked: bool
    """The person says that it holds a rule."""
    nearest_rules: Sequence[KnownRule] = ()
    last_actions: Sequence[str] = ()
    last_reply: str = ""
    incident: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Proposal:
    draft: Draft
    personal: bool = False
    relations: Mapping[int, str] = field(default_factory=dict)
    """Whether it "repeats", "narrows" or "replaces" each of these genes."""
    revises: int | None = None
    """The gene whose new revision it is."""


@dataclass(frozen=True)
class Reading:
    proposals: Sequence[Proposal] = ()
    withdrawn: Sequence[int] = ()
    by_model: bool = False
    """If not, the sentences are the person's own words, and nobody has understood them."""


class Author(Protocol):
    faults: list[str]
    """What went wrong with the author itself, for the system records."""

    def read(self, context: Context, *, is_rule: bool) -> Reading:
        """What a message asks for. `is_rule` is the judge's word that it plainly holds a rule."""

    def merge(self, old: Draft, new: Draft) -> Draft | None:
        """One rule with every requirement of both, or None if they must stay two."""

    def harden(self, rule: Draft, violations: Sequence[str]) -> Draft | None:
        """A guard for a text rule that keeps being broken, if a program can check it."""

    def conclude(self, reply: str) -> Draft | None:
        """The lesson in an agent's reply."""

    def compare(self, evidence: Comparison) -> Findings: ...
