"""Remove secrets from text before it is stored or sent anywhere.

Hooks import this on every prompt, so the package uses only `re`, and a pattern is compiled only
when the text holds one of its cues. The work must stay linear: a pattern that fails, or
a value that is kept, may cost only a bounded look ahead.
"""

from __future__ import annotations

from learning.privacy.assignments import assignment_spans
from learning.privacy.formats import format_spans
from learning.privacy.logins import login_spans
from learning.privacy.prose import prose_spans
from learning.privacy.tables import table_spans
from learning.privacy.unlabelled import unlabelled_spans
from learning.privacy.values import REDACTED, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__all__ = ["REDACTED", "redact", "redact_all", "secret_spans"]

_FINDERS = (format_spans, assignment_spans, table_spans, login_spans, prose_spans)


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`. Redacting twice changes nothing."""
    # Removing a long secret can bring a label within reach of another value.
    for _ in range(4):
        if not (spans := secret_spans(text)):
            break
        text = _blank(text, spans)
    return text


def secret_spans(text: str, *, unlabelled: bool = True) -> list[Span]:
    """In order; they may overlap. `unlabelled` adds the words that merely look random."""
    # Positions must agree, and this is the one letter that grows when it is lowered.
    lowered = text.replace("İ", "I").lower()
    finders = (*_FINDERS, unlabelled_spans) if unlabelled else _FINDERS
    return sorted([span for find in finders for span in find(text, lowered)])


def redact_all(value: Any) -> Any:
    """Redacts every string in a JSON value."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key: redact_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(redact_all(item) for item in value)
    return value


def _blank(text: str, spans: list[Span]) -> str:
    parts, position = [], 0
    for start, end in spans:
        if start >= position:
            parts += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join(parts) + text[position:]
