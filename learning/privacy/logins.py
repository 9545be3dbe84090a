"""Passwords with no label of their own, beside a user's name."""

import re
from collections.abc import Iterator

from learning.privacy.values import Span, looks_like_password, looks_random

_LOGIN_CUES = (
    "auth",
    "login",
    "cred",
    "connect",
    "user",
    "sign",
    "pdo",
    "mysql",
    "bind",
    "account",
)
_LOGIN_CALL = (
    rf"(?i:{'|'.join(_LOGIN_CUES)})\w{{0,40}}+(?: ?[=:] ?)?[(\[][^\n,]{{1,200}}+(,[^\n]{{1,300}})"
)
_LATER_ARGUMENT = r", ?([\"'])(?P<text>.{1,200}?)\1(?=[)\]]|, )"
# In these places a password needs less to show for itself.
_LIKELY_PLACES = (
    r"(?i:auth|login|password)\w{0,20}+(?: ?[=:] ?)?[(\[](?:[^\n,()]{1,200}+, ?){1,2}"
    r"([\"'])(?P<text>[^\s/:]{6,200}?)\1[)\]]",
    r"([\"'])(?P<text>\S{6,200}?)\1\.toCharArray",
    r"(?<= )(?:-u|--user(?:name)?) \S{1,100}+ -p (?P<text>[^\s/:]{6,200}+)(?!\S)",
    r"(?:\b7za? \w [^\n]{0,200}?(?<= )-p|rootpw --\w++ )(?P<text>\S++)",
)
_USER_AND_PASSWORD = (
    r"(?i:login|log in|cred\w{0,8}|account|user\w{0,4})\b[^\n]{0,60}? [\w.@-]{2,60}+"
    r"(?: / |[/:])(?P<text>\S{5,99}[^\s.,])"
)
# Both cases, a digit and a symbol, as password rules demand and as little else has.
_COMPLEX_WORD = (
    r"(?<![^\s\"':=])(?=[\w!#$%&*@^+-]{8,40}+(?![^\s\"',;)]))"
    r"(?=\S{0,40}?[a-z])(?=\S{0,40}?[A-Z])(?=\S{0,40}?\d)"
    r"(?P<text>[A-Za-z0-9][\w+-]*+(?:[!#$%&*^]|@(?![\d.]++(?!\w)))[\w!#$%&*@^+-]*+)"
)


def login_spans(text: str, lowered: str) -> Iterator[Span]:
    if not any(
        cue in lowered for cue in (*_LOGIN_CUES, "log in", "admin", "root", "pass", "tochar", " -p")
    ):
        return
    found = [*re.finditer(_USER_AND_PASSWORD, text), *re.finditer(_COMPLEX_WORD, text, re.ASCII)]
    for call in re.finditer(_LOGIN_CALL, text):
        found += re.compile(_LATER_ARGUMENT).finditer(text, *call.span(1))
    yield from (match.span("text") for match in found if looks_like_password(match["text"]))
    for place in _LIKELY_PLACES:
        for match in re.finditer(place, text):
            if looks_random(match["text"]) and not re.search(r"@[\w-]+\.[a-z]", match["text"]):
                yield match.span("text")
