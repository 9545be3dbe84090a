"""Passwords with no label of their own, beside a user's name."""

import re
from collections.abc import Iterator

from learning.privacy.values import Span, looks_like_password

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
    rf"(?i:{'|'.join(_LOGIN_CUES)})\w{{0,20}}+(?: ?[=:] ?)?[(\[][^\n,]{{1,200}}+(,[^\n]{{1,300}})"
)
_LATER_ARGUMENT = r", ?([\"'])(?P<text>.{1,200}?)\1(?=[)\]]|, )"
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
    if not any(cue in lowered for cue in (*_LOGIN_CUES, "log in", "admin", "root", "pass")):
        return
    found = [*re.finditer(_USER_AND_PASSWORD, text), *re.finditer(_COMPLEX_WORD, text, re.ASCII)]
    for call in re.finditer(_LOGIN_CALL, text):
        found += re.compile(_LATER_ARGUMENT).finditer(text, *call.span(1))
    yield from (match.span("text") for match in found if looks_like_password(match["text"]))
