"""How a new rule can relate to an old one."""

from enum import StrEnum


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    """The new rule adds nothing, even if it repeats only part of the old."""
    OPPOSITE = "opposite"
    OVERLAP = "overlap"
    UNRELATED = "unrelated"
