"""`words` and `regex`: text that must not appear."""

from unicodedata import category, normalize

import re2

from genes.checks import fields, literals
from genes.checks.document import Check, Document, Outcome, Span, Subject
from genes.checks.haystack import Needs
from genes.checks.matchers.base import FILE_OPTIONS, Matcher, Part
from genes.checks.regexes import regex_spans, within

# Thai to Tibetan, Myanmar, Khmer, kana and Han, Hangul: no space marks the end of a word.
_UNSPACED = (
    ("\u0e00", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u2e80", "\u9fff"),
    ("\uac00", "\ud7af"),
    ("\uff66", "\uff9f"),
    ("\U00020000", "\U0003ffff"),
)


class Text(Matcher):
    options = (*FILE_OPTIONS, "on", "within", "allow", "max_matches")
    reads_cells = True

    def compile(self, part: Part) -> Check:
        words = part.get("words", [])
        spellings = {form for w in words for form in (w, normalize("NFC", w), normalize("NFD", w))}
        return {"words": sorted(spellings), "regex": part.get("regex", [])}

    def needs(self, action_type: str, check: Check) -> Needs:
        phrases = [literals.phrase_needs(phrase) for phrase in check["words"]]
        return phrases + [literals.regex_needs(regex) for regex in check["regex"]]

    def evaluate(self, check: Check, subject: Subject) -> Outcome:
        outcome = super().evaluate(check, subject)
        if isinstance(outcome, str) or len(outcome[0]) + outcome[1] > check.get("max_matches", 0):
            return outcome
        return [], 0

    def spans(self, check: Check, document: Document) -> list[Span]:
        text = document.text
        spans = [span for regex in check["regex"] for span in regex_spans(regex, check, text)]
        spans += [span for phrase in check["words"] for span in _phrase_spans(phrase, check, text)]
        return within(spans, check, document)


class Words(Text):
    reference = """TEXT
words: whole words or phrases, any alphabet, any case. List each inflection. Single symbols work."""
    phrase = "the wording {}"

    def read(self, value: object) -> list[str]:
        return sorted({" ".join(phrase.split()) for phrase in fields.strings(value)})


class Regex(Text):
    reference = r"""regex: RE2, case-sensitive unless it starts with (?i). No lookaround or
  backreferences. ^ $ are line ends, \A \z text ends. \b, \w are ASCII only. Code points: \x{1F600}.
Options: within: ["code"|"comments"|"strings"|"prose"] (where a match starts; "code" skips comments
  and strings, so leave it out if the match starts in a string; "prose" skips Markdown code blocks
  and spans, and means comments in source files). allow: regexes; a hit that overlaps one is dropped
  (use instead of lookaround). when: regexes; apply only if the text contains one.
  case_sensitive: bool. max_matches: tolerate N.
{"on":["reply","write"],"paths":["docs/**"],"words":["utilize","utilizes"],"within":["prose"]}
{"languages":["sql"],"regex":["(?i)\\bdelete\\s+from\\b[^;]*"],"allow":["(?i)\\bwhere\\b"]}"""
    phrase = "text that matches {}"

    def read(self, value: object) -> list[str]:
        return fields.regexes(value)

    def action_types(self, part: Part) -> list[str]:
        """Beside `words` it is part of that check, so that max_matches counts both."""
        return [] if "words" in part else super().action_types(part)


MATCHERS = [Words("words"), Regex("regex")]


def _phrase_spans(phrase: str, check: Check, text: str) -> list[Span]:
    words = [re2.escape(word) for word in phrase.replace("’", "'").split()]
    regex = r"[\s\p{Z}]+".join(words).replace("\\'", "['’]")
    sensitive = check.get("case_sensitive", False)
    if not sensitive and not phrase.isascii():
        regex = "".join("[iıİ]" if char in "iIıİ" else char for char in regex)
    return [
        (start, end)
        for start, end in regex_spans(regex, {"case_sensitive": sensitive}, text)
        if not _continues(text[start], text[max(0, start - 2) : start][::-1])
        and not _continues(text[end - 1], text[end : end + 2])
    ]


def _continues(edge: str, beyond: str) -> bool:
    """Whether a word goes on past a match: `my_word` does, and Markdown's `_word_` does not."""
    return _is_letter(edge) and _is_letter(beyond.removeprefix("_")[:1])


def _is_letter(char: str) -> bool:
    if char.isascii():
        return char.isalnum()
    is_unspaced = any(low <= char <= high for low, high in _UNSPACED)
    is_emoji_style = "\ufe00" <= char <= "\ufe0f"
    return category(char)[0] in "LMN" and not is_unspaced and not is_emoji_style
