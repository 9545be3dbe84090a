"""Values that settings, code and tables give to a name such as `DB_PASSWORD_PROD`.

Under such a name a value is hidden unless it is plainly something else: a placeholder, code or a
description. What a password looks like is no guide, since it can look like anything.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from learning.privacy import values
from learning.privacy.labels import KINDS_OF_KEY, LABELS, PASSWORD_LABELS, WEAK_LABELS, occurrences
from learning.privacy.values import Span

PASSWORD, SECRET, WEAK = "password", "secret", "weak"

CUES = (*LABELS, "psw", "psk", "auth", "salt", "pepper", "_pat")
_PASSWORD_PART = (
    r".*pass(?:word|wd|phrase|wort)|(?:db|ssh|smtp|store|key|require|admin|root|user|bind)?"
    r"(?:pass|pwd?)|pswd?|pword|psk|masterauth"
)
_SECRET_PART = rf".*(?:secret|token)|(?:{KINDS_OF_KEY})key|salt|pepper"
# With one of these after its label, a name is about a secret: `PASSWORD_MIN_LENGTH`.
_ABOUT = frozenset(
    """file path dir url uri endpoint name names field fields length len min max size type kind ttl
    expiry expires expiration lifetime age timeout count limit header prefix id ids arn ref hasher
    hashers validators regex re pattern label policy reset error message text hint placeholder input
    form class env var enabled required changed at index usage budget method mode provider algorithm
    format version rate strength rules help title prompt selector stdin command manager store param
    rounds login authentication""".split()  # noqa: SIM905
)

_NAME_END = r"(?:\\?[\"'`]\]?\)?|\*\*|\])?"
_TYPE = r"(?:\??: ?&?(?:'static )?[A-Za-z][\w\[\]]{2,20}+(?: \| None)?(?= =)| string(?= =)|\[\])?"
_NEXT_LINE = r"[ \t]{0,9}+(?:[|>][+-]?)?\r?\n\s{0,40}+(?:[+-]\s{1,40}+|```\w*+\n)?"
_LINKS = (
    # The name is one field and the value the next, as in Kubernetes, XML or Terraform.
    r"(?P<field>(?:[\s,+{-]{1,80}+(?:type|sensitive|description) *+= [^\n]{1,200}+){0,3}"
    r"(?:</\w++>)?[\s,+{<-]{1,80}+\"?(?i:(?:parameter)?value|default|body|(?<=<)string|secret-string)\"?"
    r"(?: *+[:=] *+| (?=[\"'])|(?<=[a-z])>|(?<=--value) |(?<=--body) |(?<=-string) ))",
    r"(?P<default>(?:, ?(?:default(?:_value)? ?[=:] ?)?| (?:\|\||\?\?|\?:|or|\{) |\.unwrap_or\()"
    r"(?=[\"']))",
    r"(?P<call>\((?=b?[\"']))",
    rf"(?P<below>[:：]{_NEXT_LINE})",
    rf"{_TYPE}(?P<sign>[ \t]{{1,40}}+(?::=|=>|\?=|<-|=(?!=)|:)[ \t]{{0,40}}+"
    r"|=(?!==? |=[\"']?[a-z_]++[\"']?[:)]*+(?!\S))[ \t]*+"
    r"|(?::-|:=|：|:(?!:[A-Za-z_]{3}))(?:\*\* )?[ \t]{0,40}+|>(?=[^\n]{1,200}?</))",
    r"(?P<cell> {0,40}+[|│] {0,40}+|\t++| ++|,(?=\S{1,80}+(?:\n|\Z)))",
)
_LINK = rf"{_NAME_END}(?:{'|'.join(_LINKS)})"
# A quote inside a password closes nothing unless what follows could follow a string.
_QUOTED = (
    r"(?:[bru@]|(?:Secret(?:Str)?|String::from|Some|\[\]byte)\()?(?P<quote>\\?[\"'`])"
    r"(?P<text>[^\n]{0,2000}?)(?P=quote)"
    r"(?=[,;.)\]}`]{0,4}+(?:\s|\Z|[^\x00-\u04ff])|[)\]}]{0,4}+, ?\\?[\"'{]\w++\\?[\"':]"
    r"| ?/?>(?:\s|<[/a-z]{2}|\Z)"
    r"|[,;] ?[a-z_]{3,}+[=:]"
    r"|\)?\.[a-z]{2,}+[A-Za-z]{0,12}+\((?![^\s]{0,20}?(?P=quote)[,;]?(?:\s|\Z))"
    r"|[)\]}]{1,4}+[\"'`](?:\s|\Z))"
)
_BARE = r"[^\s\u2e80-\uffff]"
_LINKING_WORDS = ("or", "value", "default", "string", "body", "type", "sensitive", "description")
_JUDGED_LENGTH = 200
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"


@lru_cache(maxsize=1024)
def kind_of_name(name: str) -> str | None:
    parts = re.findall(r"[A-Z]?[a-z]++(?![^\W\d_A-Z])|[A-Z]+(?![a-z])|[^\W\d_]++", name)
    parts = [part.lower() for part in parts]
    for place in reversed(range(len(parts))):
        if kind := _kind_of_part(parts[place], parts[place - 1] if place else ""):
            following = parts[place + 1 :]
            is_about = _ABOUT.intersection(following) or (following and parts[place] == "auth")
            if kind != WEAK or "secret" not in parts[:place]:
                return WEAK if is_about else kind
    return None


def _kind_of_part(part: str, previous: str) -> str | None:
    if part in ("pass", "pwd") and not previous:
        return SECRET
    if part in PASSWORD_LABELS or re.fullmatch(_PASSWORD_PART, part):
        return PASSWORD
    if part in WEAK_LABELS or part == "pat":
        return SECRET if part == "key" and re.fullmatch(KINDS_OF_KEY, previous) else WEAK
    return SECRET if part in (*LABELS, "auth") or re.fullmatch(_SECRET_PART, part) else None


def assignment_spans(text: str, lowered: str) -> Iterator[Span]:
    position = 0
    for at, cue in occurrences(CUES, lowered):
        if at < position:
            continue
        before, after = text[max(at - 60, 0) : at], text[at + len(cue) : at + len(cue) + 60]
        start = at - len(before) + len(before.rstrip(_NAME_CHARACTERS))
        position = end = at + len(cue) + len(after) - len(after.lstrip(_NAME_CHARACTERS))
        kind = None if _is_followed_by_words(text, end) else kind_of_name(text[start:end])
        link = kind and re.compile(_LINK).match(text, end, end + 1000)
        if kind and link and (span := _Assignment(text, start, kind, link).secret()):
            position = span[1]
            yield span


def _is_followed_by_words(text: str, end: int) -> bool:
    """As most labels in a prompt are. It spares compiling the patterns."""
    word = text[end + 1 : end + 30].partition(" ")[0].rstrip(".,?!")
    is_plain = word.isascii() and word.isalpha() and word.islower() and len(word) < 20
    return text[end : end + 1] == " " and is_plain and word not in _LINKING_WORDS


class _Assignment:
    def __init__(self, text: str, name_start: int, kind: str, link: re.Match[str]) -> None:
        self.text, self.kind, self.link = text, kind, link
        self.name = text[name_start : link.start()]
        self.before = text[max(name_start - 40, 0) : name_start]
        self.form = link.lastgroup
        self.is_variable = self.name.isupper() and len(self.name) > 3

    def secret(self) -> Span | None:
        start = self.link.end()
        quoted = re.compile(_QUOTED).match(self.text, start, start + 2100)
        if quoted and (quoted["text"] or not self.text[quoted.end() :][:1].strip(" \n,;)]}")):
            return quoted.span("text") if self._is_secret(quoted["text"], None) else None
        run = re.compile(rf"{_BARE}{{1,{_JUDGED_LENGTH}}}+").match(self.text, start)
        if (
            not run
            or self.form in ("default", "call")
            or re.match(r"[\"']{2}\.[a-z]{3,}\(", run[0])
        ):
            return None
        value = self._without_surroundings(run[0])
        rest = self.text[start + len(value) : start + 2 * _JUDGED_LENGTH].partition("\n")[0]
        if not self._is_secret(value, "" if rest.startswith("</") else rest):
            return None
        if len(run[0]) == _JUDGED_LENGTH and (
            run := re.compile(f"{_BARE}+").match(self.text, start)
        ):
            value = self._without_surroundings(run[0])
        return start, start + len(value)

    def _without_surroundings(self, run: str) -> str:
        """Only what surrounds the name can end its value early."""
        opener = self.before[-1:]
        if self.link[0].endswith(">") and "</" in run:
            return re.split(r"</[\w:.-]{3,}>", run)[0]
        if opener and opener in "?&;":
            run = re.split(r";[A-Za-z]{4,}(?:=|\Z)" if opener == ";" else r"&[a-z_]{2,}=", run)[0]
        argument = (
            re.match(r"[A-Za-z_.]++(?=[),])", run) if self.before.endswith(("(", ", ")) else None
        )
        if argument and values.is_wordy(argument[0]):
            return argument[0]
        if self.before.endswith("${"):
            return run.rpartition("}")[0] or run
        closer = opener if opener and opener in "\"'`" else ""
        return re.sub(
            rf"(?<=.{{3}}){closer}?[.,;)]?[,;]?\Z" if closer else r"(?<=.{3})[.,;)]{1,2}\Z", "", run
        )

    def _is_secret(self, value: str, rest: str | None) -> bool:
        """`rest` is what follows on the line, or None after a quoted value."""
        if values.is_placeholder(value) or values.is_technical(value):
            return False
        if rest is not None and values.is_code(value, rest):
            return False
        if self.kind != WEAK and self._is_in_a_list():
            return self.name != "auth" and values.looks_like_password(value)
        if self.kind == WEAK:
            return self._is_pin(value) or values.is_generated(value, 16 if self.is_variable else 20)
        if " " in value:
            return self._is_passphrase(value)
        if values.is_wordy(value):
            return self._is_secret_word(value, rest)
        if self.form in ("cell", "below", "call") and not self._is_alone(value, rest):
            return False
        if self.kind == SECRET and value.isdigit():
            return len(value) >= 8
        shortest = 4 if self.kind == PASSWORD else 6
        return len(value) >= shortest and not values.is_constant(value)

    def _is_alone(self, value: str, rest: str | None) -> bool:
        """With no sign to say that it is assigned, a value must look the part."""
        if self.form == "call":
            is_lookup = re.match(r"(?i)get|read|load|fetch|find|has|is", self.name)
            return not is_lookup and values.looks_random(value)
        if self.form == "below":
            return values.looks_random(value, 8) and not (rest or "").strip() and value[-1] != ":"
        is_sentence = self.link[0] == " " and self.name.lower() in (*LABELS, *CUES)
        if "|" in self.link[0] and not re.match(r"\s*(?:\||\Z)", rest or ""):
            return False
        is_option = re.match(r"--?[a-z-]+(?:=|\Z)", value)
        return not (is_sentence or is_option) and values.looks_random(value)

    def _is_in_a_list(self) -> bool:
        """`["password", "email2"]` gives no default, as `getenv("PASSWORD", "x")` does."""
        if not self.link["default"] or not self.link["default"].startswith(",") or self.is_variable:
            return False
        return self.name == "auth" or not re.search(r"\([\"'][\w.]*\Z", self.before)

    def _is_passphrase(self, value: str) -> bool:
        """Quoted text with spaces is more often a label or a message."""
        is_sentence = re.search(r"[a-z]{2} ", value)
        if not is_sentence:
            return self.form != "call" and values.is_jumbled(value) and len(value) >= 8
        is_setting = self.is_variable or re.search(r"(?i)phrase|psk", self.name)
        is_message = re.search(r"(?i:passw|passphrase|token)|^[A-Z][a-z]+ [a-z]|[{%$]", value)
        return bool(is_setting and not is_message)

    def _is_pin(self, value: str) -> bool:
        return self.name.lower().endswith("pin") and value.isdigit() and 4 <= len(value) <= 8

    def _is_secret_word(self, value: str, rest: str | None) -> bool:
        word = value.rstrip("!") if rest is not None else value.replace(".", "")
        if self.form in ("cell", "below") or not values.is_plain_password(word):
            return False
        if self.form in ("default", "call"):
            is_default = self.is_variable or self.name.lower().startswith(("set", "with"))
            return is_default and not value.isupper()
        if rest is None:
            is_name = re.fullmatch(r"[A-Za-z_.:-]{0,15}|[A-Z_]+|[a-z_.]+", value)
            return self.kind == PASSWORD or self.is_variable or not is_name
        # `PASSWORD=word` and `password: word` are settings; `password=word,` is an argument.
        if re.match(r"[,)]|;(?!\w)", rest):
            return False
        if self.link[0] == "=" or self.form == "field":
            return self.kind == PASSWORD or self.is_variable
        ends = re.match(r"\.|\s*(?:\Z|[#(]|[^\x00-\u04ff]|(?:and|so|but|for) )", rest)
        is_setting = "=" not in self.link[0] or (value.isalpha() and value.islower())
        return bool(ends) and is_setting and (self.kind == PASSWORD or self.is_variable)
