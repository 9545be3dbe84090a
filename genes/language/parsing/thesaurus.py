"""Reduce normalized English to terms, so that two wordings of one thing give the same term."""

import math
import re
from collections.abc import Iterable
from functools import cache

from genes.language.parsing.grammar import table
from genes.language.terms import stem, terms_in, terms_of

Terms = frozenset[str]

# Symbols count: `^` and `~`, or C++ and C#, are different things.
_WORD = re.compile(r"[^\W_]+(?:\+\+|#)?|(?<![\w?!])[=!<>^~*%&|+]+(?![\w=!<>^~*%&|+])")
_LONGEST_PHRASE = 4
_COMMON_WEIGHT = 0.45


def canonical(text: str, *, exactly: bool = False) -> list[str]:
    """The text's terms in order, with each known word or phrase replaced by its group's name."""
    # `console.log` is not about logging, nor `--no-verify` about verifying.
    joined = re.sub(r"(?<=[a-z])\.(?=[a-z])|(?<=--no)-", "", text.lower())
    words = [table("thesaurus")["numbers"].get(word, word) for word in _WORD.findall(joined)]
    stems, names = [stem(word) for word in words], _group_names(exactly)
    terms: list[str] = []
    position = 0
    while position < len(words):
        lengths = range(min(_LONGEST_PHRASE, len(words) - position), 0, -1)
        phrases = (tuple(stems[position : position + length]) for length in lengths)
        phrase = next((each for each in phrases if each in names), None)
        word = words[position]
        terms += [names[phrase]] if phrase else terms_of(word) if word.isalnum() else [word]
        position += len(phrase) if phrase else 1
    return terms


def weighty(terms: Iterable[str]) -> Terms:
    return frozenset(terms) - _light()


def distinctive(terms: Terms) -> Terms:
    return terms - _common()


def resemblance(first: Terms, second: Terms) -> float:
    """From 0 for nothing in common to 1 for the same terms."""
    shared, one, other = (_weight(terms) for terms in (first & second, first, second))
    return shared / math.sqrt(one * other) if shared else 0.0


def _weight(terms: Terms) -> float:
    return len(terms) - (1 - _COMMON_WEIGHT) * len(terms & _common())


@cache
def _common() -> Terms:
    return Terms(terms_in(table("thesaurus")["common"]))


def subjects_of(text: str) -> Terms:
    """What a text is about. Rivals, such as npm and yarn, share a subject."""
    terms = Terms(antonyms().get(term, term) for term in weighty(canonical(text)))
    rivalries = (f"rivalry {n}" for n, group in enumerate(groups("rivals")) if group & terms)
    return terms.union(rivalries)


@cache
def groups(name: str) -> list[Terms]:
    return [frozenset(terms_in(line)) for line in table("thesaurus")[name]]


@cache
def antonyms() -> dict[str, str]:
    return {stem(second): stem(first) for first, second in table("thesaurus")["antonyms"]}


@cache
def _light() -> Terms:
    return frozenset(terms_in(table("thesaurus")["light"])) - frozenset(
        _group_names(False).values()
    )


@cache
def _group_names(exactly: bool) -> dict[tuple[str, ...], str]:
    words = table("thesaurus")
    lines = [line.split(", ") for line in words["synonyms"] + ([] if exactly else words["kin"])]
    return {tuple(map(stem, each.split())): stem(line[0]) for line in lines for each in line}
