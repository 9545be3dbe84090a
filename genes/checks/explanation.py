"""Why a guard hits an action, or why it does not."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from genes.checks.actions import Action, Write
from genes.checks.compiled import compile_checks
from genes.checks.definition import normalise, parts_of
from genes.checks.engine import run_checks

# The keys that only ever take hits away.
_NARROWING = (
    *("exempt", "exclude", "paths", "languages", "branch", "allow", "when", "within"),
    *("max_matches", "by_hand", "before"),
)


def why_not_hit(definition: Mapping[str, Any], action: Action) -> str:
    verdict = run_checks(compile_checks({0: definition}), action)
    if verdict.hits:
        return "it is hit, and an exception lets it through"
    if verdict.old:
        return "its problem was there before, so it is not new"
    for key, value in _sparing_keys(definition, action):
        place = "it is outside the guard's scope: " * (not verdict.ran)
        return f'{place}it would be hit but for "{key}": {json.dumps(value, ensure_ascii=False)}'
    if verdict.ran:
        return "the guard applies here, and found nothing that it looks for"
    if isinstance(action, Write):
        return """it is outside the guard's scope ("paths", "exclude", "languages" and "on")"""
    return f"it is outside the guard's scope: none of its matchers reads a {action.type} action"


def _sparing_keys(definition: Mapping[str, Any], action: Action) -> Iterator[tuple[str, Any]]:
    for part in parts_of(normalise(definition)):
        for key in (key for key in _NARROWING if key in part):
            wider = {other: value for other, value in part.items() if other != key}
            if run_checks(compile_checks({0: wider}), action).hits:
                yield key, part[key]
