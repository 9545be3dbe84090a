"""Validation whose cost does not depend on how much is wrong.

Pydantic objects to every part of a value in turn, and one request can have a million parts.
"""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator


class Closed(BaseModel, extra="forbid"):
    """A misspelt field is refused, so that no value silently goes missing."""

    @model_validator(mode="before")
    @classmethod
    def _keep_one_unknown_field(cls, given: Any) -> Any:
        known = cls.__pydantic_fields__
        if not isinstance(given, dict) or given.keys() <= known.keys():
            return given
        unknown = next(name for name in given if name not in known)
        return {name: given[name] for name in (*known, unknown) if name in given}


def at_most(keys: int) -> BeforeValidator:
    """For a dict, whose `max_length` is checked only after each of its items."""

    def check(given: Any) -> Any:
        if isinstance(given, dict) and len(given) > keys:
            raise ValueError(f"it has at most {keys:,} keys")
        return given

    return BeforeValidator(check)


def problems_in(error: ValidationError) -> Iterator[dict[str, Any]]:
    """Each has a `type`, `loc` and `msg`. Unlike `error.errors()`, it builds only those read."""
    listed = error.json(include_url=False, include_context=False, include_input=False)
    end, decoder = 0, json.JSONDecoder()
    for _ in range(error.error_count()):
        problem, end = decoder.raw_decode(listed, end + 1)
        yield problem
