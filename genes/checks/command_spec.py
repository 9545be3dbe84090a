"""Reads the way a guard writes a command, such as `git push -f|--force`."""

import shlex
from typing import NamedTuple

from genes.checks.programs import program_name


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
