"""Named things, such as a force-push or a bare except, from the catalogue in data/concepts."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import Any

from genes.language.draft import Json
from genes.language.guards.commands import take_commands
from genes.language.guards.parts import Context, Part
from genes.language.parsing.grammar import expand, regex, tables
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.scope import languages_in, source_files, take_scope

_TOO_COMMON = {"an", "as", "at", "ed", "es", "in", "ing", "is", "it", "of", "on", "or", "the", "to"}


@cache
def catalogue() -> dict[str, Json]:
    return {name: entry for file in tables("concepts").values() for name, entry in file.items()}


def take_concepts(phrase: Phrase, key: str, context: Context) -> list[Part]:
    """Use up the concepts that the phrase `bans` or `wants`. The longest name wins."""
    found = [
        (matches, concept)
        for concept in _candidates(phrase.text.lower(), key)
        for matches in _namings(phrase, concept, key)
        if regex(concept.get("needs", "")).search(context.text)
    ]
    if not found:
        return []
    named = take_scope(phrase.trial()) | context.scope
    languages = set(languages_in(named))
    trial = phrase.trial()
    take_commands(trial)
    parts: dict[tuple[int, int], list[Part]] = {}
    for matches, concept in sorted(found, key=lambda each: -sum(len(m[0]) for m in each[0])):
        if not _suits(concept, languages, context) or _splits_command(matches[0], trial.used):
            continue
        if matches[0].span() in parts or all(map(phrase.is_unused, matches)):
            values = {name: value for each in matches for name, value in each.groupdict().items()}
            parts.setdefault(matches[0].span(), []).append(part_of(concept, values))
            for match in matches:
                phrase.use(*match.span())
    return [part for same_words in parts.values() for part in same_words]


def _candidates(text: str, key: str) -> list[Json]:
    """The concepts that the text may name, in the catalogue's order."""
    pieces, concepts = _index(key)
    present = {piece for piece in pieces if piece in text}
    return [concept for own, concept in concepts if not present.isdisjoint(own)]


@cache
def _index(key: str) -> tuple[frozenset[str], list[tuple[frozenset[str], Json]]]:
    concepts = []
    for concept in catalogue().values():
        names = [concept.get(key, ""), *concept.get(f"{key}_cues", ())[:1]]
        concepts.append((frozenset[str]().union(*map(_pieces, names)), concept))
    return frozenset[str]().union(*(own for own, _ in concepts)), concepts


def _namings(phrase: Phrase, concept: Json, key: str) -> Iterator[list[re.Match[str]]]:
    """A concept is named by one run of words, or by all of its cues in any order."""
    if key in concept and _may_match(concept[key], phrase):
        yield from ([match] for match in phrase.find(concept[key]))
    cues = concept.get(f"{key}_cues")
    if cues and all(_may_match(cue, phrase) for cue in cues):
        found = list(takewhile(bool, map(phrase.find, cues)))
        if len(found) == len(cues):
            yield [match for matches in found for match in matches]


def _may_match(source: str, phrase: Phrase) -> bool:
    """Compiling every name would take most of the first call's time."""
    text = phrase.text.lower()
    return any(piece in text for piece in _pieces(source))


@cache
def _pieces(source: str) -> frozenset[str]:
    """The runs of letters and the symbols of a pattern, one of which is in all that it matches."""
    plain = re.sub(r"\\[a-zA-Z]|\(\?(?:P<\w+>|<?[=!]|-?i?:)|\w[?*]", " ", expand(source)).lower()
    pieces = re.findall(r"[a-z0-9]{2,}|\\.|[!#%&/:<=>@_~]|[^\x00-\x7f]", plain)
    return frozenset(piece.removeprefix("\\") for piece in pieces) - _TOO_COMMON


def _splits_command(match: re.Match[str], commands: list[tuple[int, int]]) -> bool:
    """`git stash drop` is a command of its own, and no ban on stashing."""
    return any(start + 1 < edge < end - 1 for start, end in commands for edge in match.span())


def _suits(concept: Json, named: set[str], context: Context) -> bool:
    """One name can mean a different thing in each language."""
    own = set(concept["guard"].get("languages", ()))
    if own and named:
        return bool(own & named)
    if "implied_by" in concept and regex(concept["implied_by"]).search(context.text):
        return True
    if concept.get("only_if_used") and context.languages:
        return bool(own & set(source_files(context.languages).languages))
    return not concept.get("only_if_named") or bool(own & set(context.languages[:1]))


def part_of(concept: Json, values: dict[str, str | None] | None = None) -> Part:
    """`values` fill the `<name>` slots of the concept's guard and samples."""
    slots = concept.get("defaults", {}) | {
        key: value for key, value in (values or {}).items() if value
    }
    slots = _filled(slots, slots)
    filled = _filled({key: concept[key] for key in ("guard", "bad", "good")}, slots)
    return Part(
        filled["guard"],
        tuple(filled["bad"]),
        tuple(filled["good"]),
        prose=concept.get("prose", False),
        needs_text=concept.get("needs_text", False),
        file=concept.get("file", ""),
        spares=concept.get("spares", ""),
    )


def _filled(value: Any, slots: dict[str, str]) -> Any:
    if isinstance(value, str):
        return re.sub(r"<(\w+)>", lambda match: slots.get(match[1], match[0]), value)
    if isinstance(value, list):
        return [_filled(each, slots) for each in value]
    if isinstance(value, dict):
        return {key: _filled(each, slots) for key, each in value.items()}
    return value
