"""Limits on the size of a file, command or reply."""

from __future__ import annotations

from genes.checks import fields
from genes.checks.actions import Action, text_of
from genes.checks.document import Check, Document, Finding, Outcome, Span, Subject, unreadable
from genes.checks.matchers.base import FILE_OPTIONS, Matcher, Part

_QUICK_TO_MEASURE = 200_000


class Size(Matcher):
    reference = """max_lines, max_line_length, max_words, max_characters, max_bytes: numbers.
{"on":["reply"],"max_words":150}"""
    options: tuple[str, ...] = (*FILE_OPTIONS, "on")
    is_quick = True

    def read(self, value: object) -> int:
        return fields.count(value)

    def describe(self, part: Part) -> str:
        return f"more than {part[self.key]:,} {self.key.removeprefix('max_')}"

    def compile(self, part: Part) -> Check:
        return super().compile(part) | ({"reads_no_text": True} if self.key == "max_bytes" else {})

    def decide_quickly(self, check: Check, action: Action) -> Outcome | None:
        text = text_of(action)
        if text is None or len(text) > _QUICK_TO_MEASURE or unreadable(text):
            return None
        is_plain = check.keys().isdisjoint(("allow", "when", "cells"))
        return self.evaluate(check, Subject(action)) if is_plain else None

    def findings(self, check: Check, document: Document) -> list[Finding]:
        size, limit = _measure(self.key, document), check[self.key]
        detail = f"{size:,} {self.key.removeprefix('max_')}; the limit is {limit:,}"
        return [(0, "", detail)] if size > limit else []


class LineLength(Size):
    options = (*Size.options, "allow")

    def describe(self, part: Part) -> str:
        return f"a line longer than {part[self.key]:,} characters"

    def spans(self, check: Check, document: Document) -> list[Span]:
        spans, start = [], 0
        for line in document.lines:
            if len(line) > check[self.key]:
                spans.append((start, start + len(line)))
            start += len(line) + 1
        return spans

    def findings(self, check: Check, document: Document) -> list[Finding]:
        return [
            (line, text, f"{len(text):,} characters; the limit is {check[self.key]:,}")
            for line, text, _ in Matcher.findings(self, check, document)
        ]


MATCHERS = [
    *map(Size, ("max_lines", "max_words", "max_characters", "max_bytes")),
    LineLength("max_line_length"),
]


def _measure(key: str, document: Document) -> int:
    if key == "max_lines":
        return len(document.lines)
    if key == "max_words":  # Bullets, dashes and table rules are not words.
        return sum(any(map(str.isalnum, word)) for word in document.text.split())
    return len(document.raw.encode(errors="replace") if key == "max_bytes" else document.text)
