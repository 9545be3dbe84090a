"""Words that only their own randomness gives away."""

import re
from collections.abc import Iterator

from learning.privacy.values import Span, is_generated, is_jumbled, looks_like_password

_SHORTEST_TOKEN = 32
# Not a piece of a path, of a checksum or of longer base64.
_TOKEN = (
    r"(?<![\w/+.,-])(?<!h1:)(?!sha\d+-)(?=[\w.+-]{32})[\w+-]{6,200}+(?:\.[\w-]{6,200}+){0,2}+={0,2}+"
    r"(?![\w/+=-]|\.\w)"
)
_LOGIN_WORDS = (
    *("auth", "login", "log in", "cred", "connect", "user", "sign", "pdo", "mysql", "bind"),
    *("account", "admin", "root", "pass", "tochar", " -p"),
)
# Both cases, a digit and a symbol, as password rules demand and as little else has.
_COMPLEX_WORD = (
    r"(?<![^\s\"':=])(?=[\w!#$%&*@^+-]{8,40}+(?![^\s\"',;)]))"
    r"(?=\S{0,40}?[a-z])(?=\S{0,40}?[A-Z])(?=\S{0,40}?\d)"
    r"[A-Za-z0-9][\w+-]*+(?:[!#$%&*^]|@(?![\d.]++(?!\w)))[\w!#$%&*@^+-]*+"
)


def unlabelled_spans(text: str, lowered: str) -> Iterator[Span]:
    mixed = [word for word in text.split() if len(word) > 7 and word[1:] != word[1:].lower()]
    long_words = " ".join([word for word in mixed if len(word) >= _SHORTEST_TOKEN])
    if long_words and any(map(_is_random_in_both_cases, re.findall(_TOKEN, long_words, re.ASCII))):
        found = re.finditer(_TOKEN, text, re.ASCII)
        yield from (match.span() for match in found if _is_random_in_both_cases(match[0]))
    if any(cue in lowered for cue in _LOGIN_WORDS) and re.search(r"[!#$%&*^@]", text):
        candidates = " ".join(re.findall(r"(?<!\S)(?=\S*\d)\S++", text))
        if candidates and re.search(_COMPLEX_WORD, candidates, re.ASCII):
            found = re.finditer(_COMPLEX_WORD, text, re.ASCII)
            yield from (match.span() for match in found if looks_like_password(match[0]))


def _is_random_in_both_cases(word: str) -> bool:
    """Commits, checksums and UUIDs are in one case."""
    return len(re.findall("[a-z][A-Z]", word)) >= 3 and is_jumbled(word) and is_generated(word)
