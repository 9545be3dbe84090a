"""Compare two guards by their structure."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from genes.checks.actions import parse_action
from genes.checks.compiled import compile_checks
from genes.checks.engine import run_checks
from genes.language.draft import Json
from genes.language.guards.writing import LISTED_MATCHERS
from genes.language.places import Scope

_SCOPE_KEYS = ("paths", "languages", "exclude")


@dataclass(frozen=True)
class Matcher:
    """One thing that a guard looks for, and where."""

    what: str
    options: str
    scope: Scope


def matchers_of(definition: Json) -> list[Matcher]:
    return [matcher for part in parts_of(definition) for matcher in _matchers(part)]


def parts_of(definition: Json) -> list[Json]:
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


def passing(definition: Json, actions: tuple[Json, ...]) -> tuple[Json, ...]:
    """The actions that the definition lets through."""
    compiled = compile_checks({0: definition})
    return tuple(each for each in actions if not run_checks(compiled, parse_action(each)).hits)
