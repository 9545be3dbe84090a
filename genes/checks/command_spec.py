"""Reads the way a guard writes a command, such as `git push -f|--force`."""

import shlex
from itertools import takewhile
from typing import NamedTuple

from genes.checks.programs import typed_name


class Spec(NamedTuple):
    """The program and each word are lists of alternatives."""

    settings: list[str]
    programs: list[str]
    words: list[list[str]]


def read_spec(run: str) -> Spec:
    """Raises ValueError for an unclosed quote."""
    typed = shlex.split(run)
    settings = list(takewhile(is_setting, typed))
    programs, *words = [word.split("|") for word in typed[len(settings) :] or ["*"]]
    return Spec(settings, [typed_name(program) for program in programs], words)


def is_setting(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def is_flag(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")
