"""Passwords with no label of their own, beside a user's name."""

import re
from collections.abc import Iterator

from learning.privacy.labels import occurrences
from learning.privacy.values import Span, looks_homemade, looks_like_password, looks_random

_CALL_CUES = ("auth", "login", "cred", "connect", "user", "sign", "pdo", "mysql", "bind", "account")
# These two follow a cue.
_CALL = r"\w{0,40}+(?: ?[=:] ?)?[(\[][^\n,]{1,200}+(,[^\n]{1,300})"
_USER_AND_PASSWORD = (
    r"(?i:(?<=cred)\w{0,8}+|(?<=user)\w{0,4}+)?\b[^\n]{0,60}? [\w.@-]{2,60}+"
    r"(?: / |[/:])(?P<text>\S{5,99}[^\s.,])"
)
_LATER_ARGUMENT = r", ?([\"'])(?P<text>.{1,200}?)\1(?=[)\]]|, )"
# In these places a password needs less to show for itself.
_LIKELY_PLACES = {
    ("auth", "login", "password"): (
        r"\w{0,20}+(?: ?[=:] ?)?[(\[](?:[^\n,()]{1,200}+, ?){1,2}"
        r"([\"'])(?P<text>[^\s/:]{6,200}?)\1[)\]]"
    ),
    (" -u ", " --user ", " --username "): r"\S{1,100}+ -p (?P<text>[^\s/:]{6,200}+)(?!\S)",
    ("7z ", "7za "): r"\w [^\n]{0,200}?(?<= )-p(?P<text>\S++)",
    ("vault login ", "alias set "): r"(?:\S++ ){0,3}(?P<text>[^\s=]++)(?=\r?\n|\Z)",
    ("proxy",): r"\w{0,9}+[=:] ?[\w.-]{1,60}+:(?P<text>[^\s/]{4,99})@",
    ("jwt.sign(", "jwt.verify(", "jwt.encode(", "jwt.decode("): (
        r"(?:\{[^\n]{0,200}?\}|[^\n,]{1,100}+), ?([\"'])(?P<text>\S{6,200}?)\1[,)]"
    ),
    ("sudo -s", "passw", "secret", "token"): (
        r"[^\n<]{0,100}+<<< ?([\"']?)(?P<text>\S{6,200}?)\1(?!\S)"
    ),
    ("password", "passphrase", "secret", "token", " key"): (
        r" [^\n:]{1,60}+:[ \r]*+\n\s{0,9}+(?P<text>(?=\S*\d)[^\s/:()]{8,200}+)(?=\r?\n|\Z)"
    ),
    ("rootpw --",): r"\w++ (?P<text>\S++)",
}
_CHARACTER_ARRAY = r"([\"'])(?P<text>\S{6,200}?)\1\.toCharArray"


def login_spans(text: str, lowered: str) -> Iterator[Span]:
    def after(cues: tuple[str, ...], pattern: str) -> Iterator[re.Match[str]]:
        position = 0
        for start, cue in occurrences(cues, lowered):
            if start >= position and (match := re.compile(pattern).match(text, start + len(cue))):
                position = match.end()
                yield match

    found: list[re.Match[str]] = []
    if "/" in text or ":" in text:
        found += after(("login", "log in", "cred", "account", "user"), _USER_AND_PASSWORD)
    has_quotes = '"' in text or "'" in text
    for call in after(_CALL_CUES, _CALL) if has_quotes else ():
        found += re.compile(_LATER_ARGUMENT).finditer(text, *call.span(1))
    for match in found:
        if looks_like_password(match["text"]) or looks_homemade(match["text"]):
            yield match.span("text")
    found = [match for place in _LIKELY_PLACES.items() for match in after(*place)]
    if ".toCharArray" in text:
        found += re.finditer(_CHARACTER_ARRAY, text)
    for match in found:
        if looks_random(match["text"]) and not re.search(r"@[\w-]+\.[a-z]", match["text"]):
            yield match.span("text")
