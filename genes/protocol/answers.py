"""What the server answers to a sync. The server validates by these; the client only type-checks."""

from typing import Any

# Before Python 3.12, pydantic reads only this TypedDict.
from typing_extensions import TypedDict


class ViewGene(TypedDict):
    id: int
    kind: str
    sentence: str
    text: str
    definition: dict[str, Any] | None
    told: bool
    held: bool
    state: str
    personal: bool
    locked: bool
    origin: str
    """The followed project that it comes from, or empty."""
    paths: list[str]
    """What a text rule is about; empty for everything. A guard's are in its definition."""
    stated_in: list[str]
    """This checkout's instruction files that already say it."""
    ends_at: float | None
    paused_until: float | None
    reminder: str


class ViewSkill(TypedDict):
    name: str
    files: dict[str, str]


class View(TypedDict):
    """One person's part of a generation."""

    etag: str
    project: str
    person: str | None
    generation: int
    erasures: int
    reads_turns: bool
    """A model will read diffs and replies. If not, they stay in the checkout."""
    genes: list[ViewGene]
    skills: list[ViewSkill]


class AgendaEntry(TypedDict):
    id: int
    kind: str
    text: str
    duty: int | None


class Refusal(TypedDict):
    id: str
    reason: str


class ConfirmedHit(TypedDict):
    gene: int
    path: str
    line: int
    excerpt: str


class SyncOut(TypedDict):
    protocol: int
    refused: list[Refusal]
    view: View | None
    settling: bool
    notices: list[str]
    agenda: list[AgendaEntry]
    propose: bool
    invitation: str
    """With `propose`, the text that asks the agent to read the last message."""
    confirmed_hits: list[ConfirmedHit]
