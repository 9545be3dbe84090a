"""Limits on a new definition, tested before the work that they bound. A stored one is exempt."""

from collections.abc import Iterator
from typing import Any

import re2

from genes.checks.fields import DefinitionError, limit_globs, listed
from genes.checks.regexes import compile_regex

MAX_PARTS = 50
# Of all the regexes in a definition. Compiling takes time in proportion to these.
MAX_INSTRUCTIONS = 500_000
_GLOB_KEYS = ("paths", "exclude", "protect", "changes_with", "cwd")
_REGEX_KEYS = ("regex", "require", "allow", "when")


def require_within_limits(definition: dict[str, Any]) -> None:
    if len(listed(definition.get("any"))) > MAX_PARTS:
        raise DefinitionError([f'"any" has at most {MAX_PARTS} guards.'])
    total = 0
    for key, texts in _texts_by_key(definition):
        if key in _GLOB_KEYS:
            try:
                limit_globs(texts)
            except ValueError as error:
                raise DefinitionError([f'"{key}": {error}.']) from None
        for regex in texts if key in _REGEX_KEYS or key.endswith("_match") else ():
            if (total := total + _instructions_of(regex)) > MAX_INSTRUCTIONS:
                advice = "write + or * in place of a large count such as {100}"
                raise DefinitionError([f'"{key:.60}": the regexes are too large; {advice}.'])


def _texts_by_key(definition: dict[str, Any]) -> Iterator[tuple[str, list[str]]]:
    """Also in parts and entries. A "rule" has ast-grep's keys, which mean other things."""
    pending = list(definition.items())
    while pending:
        key, value = pending.pop()
        values = listed(value) if key != "rule" else []
        pending += [item for each in values if isinstance(each, dict) for item in each.items()]
        yield key, [each for each in values if isinstance(each, str)]


def _instructions_of(regex: str) -> int:
    try:
        return int(compile_regex(regex).programsize)
    except re2.error as error:
        return MAX_INSTRUCTIONS + 1 if b"too large" in error.args[0] else 0
