"""Reading pydantic's objections at a cost that does not depend on how many there are."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError


def problems_in(error: ValidationError) -> Iterator[dict[str, Any]]:
    """Each has a `type`, `loc` and `msg`.

    One request can hold a million, and `error.errors()` would fill a gigabyte with them.
    """
    listed = error.json(include_url=False, include_context=False, include_input=False)
    end, decoder = 0, json.JSONDecoder()
    for _ in range(error.error_count()):
        problem, end = decoder.raw_decode(listed, end + 1)
        yield problem
