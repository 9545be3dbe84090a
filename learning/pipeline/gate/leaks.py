"""Secrets in a version, and text that it has taken from experiences."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from learning.pipeline.content.prompts import parsed_input
from learning.pipeline.content.templating import PLACEHOLDER, strings_in
from learning.privacy.redaction import redact

PASSAGE_WORDS = 20
# A routing profile is made of whole messages, so only a very long one counts as a passage.
ROUTING_PASSAGE_WORDS = 80
_QUOTE_WORDS = 8
# Shorter inputs are looked for by their first words, in lengths that miss at most one.
_SHORT_QUOTES = (3, 4, 6)

_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]|\w+")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}+@[\w-]{1,63}+(?:\.[\w-]{1,63}+){1,5}")
_NUMBER = re.compile(r"(?<![\d.,])\d(?:[ ()./-]{0,2}\d){6,30}+")
_DATE = re.compile(
    r"\d{4}([./-])\d\d?\1\d\d?(?: \d\d)?|\d\d?([./-])\d\d?\2\d{4}(?: \d\d)?|\d+\.\d+"
)
_CAPITALISED = r"[A-ZÀ-ÖØ-ÞĀ-ŽА-Я][^\W\dA-Z_][^\W\d_]{0,30}+(?:['’-][^\W\d_]{1,30}+)?"
_FULL_NAME = re.compile(rf"\b(?=({_CAPITALISED} {_CAPITALISED}))")
_INTRODUCED_NAME = re.compile(
    r"(?i:\b(?:name(?: is|'s| ist)?|i am|i['’]m|this is|it['’]s|dear|hi|hello|regards|sincerely|"
    r"thanks|mrs?|ms|dr|customer|client|patient|user|author|sender|ich bin|je suis|m['’]appelle|"
    rf"me llamo|soy)|_name)[\s,.:=\"]{{1,4}}({_CAPITALISED} {_CAPITALISED})"
    rf"|\b({_CAPITALISED} {_CAPITALISED})(?= here\b|[ ,(<]{{1,3}}(?:\+?\(?\d{{3}}|[\w.]{{1,64}}@))"
)


def _labelled_strings(content: Any, label: str = "") -> Iterator[str]:
    """Each string, after its key where that may say what it is."""
    if isinstance(content, dict):
        for key, part in content.items():
            yield from _labelled_strings(part, f"{key}: " if isinstance(part, str) else "")
    elif isinstance(content, list):
        for part in content:
            yield from _labelled_strings(part)
    elif isinstance(content, str):
        yield label + content


def find_secret(content: Any) -> str:
    """The start of a secret's word, or nothing.

    Redaction errs toward hiding, and takes "login" in "password -> login" for a value. Here a
    word counts only if it also holds a digit or an assignment, or is very long.
    """
    text = PLACEHOLDER.sub(" ", "\n.\n".join(_labelled_strings(content)))
    suspects = [word for word in dict.fromkeys(text.split()) if _may_be_secret(word)]
    kept = set(redact(text).split()) if suspects else set()
    return next((word[:3] for word in suspects if word not in kept), "")


def _may_be_secret(word: str) -> bool:
    if len(word) < 7 or len(word) >= 20:
        return len(word) >= 20
    return bool(re.search(r"\d|\w=\W?\w", word) and re.search(r"[^\W\d]", word))


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


def _contact_details(text: str) -> dict[str, str]:
    found = {email.casefold(): "an email address" for email in _EMAIL.findall(text)}
    for number in _NUMBER.findall(text):
        if not _DATE.fullmatch(number):
            # The last digits stay the same with and without a country or area code.
            found[re.sub(r"\D", "", number)[-7:]] = "a phone or account number"
    return found


def personal_details(text: str) -> dict[str, str]:
    """Each detail, in one spelling, and what it is. A name counts where it is introduced as one."""
    names = (found[1] or found[2] for found in _INTRODUCED_NAME.finditer(text))
    return _contact_details(text) | dict.fromkeys(names, "a name")


def possible_details(text: str) -> set[str]:
    """What would be a personal detail, if an experience gave it as one."""
    return {*_contact_details(text), *_FULL_NAME.findall(text)}


def _passages(text: str, length: int) -> set[int]:
    words = words_of(text)
    return {hash(tuple(words[at : at + length])) for at in range(len(words) - length + 1)}


def _fingerprints(content: Any, length: int) -> set[object]:
    found: set[object] = set()
    for text in strings_in(content):
        found.update(possible_details(text), _passages(text, length))
    return found


def copy_objection(baseline: Any, content: Any, experiences: Iterable[tuple[str, str]]) -> str:
    """What the content newly takes from these ids and texts. It quotes none of it."""
    is_routing = isinstance(content, dict) and "routes" in content
    length = ROUTING_PASSAGE_WORDS if is_routing else PASSAGE_WORDS
    new = _fingerprints(content, length) - _fingerprints(baseline, length)
    for key, text in experiences if new else ():
        copied = [kind for detail, kind in personal_details(text).items() if detail in new]
        if not new.isdisjoint(_passages(text, length)):
            copied.append(f"a passage of {length} words or more")
        if copied:
            source = f"experience {key}" if key else "an experience"
            return f"It copies {' and '.join(dict.fromkeys(copied))} from {source}."
    return ""


def holders_of(
    experiences: Iterable[tuple[str, str]], versions: Iterable[tuple[str, Any]]
) -> list[str]:
    """The versions that hold a personal detail, an input or a passage of these experiences.

    An experience is its input and all of its text; a version is its name and content.
    """
    # One bit for each version, since a set for each of a million marks would fill the memory.
    holders: dict[object, int] = defaultdict(int)
    names: list[str] = []
    for version, content in versions:
        marks = _fingerprints(content, _QUOTE_WORDS)
        for text in strings_in(content):
            marks.add(hash(tuple(words_of(text))))
            marks.update(*(_passages(text, length) for length in _SHORT_QUOTES))
        for mark in marks:
            holders[mark] |= 1 << len(names)
        names.append(version)
    found = 0
    for given, text in experiences if holders else ():
        marks = {*personal_details(text), *_passages(text, _QUOTE_WORDS)}
        for words in filter(None, map(words_of, strings_in(parsed_input(given)))):
            marks.add(hash(tuple(words)))
            marks.update(hash(tuple(words[:n])) for n in _SHORT_QUOTES if len(words) == n + 1)
        for mark in marks:
            found |= holders.get(mark, 0)
    return sorted(name for bit, name in enumerate(names) if found >> bit & 1)


def text_of(fields: Mapping[str, Any]) -> str:
    return "\n".join(_labelled_strings(dict(fields)))
