"""Limits on the size of a file, command or reply."""

from __future__ import annotations

from genes.checks.source import Finding, Source, Span

UNITS = {
    "max_lines": "lines",
    "max_words": "words",
    "max_characters": "characters",
    "max_bytes": "bytes",
}


def oversize(key: str, limit: int, source: Source) -> list[Finding]:
    size = _measure(key, source)
    return [(0, "", f"{size:,} {UNITS[key]}; the limit is {limit:,}")] if size > limit else []


def _measure(key: str, source: Source) -> int:
    if key == "max_lines":
        return len(source.lines)
    if key == "max_words":  # Bullets, dashes and table rules are not words.
        return sum(any(map(str.isalnum, word)) for word in source.text.split())
    return len(source.raw.encode(errors="replace") if key == "max_bytes" else source.text)


def long_lines(limit: int, source: Source) -> list[Span]:
    spans, start = [], 0
    for line in source.lines:
        if len(line) > limit:
            spans.append((start, start + len(line)))
        start += len(line) + 1
    return spans


def describe_long_lines(limit: int, spans: list[Span], source: Source) -> list[Finding]:
    return [
        (line, text, f"{len(text):,} characters; the limit is {limit:,}")
        for line, text, _ in source.findings_at(spans)
    ]
