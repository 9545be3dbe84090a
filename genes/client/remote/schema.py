"""The shapes that the server sends."""

from typing import Any, TypedDict


class Gene(TypedDict):
    id: int
    kind: str
    sentence: str
    text: str
    definition: dict[str, Any] | None
    told: bool
    held: bool
    reminder: str


class Skill(TypedDict):
    name: str
    files: dict[str, str]


class View(TypedDict):
    """One person's part of a generation."""

    etag: str
    project: str
    person: str | None
    generation: int
    erasures: int
    skills: list[Skill]
    genes: list[Gene]


class AgendaItem(TypedDict):
    id: int
    kind: str
    text: str
    duty: int | None


class ConfirmedHit(TypedDict):
    gene: int
    path: str
    line: int
    excerpt: str
