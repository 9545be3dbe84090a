"""Limits on the size of a file, command or reply."""

from __future__ import annotations

import os

from genes.checks import fields
from genes.checks.actions import Action, Write, text_of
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

    def decide_quickly(self, check: Check, action: Action) -> Outcome | None:
        text = text_of(action)
        if text is None or len(text) > _QUICK_TO_MEASURE or unreadable(text):
            return None
        is_plain = check.keys().isdisjoint(("allow", "when", "cells"))
        return self.evaluate(check, Subject(action)) if is_plain else None

    def findings(self, check: Check, document: Document) -> list[Finding]:
        return self.beyond_limit(check, _measure(self.key, document))

    def beyond_limit(self, check: Check, size: int) -> list[Finding]:
        detail = f"{size:,} {self.key.removeprefix('max_')}; the limit is {check[self.key]:,}"
        return [(0, "", detail)] if size > check[self.key] else []


class Bytes(Size):
    def compile(self, part: Part) -> Check:
        return super().compile(part) | {"reads_no_text": True}

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        """Callers cut a huge file short and garble a binary one, so the disk is asked."""
        write = subject.action
        if not isinstance(write, Write) or not unreadable(write.content) or "when" in check:
            return super().evaluate(check, subject)
        from genes.checks.git import MAX_READ_BYTES

        size = _measure(self.key, subject.now)
        if write.context.root and os.path.isfile(path := f"{write.context.root}/{write.path}"):
            size = os.path.getsize(path)
        elif MAX_READ_BYTES <= size <= check[self.key]:
            return f"only its first {MAX_READ_BYTES:,} bytes are known"
        reports = [subject.now.report(finding) for finding in self.beyond_limit(check, size)]
        before = _measure(self.key, subject.before) if subject.before else 0
        is_old = before > check[self.key] or before >= MAX_READ_BYTES
        return ([], len(reports)) if is_old else (reports, 0)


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
    *map(Size, ("max_lines", "max_words", "max_characters")),
    Bytes("max_bytes"),
    LineLength("max_line_length"),
]


def _measure(key: str, document: Document) -> int:
    if key == "max_lines":
        return len(document.lines)
    if key == "max_words":  # Bullets, dashes and table rules are not words.
        return sum(any(map(str.isalnum, word)) for word in document.text.split())
    return len(document.raw.encode(errors="replace") if key == "max_bytes" else document.text)
