"""Reads the way a guard writes a command, such as `git push -f|--force`."""

from itertools import takewhile

from genes.checks.fields import string
from genes.checks.lazy import re, shlex
from genes.checks.shell.programs import typed_name


class Spec:
    """The program and each word are lists of alternatives."""

    def __init__(self, settings: list[str], programs: list[str], words: list[list[str]]) -> None:
        self.settings = settings
        self.programs = programs
        self.words = words

    def mentions(self, *flags: str) -> bool:
        return any(word.partition("=")[0] in flags for each in self.words for word in each)


def read_spec(run: str) -> Spec:
    """Raises ValueError for an unclosed quote."""
    typed = shlex.split(run) if any(mark in run for mark in "\"'\\") else run.split()
    settings = list(takewhile(is_setting, typed))
    programs, *words = [word.split("|") for word in typed[len(settings) :] or ["*"]]
    return Spec(settings, [typed_name(program) for program in programs], words)


def validated_spec(value: object) -> str:
    text = string(value).strip()
    spec = read_spec(text)
    if not all(map(all, [spec.programs, *spec.words])) or re.search(r"\s(&&|;|>>?)\s", text):
        raise ValueError(
            f"{text!r:.80} must be one command, with alternatives written a|b without spaces; "
            'for a pipe, use {"run": "curl", "piped_to": "sh"}'
        )
    if is_flag(spec.programs[0]):
        raise ValueError(f"{text!r:.80} must start with a program, or with * for any program")
    return text if re.search("[\"']", text) else " ".join(text.split())


def is_setting(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


def is_flag(word: str) -> bool:
    return word.startswith("-") and word not in ("-", "--")
