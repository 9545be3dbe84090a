"""JSON with comments, rewritten so that whatever did not change keeps its text."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)
GAP = re.compile(r"[\s,:]*")
DECODER = json.JSONDecoder()


def _blank_comments(text: str) -> str:
    return STRING_OR_COMMENT.sub(lambda m: re.sub(".", " ", m[0]) if m[1] else m[0], text)


def comments(text: str) -> list[str]:
    return list(filter(None, STRING_OR_COMMENT.findall(text)))


def loads(text: str) -> Any:
    return json.loads(_blank_comments(text).strip() or "{}")


def rewrite(text: str, new: dict[str, Any]) -> str:
    """`text`, edited to hold `new`."""
    if not _blank_comments(text).strip():
        text += "\n{}\n" if text.strip() else "{}\n"
    return _Document(text).rewrite(new)


class _Member(NamedTuple):
    key: str | None
    value: Any
    # What stands between the previous member and this one, without the comma.
    lead: str
    start: int
    value_start: int
    end: int


class _Document:
    def __init__(self, text: str) -> None:
        self.text, self.plain = text, _blank_comments(text)
        indented = re.search(r'^[ \t]+(?=")', self.plain, re.MULTILINE)
        self.indent = indented[0] if indented else "  "
        self.newline = "\r\n" if "\r\n" in text else "\n"

    def rewrite(self, new: dict[str, Any]) -> str:
        start = self._skip(0)
        _, end = DECODER.raw_decode(self.plain, start)
        return self.text[:start] + self._value(start, new, 0) + self.text[end:]

    def _skip(self, position: int) -> int:
        gap = GAP.match(self.plain, position)
        assert gap
        return gap.end()

    def _line(self, depth: int) -> str:
        return self.newline + self.indent * depth

    def _dump(self, value: Any, depth: int) -> str:
        text = json.dumps(value, indent=self.indent, ensure_ascii=False)
        return text.replace("\n", self._line(depth))

    def _value(self, start: int, new: Any, depth: int) -> str:
        old, end = DECODER.raw_decode(self.plain, start)
        if json.dumps(old) == json.dumps(new):
            return self.text[start:end]
        if type(old) is not type(new) or not isinstance(new, dict | list):
            return self._dump(new, depth)
        members = list(self._members(start, end))
        tail = self.text[members[-1].end if members else start + 1 : end - 1]
        if not members or not new:
            tail = tail if tail.strip() else self._line(depth) * bool(new)
        parts, comments = self._merge(members, new, depth + 1)
        return self.text[start] + ",".join(parts) + comments + tail + self.text[end - 1]

    def _members(self, start: int, end: int) -> Iterator[_Member]:
        previous = start + 1
        while (first := self._skip(previous)) < end - 1:
            key, value_start = None, first
            if self.plain[start] == "{":
                key, after_key = DECODER.raw_decode(self.plain, first)
                value_start = self._skip(after_key)
            value, last = DECODER.raw_decode(self.plain, value_start)
            lead = "".join(self.text[at] for at in range(previous, first) if self.plain[at] != ",")
            yield _Member(key, value, lead, first, value_start, last)
            previous = last

    def _merge(self, members: list[_Member], new: Any, depth: int) -> tuple[list[str], str]:
        """The text of each new member, and the comments of the old ones that are gone."""
        parts = []
        for key, value in new.items() if isinstance(new, dict) else ((None, v) for v in new):
            same = (m for m in members if m.key == key and (key is not None or m.value == value))
            if kept := next(same, None):
                members.remove(kept)
                label = self.text[kept.start : kept.value_start]
                parts.append(kept.lead + label + self._value(kept.value_start, value, depth))
            else:
                label = "" if key is None else f"{self._dump(key, 0)}: "
                parts.append(self._line(depth) + label + self._dump(value, depth))
        return parts, "".join(member.lead for member in members if member.lead.strip())
