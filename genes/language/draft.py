"""A gene as an author writes it, before any gate has seen it."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

Kind = Literal["guard", "tool", "skill", "schedule", "lesson"]
Json = dict[str, Any]


@dataclass(frozen=True)
class Draft:
    kind: Kind
    quote: str
    """An exact substring of the message."""
    sentence: str
    """One line, shown to people and told to agents."""
    text: str = ""
    definition: Json | None = None
    violating: tuple[Json, ...] = ()
    compliant: tuple[Json, ...] = ()
    cadence: str = ""
    """Five-field cron, for schedules."""
    ends_at: datetime | None = None
    """When a temporary rule stops holding."""
    paths: tuple[str, ...] = ()
    """Globs of the files that a text rule is about. A guard's are in its definition."""

    def as_text(self, kind: Literal["skill", "lesson"]) -> "Draft":
        """The same words, with nothing that a program would run."""
        return replace(self, kind=kind, definition=None, violating=(), compliant=(), cadence="")
