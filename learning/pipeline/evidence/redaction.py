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
from learning.pipeline.evidence.schemas import input_digest, sanitized
from learning.pipeline.limits import MAX_JSON_DEPTH
from learning.privacy.formats import format_spans
from learning.privacy.labels import KINDS_OF_KEY, LABELS
from learning.privacy.names import WEAK, kind_of_name
from learning.privacy.redaction import REDACTED, secret_spans

FREE_FIELDS = ("input", "output", "expected", "feedback", "trajectory", "metadata", "provenance")
_PLAIN_WORDS = re.compile(r"[^\W\d_]{1,19}+(?:[ '’-][^\W\d_]{1,19}+)*+[.!?]?")
_ID = re.compile(r"[0-9a-fA-F-]{16,}")
_NAME_BEFORE = re.compile(r"([\w-]++)\W{1,5}\Z")
# JSON inside JSON has more backslashes.
_UNICODE_ESCAPE = re.compile(r"\\{1,4}u([0-9a-fA-F]{4})")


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
        return text if cleaned == parsed else sanitized(as_text(cleaned))
    text, parts, position = label + text, [], len(label)
    for start, end in secret_spans(text, unlabelled=False):
        if not _is_ordinary(text, start, end):
            parts += [text[position:start], REDACTED] if start >= position else []
            position = max(position, end) if parts else position
    return "".join(parts) + text[position:]


def _is_ordinary(text: str, start: int, end: int) -> bool:
    """Plain words, unless they are assigned or in a URL; or an id, as a `cache_key` is."""
    if _PLAIN_WORDS.fullmatch(text, start, end):
        return not (text.endswith("=", 0, start) or text.startswith("@", end))
    name = _ID.fullmatch(text, start, end) and _NAME_BEFORE.search(text, max(start - 60, 0), start)
    return bool(name and kind_of_name(name[1]) == WEAK)


@cache
def _cues() -> Any:
    """A label or a URL with a user; and a word that may hold a token."""
    short = [label for label in LABELS if label.isascii() and len(label) < 5]
    long = [*(w for w in LABELS if w not in short), "bearer", "authorization", "cookie"]
    label = rf"(?:\b|_|{KINDS_OF_KEY})(?:{'|'.join(short)})|{'|'.join(long)}"
    # A UUID or a checksum has no letter past f.
    word = r"[!#-\[\]-~]*[g-z][\w.-]{15,}[!#-\[\]-~]*"
    patterns = rf"(?:{label})(?:[^a-z]|$)|://[^\s/]+@", word
    return [re2.compile(f"(?i){pattern}".encode()) for pattern in patterns]


def _unescaped(text: str) -> str:
    return _UNICODE_ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)


def _suspects(texts: Iterable[str]) -> set[str]:
    """Those that are worth a close look, found in one quick pass over them all.

    No text's answer may depend on the others, or a retry would store it differently.
    """
    distinct = list(set(texts))
    encoded = [(_unescaped(t) if "\\" in t else t).encode(errors="replace") for t in distinct]
    ends = list(accumulate(len(data) + 1 for data in encoded))
    # JSON writes a line break or a tab with a letter, which would join the next word.
    joined = b"\n".join(encoded).replace(b"\\n", b"  ").replace(b"\\t", b"  ")
    labels, words = ([found.span() for found in cue.finditer(joined)] for cue in _cues())
    listed = b"\n".join(joined[start:end] for start, end in words).decode("latin-1")
    listed_ends = list(accumulate(end - start + 1 for start, end in words))
    tokens = [words[bisect_right(listed_ends, n)] for n, _ in format_spans(listed, listed.lower())]
    return {distinct[bisect_right(ends, start)] for start, _ in labels + tokens}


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
