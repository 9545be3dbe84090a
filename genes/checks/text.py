"""Matchers that read plain text: words, regexes, required content and file names."""

from __future__ import annotations

from functools import lru_cache

import re2

from genes.checks.source import Finding, Source, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.checks.source import Check

# Thai to Tibetan, Myanmar, Khmer, kana and Han, Hangul: no space marks the end of a word.
_UNSPACED = (
    ("\u0e00", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u2e80", "\u9fff"),
    ("\uac00", "\ud7af"),
    ("\uff66", "\uff9f"),
    ("\U00020000", "\U0003ffff"),
)


@lru_cache(maxsize=2048)
def compile_regex(regex: str, case_sensitive: bool = True, *, by_line: bool = True) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = case_sensitive
    options.never_capture = True
    return re2.compile(f"(?m){regex}" if by_line else regex, options)


def regex_spans(regex: str, check: Check, text: str) -> list[Span]:
    pattern = compile_regex(regex, check.get("case_sensitive", True))
    return [match.span() for match in pattern.finditer(text)]


def value_matches(regex: str, check: Check, value: str) -> bool:
    """For a name or an argument, where ^ and $ are the ends of the whole value."""
    return bool(
        compile_regex(regex, check.get("case_sensitive", True), by_line=False).search(value)
    )


def text_spans(check: Check, source: Source) -> list[Span]:
    spans = [span for regex in check["regex"] for span in regex_spans(regex, check, source.text)]
    for phrase in check.get("words", []):
        spans += _phrase_spans(phrase, check, source.text)
    return _within(spans, check, source)


def _phrase_spans(phrase: str, check: Check, text: str) -> list[Span]:
    words = [re2.escape(word) for word in phrase.replace("’", "'").split()]
    regex = r"[\s\p{Z}]+".join(words).replace("\\'", "['’]")
    sensitive = check.get("case_sensitive", False)
    if not sensitive and not phrase.isascii():
        regex = "".join("[iıİ]" if char in "iIıİ" else char for char in regex)
    return [
        (start, end)
        for start, end in regex_spans(regex, {"case_sensitive": sensitive}, text)
        if not _continues(text[start], text[max(0, start - 2) : start][::-1])
        and not _continues(text[end - 1], text[end : end + 2])
    ]


def _continues(edge: str, beyond: str) -> bool:
    """Whether a word goes on past a match: `my_word` does, and Markdown's `_word_` does not."""
    return _is_letter(edge) and _is_letter(beyond.removeprefix("_")[:1])


def _is_letter(char: str) -> bool:
    if char.isascii():
        return char.isalnum()
    from unicodedata import category

    is_unspaced = any(low <= char <= high for low, high in _UNSPACED)
    is_emoji_style = "\ufe00" <= char <= "\ufe0f"
    return category(char)[0] in "LMN" and not is_unspaced and not is_emoji_style


def _within(spans: list[Span], check: Check, source: Source) -> list[Span]:
    if not spans or "within" not in check:
        return spans
    from genes.checks.regions import is_within

    return [span for span in spans if is_within(check["within"], span, source)]


def not_allowed(spans: list[Span], check: Check, source: Source) -> list[Span]:
    allowed = bytearray(len(source.text) + 1)
    for regex in check["allow"]:
        for start, end in regex_spans(regex, check, source.text):
            allowed[start:end] = b"\1" * (end - start)
    return [(start, end) for start, end in spans if allowed.find(1, start, max(end, start + 1)) < 0]


def contains(regex: str, check: Check, source: Source) -> bool:
    return bool(_within(regex_spans(regex, check, source.text), check, source))


def missing(check: Check, source: Source) -> list[Finding]:
    if not source.text.strip():
        return []
    absent = [regex for regex in check["require"] if not contains(regex, check, source)]
    return [(0, regex, f"nothing matches the required {regex}") for regex in absent]


def misnamed(check: Check, path: str) -> list[Finding]:
    name, matcher = path.rpartition("/")[2], check["matcher"]
    wanted = matcher == "name_must_match"
    if value_matches(check[matcher], check, name.encode(errors="replace").decode()) == wanted:
        return []
    return [(0, name, f"the name must {'' if wanted else 'not '}match {check[matcher]}")]
