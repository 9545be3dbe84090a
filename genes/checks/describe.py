"""Says in plain words what a definition does, for people who review it."""

from collections.abc import Iterator, Mapping
from typing import Any

from genes.checks import matchers
from genes.checks.definition import parts_of
from genes.checks.matchers.base import Part, describe_listed, describe_moments, either, quoted

_VERBS = {"deny": "Catches", "ask": "Asks you about", "warn": "Warns about"}


def describe(definition: Mapping[str, Any]) -> str:
    return " ".join(map(_describe_part, parts_of(definition)))


def _describe_part(part: Part) -> str:
    by_place: dict[str, list[str]] = {"": []}
    for matcher in matchers.used_by(part):
        by_place.setdefault(matcher.describe_place(part), []).append(matcher.describe(part))
    caught = by_place.pop("") + [either(found) + place for place, found in by_place.items()]
    return (
        f"{_VERBS[part.get('strength', 'deny')]} {'; '.join(caught)}{''.join(_qualifiers(part))}."
    )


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
    if "before" in part and "run_first" not in part:
        yield f", checked before {describe_moments(part['before'])}"
    if "branch" in part:
        yield f", while on {describe_listed(part['branch'], 'any branch')}"
    if "exempt" in part:
        yield f". Exempt: {'; '.join(map(_exemption, part['exempt']))}"


def _exemption(exemption: dict[str, str]) -> str:
    return " in ".join(quoted(exemption[key]) for key in ("line", "path") if key in exemption)
