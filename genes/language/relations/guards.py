"""Compare two guards by their structure."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from genes.checks.actions import parse_action
from genes.checks.compiled import compile_checks
from genes.checks.engine import run_checks
from genes.language.draft import Draft, Json
from genes.language.guards.builder import LISTED_MATCHERS, verified
from genes.language.guards.parts import Check
from genes.language.parsing.scope import Scope
from genes.language.relations.relation import Relation
from genes.language.relations.scopes import apart, covers

_SETTINGS = ("max_", "name_must")
_SCOPE_KEYS = ("paths", "languages", "exclude")


@dataclass(frozen=True)
class Matcher:
    """One thing that a guard looks for, and where."""

    what: str
    options: str
    scope: Scope


def relate_definitions(old: Json, new: Json) -> Relation | None:
    """None when the two look for different things."""
    before, after = matchers_of(old), matchers_of(new)
    pairs = [(a, b) for a in before for b in after if a.what == b.what]
    shared = [(a, b) for a, b in pairs if not apart(a.scope, b.scope)]
    if not shared:
        return _relate_limits(old, new)
    if any((a.options, a.scope.exclude) != (b.options, b.scope.exclude) for a, b in shared):
        return Relation.UNSURE
    included = {b for a, b in shared if covers(a.scope, b.scope)}
    return Relation.DUPLICATE if included == set(after) else Relation.OVERLAP


def _relate_limits(old: Json, new: Json) -> Relation | None:
    differing = {key for key in old.keys() | new.keys() if old.get(key) != new.get(key)}
    settings = {key for key in differing & old.keys() & new.keys() if key.startswith(_SETTINGS)}
    if not settings:
        return None
    only_numbers = all(key.startswith("max_") for key in differing) and settings == differing
    return Relation.OPPOSITE if only_numbers else Relation.UNSURE


def joint_guard(drafts: list[Draft]) -> Check | None:
    """One guard that hits wherever any of these does, with the samples that still hold."""
    definitions = [draft.definition for draft in drafts if draft.definition]
    violating = tuple(sample for draft in drafts for sample in draft.violating)
    compliant = tuple(sample for draft in drafts for sample in draft.compliant)
    for definition in definitions:
        compliant = _passing(definition, compliant)
    parts = [part for definition in definitions for part in _parts_of(definition)]
    return verified([Check(part, violating, compliant) for part in parts])


def matchers_of(definition: Json) -> list[Matcher]:
    return [matcher for part in _parts_of(definition) for matcher in _matchers(part)]


def _parts_of(definition: Json) -> list[Json]:
    shared = {key: value for key, value in definition.items() if key != "any"}
    return [shared | part for part in definition.get("any", [{}])]


def _matchers(part: Json) -> Iterator[Matcher]:
    scope = Scope(*(tuple(part.get(key, ())) for key in _SCOPE_KEYS))
    listed = [key for key in (*LISTED_MATCHERS, "require") if key in part]
    rest = {key: part[key] for key in part if key not in (*_SCOPE_KEYS, *listed)}
    options = json.dumps(rest, sort_keys=True)
    if not listed or "rule" in rest:
        yield Matcher(options, "", scope)
    for key in listed:
        yield from (
            Matcher(json.dumps([key, each], sort_keys=True), options, scope) for each in part[key]
        )


def _passing(definition: Json, actions: tuple[Json, ...]) -> tuple[Json, ...]:
    """The actions that the definition lets through."""
    compiled = compile_checks({0: definition})
    return tuple(each for each in actions if not run_checks(compiled, parse_action(each)).hits)
