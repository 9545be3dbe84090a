"""Reads the way a guard writes a command, such as `git push -f|--force`."""

import shlex
from typing import Any, NamedTuple

from genes.checks.haystack import fold
from genes.checks.literals import Groups, one_of, whole_words
from genes.checks.programs import SYNONYMS, program_name


class Spec(NamedTuple):
    """Each word is a list of alternatives."""

    programs: list[str]
    words: list[list[str]]


def read_spec(run: str) -> Spec:
    """Raises ValueError for an unclosed quote or an empty command."""
    programs, *words = [word.split("|") for word in shlex.split(run)]
    return Spec([program_name(program) for program in programs], words)


def is_flag(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")


def command_needs(entry: str | dict[str, Any]) -> Groups:
    spec = read_spec(entry if isinstance(entry, str) else entry["run"])
    groups = one_of([_program_needs(program) for program in spec.programs])
    for alternatives in spec.words:
        if not any(map(_has_other_spellings, alternatives)):
            groups += one_of([whole_words(word) for word in alternatives])
    return groups


def _program_needs(program: str) -> Groups:
    """Part of a word, since `pip` may be typed as `pip3`."""
    return [[piece] for part in program.split("*") for piece in fold(part).split()]


_RESPELLED = {word for row in SYNONYMS.values() for word in row.replace("/", " ").split()}


def _has_other_spellings(word: str) -> bool:
    is_short_flag = is_flag(word) and not word.startswith("--")
    return is_short_flag or word.partition("=")[0] in _RESPELLED or "?" in word or "[" in word
