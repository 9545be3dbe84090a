"""Says in plain words what a definition does, for people who review it."""

from collections.abc import Iterator, Mapping
from typing import Any

from genes.checks import matchers
from genes.checks.matchers.base import Part, either, quoted


def describe(definition: Mapping[str, Any]) -> str:
    return " ".join(_describe_part(part) for part in definition.get("any", [definition]))


def _describe_part(part: Part) -> str:
    by_place: dict[str, list[str]] = {"": []}
    for matcher in matchers.used_by(part):
        by_place.setdefault(matcher.describe_place(part), []).append(matcher.describe(part))
    caught = by_place.pop("") + [either(found) + place for place, found in by_place.items()]
    return f"Catches {'; '.join(caught)}{''.join(_qualifiers(part))}."


def _qualifiers(part: Part) -> Iterator[str]:
    if "within" in part:
        yield f", looking only at {' and '.join(part['within'])}"
    if "max_matches" in part:
        yield f", beyond {part['max_matches']:,} matches"
    if "case_sensitive" in part:
        yield ", in exactly this letter case" if part["case_sensitive"] else ", in any letter case"
    if "when" in part:
        yield f", when the text contains {quoted(part['when'])}"
    if "allow" in part:
        yield f", except where {quoted(part['allow'])} matches"
