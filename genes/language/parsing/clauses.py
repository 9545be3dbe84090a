"""Split a message into clauses, and tell what each one does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import pairwise

from genes.language.parsing.grammar import mentions, opens_with, regex, table
from genes.language.parsing.normalization import QUOTED, locale_of, normalize, outside_quotes

# A longer run without punctuation is pasted material, and some shapes are slow on it.
LONGEST_CLAUSE = 500

_CALL_ARGUMENTS = re.compile(
    r"(?<=[A-Za-z0-9_!])\([^()\n]{0,100}\)|\{[^{}\n]{0,100}\}|(?<=\w)\((?= |$)"
)
_BULLET = re.compile(r"^[ \t]*(?:[-*•]|\d{1,2}[.)])[ \t]+", re.MULTILINE)
_OPEN_BRACKET = re.compile(r"[(（][^)）]*$")
_LAST_ITEM = re.compile(r", (?:and|n?or(?! else)) ")
_HIDDEN = "\ue000"


class Role(Enum):
    BAN = auto()
    WANT = auto()
    ALLOW = auto()
    COMPLAINT = auto()
    CONDITION = auto()
    SETTING = auto()
    REMARK = auto()
    PADDING = auto()


@dataclass(frozen=True)
class Clause:
    role: Role
    text: str
    """In normalized English."""
    is_aside: bool = False
    """It stands in brackets."""
    is_english: bool = True
    is_heading: bool = False
    """A colon follows, so the clauses after it are about its subject."""
    ends_list: bool = False
    """It follows ", or" or ", and"."""


@dataclass(frozen=True)
class Piece:
    """A stretch of the message between two pauses. "X instead of Y" is one, with two clauses."""

    start: int
    end: int
    sentence: int
    english: str
    clauses: tuple[Clause, ...]
    is_english: bool
    is_label: bool

    def has(self, *roles: Role) -> bool:
        return any(clause.role in roles for clause in self.clauses)


def clauses_of(text: str) -> list[Clause]:
    return [clause for piece in pieces_of(text) for clause in piece.clauses]


def pieces_of(text: str) -> list[Piece]:
    locale = locale_of(text)
    pieces = []
    for number, (start, end) in enumerate(_sentences(_masked(text))):
        may_label, masked = True, _masked(text[start:end])
        for left, right in _stretches(masked, locale):
            english, clauses = _read(text[start + left : start + right], locale)
            before_colon = text[start + right : start + right + 1] in (":", "：")
            is_label = may_label and before_colon and _is_label(clauses[0])
            may_label = is_label or (may_label and clauses[0].role is Role.PADDING)
            if is_label:
                clauses = (replace(clauses[0], role=Role.SETTING),)
            else:
                clauses = _placed(clauses, masked, left, is_heading=before_colon)
            span = (start + left, start + right)
            pieces.append(Piece(*span, number, english, clauses, locale == "en", is_label))
    return pieces


def _placed(
    clauses: tuple[Clause, ...], sentence: str, start: int, *, is_heading: bool
) -> tuple[Clause, ...]:
    is_aside = bool(_OPEN_BRACKET.search(sentence, max(start - LONGEST_CLAUSE, 0), start))
    ends_list = bool(_LAST_ITEM.match(sentence, max(start - 2, 0)))
    return tuple(
        replace(each, is_aside=is_aside, is_heading=is_heading, ends_list=ends_list)
        for each in clauses
    )


def _is_label(clause: Clause) -> bool:
    """In "request handlers: no print", the label says where."""
    short = clause.role is Role.REMARK and len(clause.text.split()) <= 3 and clause.text.isascii()
    return short or clause.role is Role.SETTING


def _read(words: str, locale: str) -> tuple[str, tuple[Clause, ...]]:
    if len(words) > LONGEST_CLAUSE:
        return "", (Clause(Role.CONDITION, words[:LONGEST_CLAUSE]),)
    english = normalize(words, locale)
    return english, tuple(replace(each, is_english=locale == "en") for each in _clauses(english))


def _masked(text: str) -> str:
    """The same length, with the punctuation of quotations and calls out of sight."""
    text = QUOTED.sub(lambda match: _HIDDEN * len(match[0]), text)
    text = regex("<<bare_code>>").sub(lambda match: _HIDDEN * len(match[0]), text)
    text = _CALL_ARGUMENTS.sub(lambda match: "_" * len(match[0]), text)
    return _BULLET.sub(lambda match: " " * len(match[0]), text)


def _sentences(masked: str) -> Iterator[tuple[int, int]]:
    # A line that ends in a colon or comma runs on, as does one that was only wrapped.
    joined = re.sub(r"(?<=[:：,])\n(?![ \t]{2})|(?<=[^\n]{60}[a-z])\n(?=[a-z])", " ", masked)
    return _between(joined, [match.span() for match in regex("<<full_stop>>").finditer(joined)])


def _stretches(masked: str, locale: str) -> Iterator[tuple[int, int]]:
    joints = regex(f"<<pause>>|{table(f'locales/{locale}')['joints']}").finditer(masked)
    breaks = [match.span() for match in joints if not _is_list_comma(match)]
    return _between(masked, breaks)


def _is_list_comma(match: re.Match[str]) -> bool:
    after = match.string[match.end() : match.end() + 200]
    if match[0] != ",":
        return False
    # "No vim, nano, less" is a list; in "no print, logging" the second is what to use.
    listed = len(match.string) < 200 and regex("<<bare_list>>").search(match.string)
    in_bare_list = listed and listed.start() <= match.start()
    return bool(in_bare_list or regex("<<rest_of_list>>").match(after))


def _between(text: str, breaks: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    for (_, start), (end, _) in pairwise([(0, 0), *breaks, (len(text), len(text))]):
        stretch = text[start:end]
        if stretch.strip():
            yield start + len(stretch) - len(stretch.lstrip()), start + len(stretch.rstrip())


def _clauses(english: str) -> tuple[Clause, ...]:
    """Shapes mark with "¦" where one piece holds several clauses."""
    parts = [part.strip(" ,") for part in english.split("¦")]
    bare = [outside_quotes(part, _without_opening) for part in parts if part]
    return tuple(Clause(_role(part), part) for part in bare) or (Clause(Role.PADDING, ""),)


def _without_opening(text: str) -> str:
    return regex(r"^(?:(?:<<opening>>|<<lasting_opening>>)(?:[\s,]+|$))+").sub("", text)


def _role(clause: str) -> Role:
    plain = QUOTED.sub("X", clause)
    if not plain or regex(r"<<padding>>\W*").fullmatch(plain):
        return Role.PADDING
    if opens_with("condition", plain) and not mentions("direct_order", plain):
        return Role.CONDITION
    if regex("<<permission>>").search(plain):
        return Role.ALLOW
    if opens_with("complaint", plain):
        return Role.COMPLAINT
    if opens_with("reason", plain) and not mentions("obligation", plain):
        return Role.REMARK
    if regex("<<prohibition>>").search(plain):
        return Role.BAN
    if (opens_with("verb", plain) and plain.lower() != "go") or mentions("obligation", plain):
        return Role.WANT
    if opens_with("setting", plain):
        return Role.WANT if mentions("use", plain) else Role.SETTING
    return Role.REMARK
