"""Regexes in guards. They run on RE2, which takes linear time whatever the pattern."""

from __future__ import annotations

import re
from functools import lru_cache

import re2

from genes.checks.document import Document, Span

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.checks.document import Check


@lru_cache(maxsize=2048)
def compile_regex(regex: str, case_sensitive: bool = True, *, by_line: bool = True) -> Any:
    options = re2.Options()
    options.log_errors = False
    options.case_sensitive = case_sensitive
    options.never_capture = True
    return re2.compile(f"(?m){regex}" if by_line else regex, options)


def validated(value: object) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"expected a regex as a string, not {value!r:.60}")
    if "\b" in value:
        raise ValueError(r'it holds a backspace: in JSON a word boundary is written "\\b"')
    try:
        compile_regex(value)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise ValueError(f"{value!r:.200} is not valid RE2 ({reason:.200}){_hint(value)}") from None
    return value


def _hint(regex: str) -> str:
    if re.search(r"\(\?<?[=!]", regex):
        return '; RE2 has no lookaround, so match broadly and put the exceptions in "allow"'
    if re.search(r"\\[uU]", regex):
        return r"; write a code point as \x{1F600}"
    if "\\Z" in regex:
        return r"; the end of the text is \z"
    return "; RE2 has no backreferences" if re.search(r"\\[1-9]", regex) else ""


def regex_spans(regex: str, check: Check, text: str) -> list[Span]:
    pattern = compile_regex(regex, check.get("case_sensitive", True))
    return [match.span() for match in pattern.finditer(text)]


def may_match(regex: str, text: str) -> bool:
    """For another program's regex, which RE2 may not understand."""
    try:
        return bool(compile_regex(regex).search(text.encode(errors="replace")))
    except re2.error:
        return True


def value_matches(regex: str, check: Check, value: str) -> bool:
    """For a name or an argument, where ^ and $ are the ends of the whole value."""
    return bool(
        compile_regex(regex, check.get("case_sensitive", True), by_line=False).search(value)
    )


def within(spans: list[Span], check: Check, document: Document) -> list[Span]:
    if not spans or "within" not in check:
        return spans
    from genes.checks.regions import is_within

    return [span for span in spans if is_within(check["within"], span, document)]


def not_allowed(spans: list[Span], check: Check, document: Document) -> list[Span]:
    allowed = bytearray(len(document.text) + 1)
    for regex in check["allow"]:
        for start, end in regex_spans(regex, check, document.text):
            allowed[start:end] = b"\1" * (end - start)
    return [(start, end) for start, end in spans if allowed.find(1, start, max(end, start + 1)) < 0]


def contains(regex: str, check: Check, document: Document) -> bool:
    return bool(within(regex_spans(regex, check, document.text), check, document))
