"""Well-known libraries, functions and keywords."""

from functools import cache

from genes.language.parsing.grammar import regex, table


@cache
def known_names(kind: str) -> dict[str, tuple[str, list[str]]]:
    """Lower-case name -> its name in code, and the languages that have it."""
    known: dict[str, tuple[str, list[str]]] = {}
    for languages, entries in table("code")[kind].items():
        for entry in entries.split():
            said, _, written = entry.partition("=")
            known.setdefault(said.lower(), (written or said, []))[1].extend(languages.split("-"))
    return known


def is_library(name: str) -> bool:
    return name.lower() in known_names("libraries")


def is_name_in_code(word: str) -> bool:
    names = (known_names(kind) for kind in ("libraries", "keywords"))
    return any(word in each for each in names) or bool(
        regex(table("programs")["plain"]).fullmatch(word)
    )
