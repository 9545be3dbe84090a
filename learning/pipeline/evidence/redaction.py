"""Keeping secrets out of evidence, which the whole project reads and optimizers send to a model.

Evidence cannot be had again, so unlike the filter for conversations this one errs toward keeping:
an id that only looks random stays, and so does "login" in "password -> login".
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate
from typing import Any

import re2

from learning.pipeline.content.prompts import parsed_input
from learning.pipeline.content.templating import as_text
from learning.pipeline.evidence.row_sets import JSON_FIELDS, RowSet, stored_form
from learning.pipeline.evidence.schemas import input_digest
from learning.pipeline.limits import MAX_JSON_DEPTH
from learning.privacy.labels import KINDS_OF_KEY, LABELS
from learning.privacy.redaction import REDACTED, secret_spans

FREE_FIELDS = ("input", "output", "expected", "feedback", "trajectory", "metadata", "provenance")
_PLAIN_WORDS = re.compile(r"[^\W\d_]{1,19}+(?:[ '’-][^\W\d_]{1,19}+)*+[.!?]?")


def without_secrets(value: Any, label: str = "", depth: int = 0) -> Any:
    """Takes any JSON value. A text that holds JSON still does afterwards."""
    if isinstance(value, str):
        return _redacted_text(value, label, depth) if _suspects([label + value]) else value
    if depth > MAX_JSON_DEPTH or not isinstance(value, dict | list):
        return value
    if isinstance(value, list):
        return [without_secrets(part, "", depth + 1) for part in value]
    return {key: without_secrets(part, f"{key}: ", depth + 1) for key, part in value.items()}


def _redacted_text(text: str, label: str, depth: int) -> str:
    if depth < MAX_JSON_DEPTH and (parsed := parsed_input(text)) is not text:
        cleaned = without_secrets(parsed, "", depth + 1)
        return text if cleaned == parsed else as_text(cleaned)
    text, parts, position = label + text, [], len(label)
    for start, end in secret_spans(text, unlabelled=False):
        if text[start - 1 : start] == "=" or not _PLAIN_WORDS.fullmatch(text, start, end):
            parts += [text[position:start], REDACTED] if start >= position else []
            position = max(position, end) if parts else position
    return "".join(parts) + text[position:]


@cache
def _cues() -> Any:
    """A label or a URL with a user; and a word that is shaped like a token."""
    short = [label for label in LABELS if label.isascii() and len(label) < 5]
    long = [*(w for w in LABELS if w not in short), "bearer", "authorization", "cookie"]
    label = rf"(?:\b|_|{KINDS_OF_KEY})(?:{'|'.join(short)})|{'|'.join(long)}"
    # A UUID or a checksum has no letter past f.
    patterns = rf"(?:{label})(?:[^a-z]|$)|://[^\s/]+@", r"\b[a-f]{0,4}[g-z][\w.-]{15,}"
    return [re2.compile(f"(?i){pattern}".encode()) for pattern in patterns]


def _suspects(texts: Iterable[str]) -> set[str]:
    """Those that are worth a close look, found in one quick pass over them all."""
    distinct = list(set(texts))
    encoded = [text.encode(errors="replace") for text in distinct]
    ends = list(accumulate(len(data) + 1 for data in encoded))
    # In JSON a line break is written with a letter, which would join the next word.
    joined = b"\n".join(encoded).replace(b"\\n", b"  ")
    labels, words = ([found.span() for found in cue.finditer(joined)] for cue in _cues())
    listed = b"\n".join({joined[start:end] for start, end in words}).decode()
    cues = labels + words if words and secret_spans(listed, unlabelled=False) else labels
    return {distinct[bisect_right(ends, start)] for start, _ in cues}


def redact_rows(rows: RowSet) -> set[int]:
    """Changes them in place, and returns the places of those that held a secret."""
    places = set()
    for field in rows.columns.keys() & FREE_FIELDS:
        cleaned = {text: _redacted_cell(field, text) for text in _suspects(rows[field])}
        for at, text in enumerate(rows[field] if cleaned else ()):
            if cleaned.get(text, text) != text:
                rows[field][at] = cleaned[text]
                places.add(rows.places[at])
    return places


def input_digests(texts: Sequence[str]) -> list[str]:
    """An input is the same one whether or not it was stored with its secrets."""
    cleaned = {text: _redacted_text(text, "", 0) for text in _suspects(texts)}
    return [input_digest(cleaned.get(text, text)) for text in texts]


def _redacted_cell(field: str, text: str) -> str:
    if field in JSON_FIELDS:
        return str(stored_form(field, without_secrets(json.loads(text))))
    return _redacted_text(text, "", 0)
