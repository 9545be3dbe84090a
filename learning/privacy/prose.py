"""Secrets that a sentence tells: "the staging password is X"."""

import re
from collections.abc import Iterator
from itertools import islice

from learning.privacy.labels import KINDS_OF_KEY, LABELS, PASSWORD_LABELS, WEAK_LABELS, occurrences
from learning.privacy.values import (
    Span,
    is_code,
    is_generated,
    is_placeholder,
    is_plain_password,
    looks_like_password,
    looks_random,
    phrase_at,
)

_VERBS = (
    r"is|was|are|be|to|now|es|era|será|é|ist|lautet|est|c'est|è|jest|är|er|on|je|là|adalah|"
    r"это|будет|теперь|هي|है"
)
_BARE = r"[!-~\xc0-\u024f\u0400-\u04ff]"
# In any kind of quotes, or one word of Latin or Cyrillic letters, digits and symbols.
_VALUE = (
    r" {0,3}(?:\"(?P<double>[^\"\n]{1,200}+)\"(?![A-Za-z0-9])"
    r"|'(?P<single>[^'\n]{1,200}+)'(?![A-Za-z0-9])"
    r"|`(?P<backticks>[^`\n]{1,200}+)`(?![A-Za-z0-9])"
    r"|[“«「‘„] ?(?P<curly>[^”»」’“\n]{1,200}+)"
    rf"|(?P<bare>{_BARE}{{1,80}}+))"
)
# Between a label and its value, as in "the password for Y is X".
_LINK = (
    rf"(?:(?<= )(?:{_VERBS})(?: (?:now|still|just|ahora|jetzt))?:?\s"
    r"|['’]s |[是为為はがを은는이가]|改成|设成|[:=] |[：—–→]| - |->)\s{0,3}"
)
# Russian needs no verb: "пароль от базы X".
_OWNER = r" (?:for|от|для|к|de|do|für) \w{1,30}+(?= )"
_CLAUSE_END = r"[\n;。!?,，]|\.(?!\w)"
_AS = "is|as|es|como|ist|als|est|comme|é|как"
# A value that ends just before its label, as in "X as the password".
_BEFORE = rf"(?<!\S)([!-~]{{6,100}}+) (?:{_AS}) (?:\w{{1,15}} ){{0,3}}\Z"


def prose_spans(text: str, lowered: str) -> Iterator[Span]:
    position = 0
    for start, word in occurrences(LABELS, lowered):
        end = start + len(word)
        following = lowered[end : end + 1]
        goes_on = ("a" <= following <= "z" or "а" <= following <= "я") and word[-1] <= "\u04ff"
        if start < position or goes_on:
            continue
        label, position = _Label(text, start, end), end
        if not label.ends_a_word() and (span := label.value_span()):
            position = span[1]
            yield span


class _Value:
    """What follows a label, without its quotes or the punctuation after it."""

    def __init__(self, match: re.Match[str]) -> None:
        group = match.lastgroup or 0
        self.match = match
        self.start = match.start(group)
        self.is_quoted = group != "bare"
        self.text = match[group].removesuffix("\\")
        if not self.is_quoted:
            self.text = re.sub(r"[.,;:)\]}?\"'`]{1,2}\Z", "", self.text)
        self.end = self.start + len(self.text)
        self.after = match.string[self.end : self.end + 8]
        self.rest = match.string[self.end : self.end + 200].partition("\n")[0]

    def span(self) -> Span:
        """Only a value's start is judged, but all of it goes."""
        was_cut = not self.is_quoted and self.end == self.match.end()
        rest = re.compile(f"{_BARE}+").match(self.match.string, self.end) if was_cut else None
        return self.start, rest.end() if rest else self.end

    def is_literal(self) -> bool:
        return (
            bool(self.text) and not is_placeholder(self.text) and not is_code(self.text, self.rest)
        )

    def ends_clause(self) -> bool:
        ending = r"[.,;]| ?(?:\Z|[\r\n(]|[^\x00-\u04ff]|(?:and|so|but|btw|now|for)\b)"
        return self.is_quoted or bool(re.match(ending, self.after))


class _Label:
    """A word such as "password", and the judgement of what stands next to it."""

    def __init__(self, text: str, start: int, end: int) -> None:
        self.text, self.start, self.end, self.word = text, start, end, text[start:end]
        self.before = self.text[max(self.start - 16, 0) : self.start]
        name = self.word.lower()
        in_name = name.startswith("p") and name != "pin" and self.before.endswith(("_", ";"))
        self.is_strong = name not in WEAK_LABELS or in_name or self._is_kind_of_key()
        self.is_password = self.is_strong and name in PASSWORD_LABELS

    def _is_kind_of_key(self) -> bool:
        named_after = self.text[self.end : self.end + 8].lower().startswith((" api", " de api"))
        return named_after or bool(re.search(rf"(?i)(?:{KINDS_OF_KEY})[ _-]?\Z", self.before))

    def ends_a_word(self) -> bool:
        """Short labels also end ordinary words: bypass, monkey, spin."""
        letter = self.before[-1:]
        same_word = (
            letter.isascii() and letter.isalpha() and letter.islower() == self.word[0].islower()
        )
        is_short = self.word.isascii() and len(self.word) <= 4
        return same_word and (is_short or self.before.lower().endswith("tik"))

    def value_span(self) -> Span | None:
        is_told = self.is_password and self.text.startswith(": ", self.end)
        if is_told and (phrase := phrase_at(self.text, self.end + 2)):
            return phrase
        value = next(self._values_in_prose(), None)
        return value.span() if value else self._span_before()

    def _value(self, position: int) -> _Value | None:
        match = re.compile(_VALUE).match(self.text, position, position + 5000)
        return _Value(match) if match else None

    def _values_in_prose(self) -> Iterator[_Value]:
        following = self.text[self.end : self.end + 1]
        is_contraction = self.text.startswith("'s ", self.end)
        is_assigned = re.match(r" *+(?:[:：]|=(?!=))", self.text[self.end : self.end + 20])
        if following.isascii() and following != " " and self.word.isascii() and not is_contraction:
            return
        if (
            is_assigned
            and self.word.isascii()
            and " " not in self.word
            and not self.before.endswith(" ")
        ):
            return
        adjacent = self._value(self.end)
        if adjacent and self._is_adjacent(adjacent) and adjacent.is_literal():
            yield adjacent
        owner = re.compile(_OWNER).match(self.text, self.end) if self.is_password else None
        owned = self._value(owner.end()) if owner else None
        if owned and looks_random(owned.text) and owned.ends_clause() and owned.is_literal():
            yield owned
        clause = re.split(_CLAUSE_END, self.text[self.end : self.end + 70])[0]
        links = re.compile(_LINK).finditer(self.text, self.end, self.end + len(clause))
        for link in islice(links, 4):
            value = self._value(link.end())
            if value and self._is_told(value, link) and value.is_literal():
                yield value

    def _span_before(self) -> Span | None:
        """As in "use X as the password"."""
        if not (self.is_strong and self.before.endswith(" ")):
            return None
        nearby = self.text[max(self.start - 160, 0) : self.start].split()[-5:]
        if not any(word in _AS.split("|") for word in nearby):
            return None
        found = re.compile(_BEFORE).search(self.text, max(self.start - 160, 0), self.start)
        value = found[1].strip("\"'`") if found else ""
        return found.span(1) if found and looks_random(value) else None

    def _is_adjacent(self, value: _Value) -> bool:
        if not self.is_strong:
            return self._is_unmistakable(value)
        is_argument = (
            self.before.endswith("--")
            or value.match["single"]
            or (value.is_quoted and re.search(r"\d", value.text))
        )
        if value.text.startswith(("-", "=", ":", "(")):
            return False
        return looks_random(value.text) or bool(is_argument and self._is_plain_password(value))

    def _is_told(self, value: _Value, link: re.Match[str]) -> bool:
        if not self.is_strong:
            return self._is_unmistakable(value)
        if looks_random(value.text):
            return True
        # "The password field is ..." and "send the password to ..." describe and do not disclose.
        owner = self.text[self.end : link.start()]
        direct = re.fullmatch(r"\s*(?:(?:for|of|on|de|del|do|da|du|für|для|от) .*)?", owner)
        states = direct and link[0].strip() not in ("to", "be", "on", "now", "-", "—", "–", "を")
        return bool(states) and value.ends_clause() and self._is_plain_password(value)

    def _is_plain_password(self, value: _Value) -> bool:
        return self.is_password and is_plain_password(value.text)

    def _is_unmistakable(self, value: _Value) -> bool:
        if self.word.lower() == "pin":
            return value.text.isdigit() and 4 <= len(value.text) <= 8 and value.ends_clause()
        is_password = self.word.lower() in PASSWORD_LABELS and looks_like_password(value.text)
        return (is_password and value.ends_clause()) or is_generated(value.text, 16)
