"""Reduces a message to the short passages that the detector scores."""

import re
import unicodedata
from itertools import groupby

PASSAGE_CHARACTERS = 400
OPENING_CHARACTERS = 100
# People write before and after what they paste, so a long message keeps both ends.
END_CHARACTERS = 3000
# One character each, so that both models see "something stood here" as a single token.
PASTED = "§"
LINE_BREAK = "¶"

_FENCE = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_MACHINE_LINE = re.compile(
    r"""
      >                                                 # a block quote
    | (?://|/\*|<!--)                                   # a comment
    | \[?\d{4}-\d\d-\d\d[T ]\d\d:\d\d | \[?\d\d:\d\d:\d\d
    | \[(?i:warn|warning|error|info|debug)\]
    | (?:WARN|WARNING|ERROR|INFO|DEBUG|FATAL|FAILED|npm\ (?:WARN|ERR!))[:\s]
    | (?:remote|hint|error|warning|fatal):
    | [\w.]+(?:Error|Warning|Exception):
    | Traceback\ \( | File\ " | at\ \S+\ ?\(
    | [\w./-]+\.\w+:\d+:
    | @@\  | \+\+\+\  | diff\ --git
    """,
    re.VERBOSE,
)
_SENTENCE_END = re.compile(rf"(?<=[.!?{LINE_BREAK}]) |(?<=。)")
# Devanagari's vowel signs belong to their word; East Asian characters stand alone.
_WORD = re.compile(r"(?:[^\W\u3040-\u9fff\uac00-\ud7af]|[\u0900-\u0963])+|\S")
_DOUBLE_QUOTE = re.compile("[“”„«»]")


def passages(cleaned: str) -> list[str]:
    """Runs of whole sentences. Each starts with the opening, which says what the rest is."""
    parts = sentences(cleaned)
    if not parts:
        return []
    opening = parts[0][:OPENING_CHARACTERS]
    found = [parts[0]]
    for part in parts[1:]:
        if len(found[-1]) + len(part) > PASSAGE_CHARACTERS:
            found.append(opening)
        found[-1] += f" {part}"
    return found


def prose(text: str) -> str:
    """The message on one line in lower case, with a mark in place of code blocks and logs."""
    lines = (line.strip() for line in _FENCE.sub(_without_block, text).splitlines())
    marked = (PASTED if _MACHINE_LINE.match(line) else line for line in lines if line)
    joined = f" {LINE_BREAK} ".join(line for line, _ in groupby(marked))
    plain = _both_ends(unicodedata.normalize("NFKC", joined))
    plain = _DOUBLE_QUOTE.sub('"', plain).replace("‘", "'").replace("’", "'")
    return " ".join(plain.lower().split())


def sentences(passage: str) -> list[str]:
    """Text with no full stops is cut by length, so that no sentence outgrows a passage."""
    return [
        sentence[start : start + PASSAGE_CHARACTERS].strip()
        for sentence in _SENTENCE_END.split(passage)
        for start in range(0, len(sentence), PASSAGE_CHARACTERS)
    ]


def words(passage: str) -> list[str]:
    """Words and marks, with "don't" equal to "dont". Scripts without spaces go by character."""
    return _WORD.findall(passage.replace("'", ""))


def _without_block(fenced: re.Match[str]) -> str:
    return f"\n{PASTED}\n" if "\n" in fenced[0] else fenced[0]


def _both_ends(text: str) -> str:
    if len(text) <= 2 * END_CHARACTERS:
        return text
    return f"{text[:END_CHARACTERS]} {LINE_BREAK} {text[-END_CHARACTERS:]}"
