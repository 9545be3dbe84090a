"""Passwords with no label of their own, beside a user's name."""

import re
from collections.abc import Iterator

from learning.privacy.labels import occurrences
from learning.privacy.values import Span, looks_homemade, looks_like_password, looks_random

CALL_CUES = ("auth", "login", "cred", "connect", "user", "sign", "pdo", "mysql", "bind", "account")
_USER_CUES = ("login", "log in", "cred", "account", "user")
# After a cue: the arguments of a call, and `name / password`.
_CALL = r"\w{0,40}+(?: ?[=:] ?)?[(\[][^\n,]{1,200}+(,[^\n]{1,300})"
_USER_AND_PASSWORD = (
    r"(?i:(?<=cred)\w{0,8}+|(?<=user)\w{0,4}+)?\b[^\n]{0,60}? [\w.@-]{2,60}+"
    r"(?: / |[/:])(?P<text>\S{5,99}[^\s.,])"
)
_LATER_ARGUMENT = r", ?([\"'])(?P<text>.{1,200}?)\1(?=[)\]]|, )"
# Cues -> what follows one. In these places a password needs less to show for itself.
_LIKELY_PLACES = {
    # `auth=("name", "x")`
    ("auth", "login", "password"): (
        r"\w{0,20}+(?: ?[=:] ?)?[(\[](?:[^\n,()]{1,200}+, ?){1,2}"
        r"([\"'])(?P<text>[^\s/:]{6,200}?)\1[)\]]"
    ),
    # `-u name -p x`
    (" -u ", " --user ", " --username "): r"\S{1,100}+ -p (?P<text>[^\s/:]{6,200}+)(?!\S)",
    # `7z a -px`
    ("7z ", "7za "): r"\w [^\n]{0,200}?(?<= )-p(?P<text>\S++)",
    # The command's last word.
    ("vault login ", "alias set "): r"(?:\S++ ){0,3}(?P<text>[^\s=]++)(?=\r?\n|\Z)",
    # `PROXY=name:x@host`
    ("proxy",): r"\w{0,9}+[=:] ?[\w.-]{1,60}+:(?P<text>[^\s/]{4,99})@",
    # `jwt.sign(claims, "x")`
    ("jwt.sign(", "jwt.verify(", "jwt.encode(", "jwt.decode("): (
        r"(?:\{[^\n]{0,200}?\}|[^\n,]{1,100}+), ?([\"'])(?P<text>\S{6,200}?)\1[,)]"
    ),
    # `sudo -S apt update <<< x`
    ("sudo -s", "passw", "secret", "token"): (
        r"[^\n<]{0,100}+<<< ?([\"']?)(?P<text>\S{6,200}?)\1(?!\S)"
    ),
    # "Use this password to sign in:", and then a line with one word.
    ("password", "passphrase", "secret", "token", " key"): (
        r" [^\n:]{1,60}+:[ \r]*+\n\s{0,9}+(?P<text>(?=\S*\d)[^\s/:()]{8,200}+)(?=\r?\n|\Z)"
    ),
    # Kickstart's `rootpw --plaintext x`
    ("rootpw --",): r"\w++ (?P<text>\S++)",
}
# Java's `"x".toCharArray()`
_CHARACTER_ARRAY = r"([\"'])(?P<text>\S{6,200}?)\1\.toCharArray"


def login_spans(text: str, lowered: str) -> Iterator[Span]:
    for match in _in_possible_places(text, lowered):
        if looks_like_password(match["text"]) or looks_homemade(match["text"]):
            yield match.span("text")
    for match in _in_likely_places(text, lowered):
        is_email = re.search(r"@[\w-]+\.[a-z]", match["text"])
        if looks_random(match["text"]) and not is_email:
            yield match.span("text")


def _in_possible_places(text: str, lowered: str) -> Iterator[re.Match[str]]:
    if "/" in text or ":" in text:
        yield from _after(_USER_CUES, _USER_AND_PASSWORD, text, lowered)
    if '"' in text or "'" in text:
        for call in _after(CALL_CUES, _CALL, text, lowered):
            yield from re.compile(_LATER_ARGUMENT).finditer(text, *call.span(1))


def _in_likely_places(text: str, lowered: str) -> Iterator[re.Match[str]]:
    for cues, pattern in _LIKELY_PLACES.items():
        yield from _after(cues, pattern, text, lowered)
    if ".toCharArray" in text:
        yield from re.finditer(_CHARACTER_ARRAY, text)


def _after(cues: tuple[str, ...], pattern: str, text: str, lowered: str) -> Iterator[re.Match[str]]:
    position = 0
    for start, cue in occurrences(cues, lowered):
        if start >= position and (match := re.compile(pattern).match(text, start + len(cue))):
            position = match.end()
            yield match
