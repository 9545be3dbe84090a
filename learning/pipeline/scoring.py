"""Whether an output meets a case's expectation, for the scorers that need no model."""

import json
import re
import unicodedata
from typing import Any

import re2

from learning.pipeline.vocabulary import Scorer

FENCED = re.compile(r"```\w*\n(.*)```", re.DOTALL)
_QUIET = re2.Options()
_QUIET.log_errors = False


def check_expectation(scorer: str, expected: str) -> None:
    """Raises ValueError for an expectation that the scorer could never use."""
    try:
        if scorer == Scorer.PATTERN:
            re2.compile(expected, _QUIET)
        if scorer == Scorer.JSON:
            json.loads(expected)
    except (re2.error, ValueError, RecursionError):
        form = "JSON" if scorer == Scorer.JSON else "RE2 pattern"
        raise ValueError(f"expected is not a valid {form}") from None


def passes(scorer: str, expected: str, output: str) -> bool:
    # An accent can be stored with its letter or after it, and reads the same either way.
    expected, output = (unicodedata.normalize("NFC", text) for text in (expected, output))
    if scorer == Scorer.CONTAINS:
        return expected.strip().casefold() in output.casefold()
    if scorer == Scorer.PATTERN:
        return bool(re2.search(expected, output.strip(), _QUIET))
    if scorer == Scorer.JSON:
        fenced = FENCED.fullmatch(output.strip())
        try:
            return _holds(json.loads(fenced[1] if fenced else output), json.loads(expected))
        except (ValueError, RecursionError):
            return False
    return output.strip() == expected.strip()


def _holds(found: Any, wanted: Any) -> bool:
    """Objects may have more keys than were asked for; everything else must be equal."""
    if isinstance(wanted, dict) and isinstance(found, dict):
        return all(key in found and _holds(found[key], part) for key, part in wanted.items())
    if isinstance(wanted, list) and isinstance(found, list):
        return len(found) == len(wanted) and all(map(_holds, found, wanted))
    return bool(found == wanted) and isinstance(found, bool) == isinstance(wanted, bool)
