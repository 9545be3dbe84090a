"""Side-by-side differences with the changed words marked, for components/diff.html."""

import json
import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any

CONTEXT_LINES = 3
WORD = re.compile(r"\w+|\s+|.")
# Matching is quadratic at worst. Past this many pairs, what differs is shown as replaced whole.
MAX_PAIRS = 1_000_000

Opcode = tuple[str, int, int, int, int]


@dataclass(frozen=True)
class Side:
    kind: str
    pieces: tuple[tuple[str, bool], ...] = ()


ABSENT = Side("absent")


@dataclass(frozen=True)
class Row:
    before: Side = ABSENT
    after: Side = ABSENT
    skipped: int = 0


@dataclass(frozen=True)
class Diff:
    rows: list[Row]

    @property
    def is_all_new(self) -> bool:
        return all(row.before == ABSENT for row in self.rows)


def as_text(content: Any) -> str:
    """Text as it is, None as nothing, and any other JSON value laid out one item a line."""
    if content is None or isinstance(content, str):
        return content or ""
    return json.dumps(content, indent=2, sort_keys=True, ensure_ascii=False)


def compare(before: Any, after: Any) -> Diff:
    """Compares two texts or JSON values. It has no rows when they read the same."""
    old, new = (text.split("\n") if text else [] for text in (as_text(before), as_text(after)))
    if old == new:
        return Diff([])
    rows: list[Row] = []
    for tag, start, end, new_start, new_end in _opcodes(old, new, MAX_PAIRS):
        if tag == "equal":
            rows += _unchanged(old[start:end])
        else:
            pairs = list(zip_longest(old[start:end], new[new_start:new_end]))
            rows += [_changed(*pair, budget=MAX_PAIRS // len(pairs)) for pair in pairs]
    return Diff(rows)


def _opcodes(old: list[str], new: list[str], budget: int) -> list[Opcode]:
    head = _shared_start(old, new)
    tail = _shared_start(old[head:][::-1], new[head:][::-1])
    old_end, new_end = len(old) - tail, len(new) - tail
    middle: list[Opcode] = [("replace", head, old_end, head, new_end)]
    if (old_end - head) * (new_end - head) <= budget:
        found = SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_opcodes()
        middle = [(tag, a + head, b + head, c + head, d + head) for tag, a, b, c, d in found]
    return [("equal", 0, head, 0, head), *middle, ("equal", old_end, len(old), new_end, len(new))]


def _shared_start(old: list[str], new: list[str]) -> int:
    differing = (n for n, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1])
    return next(differing, min(len(old), len(new)))


def _unchanged(lines: list[str]) -> list[Row]:
    skipped = len(lines) - 2 * CONTEXT_LINES
    if skipped > 1:
        first, last = lines[:CONTEXT_LINES], lines[-CONTEXT_LINES:]
        return [*_unchanged(first), Row(skipped=skipped), *_unchanged(last)]
    return [Row(_whole("same", line), _whole("same", line)) for line in lines]


def _whole(kind: str, line: str | None) -> Side:
    return ABSENT if line is None else Side(kind, ((line, False),))


def _changed(before: str | None, after: str | None, budget: int) -> Row:
    if before is None or after is None:
        return Row(_whole("removed", before), _whole("added", after))
    old, new = WORD.findall(before), WORD.findall(after)
    opcodes = _opcodes(old, new, budget)
    removed = tuple(("".join(old[a:b]), tag != "equal") for tag, a, b, _, _ in opcodes if a < b)
    added = tuple(("".join(new[c:d]), tag != "equal") for tag, _, _, c, d in opcodes if c < d)
    return Row(Side("removed", removed), Side("added", added))
