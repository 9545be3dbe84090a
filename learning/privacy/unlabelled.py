"""Words that no label, format or position marks, but that look like a secret."""

import re
from collections.abc import Iterator

from learning.privacy.labels import PASSWORD_LABELS, occurrences
from learning.privacy.logins import CALL_CUES
from learning.privacy.values import (
    Span,
    is_generated,
    is_jumbled,
    looks_homemade,
    looks_like_password,
    looks_random,
)

_SHORTEST_TOKEN = 24
# A long word of up to three dotted parts. Not a piece of a path, a checksum or longer base64.
_TOKEN = (
    r"(?:(?<![\w/+.,\\-])|(?<=\\n))(?<!h1:)(?!sha\d+-)"
    r"(?=[\w.+-]{24})[\w+-]{6,200}+(?:\.[\w-]{6,200}+){0,2}+"
    r"={0,2}+(?![\w/+=-]|\.\w)"
)
# `NAME=long-word`. In one case it could be a commit or a checksum, so its name must not say so.
_VARIABLE = (
    r"(?m)^(?:export )?(?![A-Z0-9_]*(?:SHA|HASH|COMMIT|DIGEST|SUM|REV|REF|VERSION|TAG|ID|ADDRESS))"
    r"[A-Z][A-Z0-9_]{2,60}+=[\"']?((?!\w{8}-\w{4}-)[\w-]{24,200}+)[\"']?\r?$"
)
_LOGIN_WORDS = (*CALL_CUES, "log in", "admin", "root", "pass", "tochar", " -p")
# Both cases, a digit and a symbol, as password rules demand and as little else has.
_COMPLEX_WORD = (
    r"(?<![^\s\"':=])(?=[\w!#$%&*@^+-]{8,40}+(?![^\s\"',;)]))"
    r"(?=\S{0,40}?[a-z])(?=\S{0,40}?[A-Z])(?=\S{0,40}?\d)"
    r"[A-Za-z0-9][\w+-]*+(?:[!#$%&*^]|@(?![\d.]++(?!\w)))[\w!#$%&*@^+-]*+"
)
# A word with a digit that stands by itself, or fills a string.
_LONE_WORD = (
    r"(?<![^\s\"'`:])(?=[A-Za-z.-]*+\d)[A-Za-z][A-Za-z0-9.-]{5,30}[A-Za-z0-9]"
    r"(?=[,.;]?(?:\s|\Z)|[\"'`])"
)
_SIGN_IN_WORDS = (
    *("login", "log in", "sign in", "creds", "credentials", "admin", "users", "wifi", "l/p"),
    *("bcrypt", "hash::make", "secret"),
)
_REACH = 80
_LONGEST_WORD = 34
_DIGITS, _SYMBOLS = frozenset("0123456789"), frozenset("!#$%&*^@")


def unlabelled_spans(text: str, lowered: str) -> Iterator[Span]:
    words = [word for word in text.split() if len(word) > 6 and not word.isalpha()]
    if long_words := " ".join([word for word in words if len(word) >= _SHORTEST_TOKEN]):
        yield from _token_spans(text, long_words)
    with_digits = [word for word in words if not _DIGITS.isdisjoint(word)]
    if not with_digits:
        return
    yield from _nearby_spans(text, lowered)
    has_symbol = any(not _SYMBOLS.isdisjoint(word) for word in with_digits)
    if has_symbol and any(cue in lowered for cue in _LOGIN_WORDS):
        found = re.finditer(_COMPLEX_WORD, text, re.ASCII)
        yield from (match.span() for match in found if looks_like_password(match[0]))


def _token_spans(text: str, long_words: str) -> Iterator[Span]:
    if any(map(_is_random_in_both_cases, re.findall(_TOKEN, long_words, re.ASCII))):
        found = re.finditer(_TOKEN, text, re.ASCII)
        yield from (match.span() for match in found if _is_random_in_both_cases(match[0]))
    if "=" in long_words:
        found = re.finditer(_VARIABLE, text, re.ASCII)
        yield from (match.span(1) for match in found if is_generated(match[1]))


def _is_random_in_both_cases(word: str) -> bool:
    """Commits, checksums and UUIDs are in one case."""
    changes = len(re.findall(r"[a-z]\d*+[A-Z]", word))
    return changes >= (3 if len(word) >= 32 else 5) and is_jumbled(word) and is_generated(word)


def _nearby_spans(text: str, lowered: str) -> Iterator[Span]:
    """What people choose as a password, on a line that speaks of one or of signing in."""
    for start, cue in occurrences((*PASSWORD_LABELS, *_SIGN_IN_WORDS), lowered):
        end = start + len(cue)
        is_word = not (lowered[start - 1 : start].isalpha() or lowered[end : end + 1].isalpha())
        before = text[max(start - _REACH // 2, 0) : start].rpartition("\n")[2]
        after = text[end : end + _REACH + _LONGEST_WORD].partition("\n")[0]
        if (is_word or len(cue) > 6) and not _DIGITS.isdisjoint(before + after):
            words = re.compile(_LONE_WORD).finditer(text, start - len(before), end + len(after) + 1)
            near = (word for word in words if word.start() < end + _REACH)
            yield from (word.span() for word in near if _is_chosen(word, cue))


def _is_chosen(word: re.Match[str], cue: str) -> bool:
    """An argument that follows "password" needs less to show for itself."""
    is_argument = word.string.endswith(('("', "('", " '"), 0, word.start())
    if cue == "password" and is_argument and looks_random(word[0]):
        return True
    return looks_homemade(word[0])
