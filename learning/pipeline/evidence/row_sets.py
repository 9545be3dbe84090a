"""Checked experiences and rewards, held by column.

A whole column is checked, converted and written in one call, which is what makes an import fast.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from learning.pipeline.evidence.schemas import ExperienceRow, RewardRow
from learning.pipeline.vocabulary import FeedbackKind

JSON_FIELDS = ("feedback", "trajectory", "metadata", "components", "provenance")


def time_texts(times: Sequence[datetime]) -> list[str]:
    """Times in UTC, as Django stores them in SQLite. Its PostgreSQL connections are in UTC too."""
    # This is several times as fast as `isoformat`.
    return to_json(times).decode().replace("T", " ")[2:-3].split('Z","')


def stored_form(field: str, value: Any) -> Any:
    if field in JSON_FIELDS:
        return to_json(value).decode()
    if field == "time":
        return time_texts([value])[0] if value else ""
    return str(value or "") if field == "kind" else value


def _blanks(model: type[BaseModel]) -> dict[str, Any]:
    return {
        name: stored_form(
            name, "" if each.is_required() else each.get_default(call_default_factory=True)
        )
        for name, each in model.model_fields.items()
        if name != "rewards"
    }


# Each field, and what it holds in a row that leaves it out.
EXPERIENCE_BLANKS, REWARD_BLANKS = _blanks(ExperienceRow), _blanks(RewardRow)


@dataclass
class RowSet:
    """`places` gives each row's position in its request or step, by which a problem is named."""

    places: Sequence[int]
    columns: dict[str, list[Any]]

    @classmethod
    def of(cls, fields: Collection[str], rows: Sequence[Any], places: Sequence[int]) -> "RowSet":
        return cls(places, {f: [stored_form(f, getattr(row, f)) for row in rows] for f in fields})

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, field: str) -> list[Any]:
        return self.columns[field]

    def __add__(self, other: "RowSet") -> "RowSet":
        columns = {field: cells + other[field] for field, cells in self.columns.items()}
        return RowSet([*self.places, *other.places], columns)

    def only(self, indexes: Sequence[int]) -> "RowSet":
        if len(indexes) == len(self):
            return self
        columns = {field: [cells[at] for at in indexes] for field, cells in self.columns.items()}
        return RowSet([self.places[at] for at in indexes], columns)

    def without(self, places: Collection[int]) -> "RowSet":
        if not places:
            return self
        return self.only([at for at, place in enumerate(self.places) if place not in places])

    def fill(self, field: str, others: Sequence[Any]) -> None:
        """Gives each row with nothing in that field the value at its index in `others`."""
        if not any(self[field]):
            self.columns[field] = list(others)
        elif not all(self[field]):
            self.columns[field] = [a or b for a, b in zip(self[field], others, strict=True)]


def attach(rewards: RowSet, experiences: RowSet) -> RowSet:
    """Completes rewards that came inside experiences. Their places are those ones' indexes."""

    def of_owners(field: str) -> list[Any]:
        return list(map(experiences[field].__getitem__, rewards.places))

    keys = rewards.columns["experience"] = of_owners("id")
    numbers = (n for count in Counter(rewards.places).values() for n in range(1, count + 1))
    rewards.fill("id", [f"{key}#{number}" for key, number in zip(keys, numbers, strict=True)])
    rewards.fill("time", of_owners("time"))
    rewards.fill("source", of_owners("source"))
    return rewards


def fill_kinds(experiences: RowSet) -> None:
    kinds = FeedbackKind.OUTCOME.value, FeedbackKind.CORRECTION.value
    experiences.fill("kind", [kinds[bool(text.strip())] for text in experiences["expected"]])
