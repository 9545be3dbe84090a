"""Reword a clause, in any known language, into the plain English that the author reads.

This is no translation. Known words are swapped one by one and the others stay as they are, which
later stops a guard from being built on words that were not understood.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache

from genes.language.parsing.grammar import END, START, regex, table, tables

QUOTED = re.compile(
    r"```.*?```|`[^`\n]{1,300}`|\"[^\"\n]{1,300}\"|“[^”\n]{1,300}”|「[^」\n]{1,300}」|«[^»\n]{1,300}»"
    r"|„[^“\n]{1,300}“|(?<![\w'])'[^'\n]{1,300}'(?!\w)|‘[^’\n]{1,300}’(?!\w)",
    re.DOTALL,
)
_CODE = re.compile(r"\w*+(?:[./_]\w++)+|(?<= )-+\w+|\b(?i:e[mn][- ]dash)", re.ASCII)
_PRIVATE_USE = 0xF0000


def locale_of(text: str) -> str:
    """The code of the language that a text is written in; English when nothing else shows."""
    prose = _CODE.sub(" ", QUOTED.sub(" ", text[:2000]))
    scores = {
        code: len(regex(locale["signs"]).findall(prose)) * locale.get("weight", 1)
        for code, locale in tables("locales").items()
    }
    return max(scores, key=lambda code: (scores[code], code == "en"))


def normalize(clause: str, locale: str) -> str:
    def reword(text: str) -> str:
        text = rewrite(text, table(f"locales/{locale}")["shapes"])
        if locale != "en":
            text = _swap_words(text, locale)
        tidy = " ".join(text.replace("’", "'").split())
        # Shapes begin where the rule does, after any "please" or "from now on".
        said = regex(r"^(?:(?:<<opening>>|<<lasting_opening>>)[\s,]+)+").sub("", tidy)
        return tidy.removesuffix(said) + rewrite(said, table("locales/en")["common_shapes"])

    marked = outside_quotes(clause, lambda text: regex("<<bare_code>>").sub(r"`\g<0>`", text))
    return outside_quotes(marked, reword)


def rewrite(text: str, shapes: Sequence[Sequence[str]]) -> str:
    for shape, replacement in shapes:
        text = regex(shape).sub(replacement, text).strip()
    return text


def outside_quotes(text: str, change: Callable[[str], str]) -> str:
    """Apply a change while each quotation stands in as one character that it cannot alter."""
    quotations: dict[int, str] = {}

    def hide(match: re.Match[str]) -> str:
        stand_in = _PRIVATE_USE + len(quotations)
        quotations[stand_in] = match[0]
        return chr(stand_in)

    return change(QUOTED.sub(hide, text)).translate(quotations)


def _swap_words(text: str, locale: str) -> str:
    pattern, english = _dictionary(locale)
    return pattern.sub(lambda match: f" {english[(match.lastindex or 0) - 1]} ", text)


@cache
def _dictionary(code: str) -> tuple[re.Pattern[str], list[str]]:
    locale = table(f"locales/{code}")
    entries = [
        (word, english)
        for english, words in locale["words"].items()
        for word in re.split(r"\|(?![^(]*\))", words)
    ]
    entries.sort(key=lambda entry: len(re.sub(r"\\w\*|\(.*?\)", "_", entry[0])), reverse=True)
    words = "|".join(f"({word})" for word, _ in entries)
    source = words if locale.get("unspaced") else f"{START}(?:{words})(?:{END}|(?<='))"
    return re.compile(source, re.IGNORECASE), [english for _, english in entries]
