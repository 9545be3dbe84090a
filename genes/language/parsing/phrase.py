"""A clause whose words are used up as they are understood."""

import re

from genes.language.parsing.grammar import mentions, regex, tokens
from genes.language.parsing.normalization import QUOTED

_USED = "\x1f"


class Phrase:
    def __init__(self, text: str) -> None:
        self.original = text
        self.text = text
        self.used: list[tuple[int, int]] = []
        self._quotations = [match.span() for match in QUOTED.finditer(text)]

    def find(self, source: str) -> list[re.Match[str]]:
        """Matches among the unused words. A quotation is matched whole or not at all."""
        pattern = tokens(source)
        if not (first := pattern.search(self.text)):
            return []
        matches = pattern.finditer(self.text, first.start())
        return [match for match in matches if match[0] and not self._cuts_quotation(match)]

    def take(self, source: str) -> list[re.Match[str]]:
        matches = self.find(source)
        for match in matches:
            self.use(*match.span())
        return matches

    def trial(self) -> "Phrase":
        """A copy to read ahead in, without using up any of this one's words."""
        copy = Phrase(self.original)
        copy.text = self.text
        return copy

    def use(self, start: int, end: int) -> None:
        self.used.append((start, end))
        self.text = self.text[:start] + _USED * (end - start) + self.text[end:]

    def is_unused(self, match: re.Match[str]) -> bool:
        return self.text[match.start() : match.end()] == match[0]

    def before(self, position: int) -> str:
        return self.original[:position].rstrip("`'\"“ ")

    def unused(self) -> str:
        return " ".join(self.text.replace(_USED, " ").split())

    def leftover(self) -> str:
        """The unused words that could change the meaning."""
        rest = self.unused()
        if any(re.search(r"[^\s\x1f]", self.text[a + 1 : b - 1]) for a, b in self._quotations):
            return rest
        for source in ("<<harmless_phrase>>", "<<harmless>>"):
            rest = tokens(source).sub(" ", rest)
        return " ".join(re.findall(r"\w+", rest))

    def is_narrowed(self) -> bool:
        """Whether the unused words say where, when or of which kind, as "in handlers" does."""
        rest = tokens("<<harmless_phrase>>").sub(" ", self.text)
        governed = regex(rf"\b<<narrowing>> ([^{_USED}]+)").findall(rest)
        unknown = any(Phrase(words).leftover() for words in governed)
        return unknown or mentions("restricting", self.leftover())

    def used_words(self) -> list[str]:
        return [self.original[start:end] for start, end in sorted(self.used)]

    def _cuts_quotation(self, match: re.Match[str]) -> bool:
        return any(
            start < match.end()
            and match.start() < end
            and not (match.start() <= start + 1 and match.end() >= end - 1)
            for start, end in self._quotations
        )


def unquoted(text: str) -> str:
    return text[1:-1] if QUOTED.fullmatch(text) else text
