"""Two named things in one relation: a call and its argument, a statement and what it must hold."""

import re

from genes.language.guards.commands import take_commands
from genes.language.guards.concepts import part_of
from genes.language.guards.literals import LITERAL
from genes.language.guards.parts import Context, Part, literal_regex
from genes.language.parsing.grammar import opens_with, table
from genes.language.parsing.phrase import Phrase, unquoted
from genes.language.parsing.scope import take_scope


def banned_pair(phrase: Phrase, context: Context) -> list[Part]:
    """As in "never call `run` with `shell=True`", which bans neither thing by itself."""
    return _pair(phrase, "banned")


def required_pair(phrase: Phrase, context: Context) -> list[Part]:
    """As in "every CronJob needs concurrencyPolicy"."""
    return _pair(phrase, "required")


def banned_argument(phrase: Phrase, context: Context) -> list[Part]:
    """As in "never FLUSHALL with redis-cli"."""
    programs = take_commands(phrase)
    given = phrase.find(table("pairs")["given_to"])
    if not programs and opens_with("with_tool", context.text):
        programs = take_commands(Phrase(context.text.partition(" ; ")[0]))
        given = phrase.find("<<resource_kind>>")
    take_scope(placeless := phrase.trial())
    found = placeless.find(LITERAL)
    if len(programs) != 1 or not found or not given:
        return []
    for match in found:
        phrase.use(*match.span())
    phrase.take(f"<<resource_kind>>|{table('pairs')['given_to']}")
    run = " ".join(programs[0])
    slots = ({"run": run, "line": run.partition("|")[0], **_slot("a", each[0])} for each in found)
    return [part_of(table("pairs")["argument"], dict(each)) for each in slots]


def _pair(phrase: Phrase, kind: str) -> list[Part]:
    for shape in table("pairs")[kind]:
        for match in phrase.find(shape["says"]):
            phrase.use(*match.span())
            slots: dict[str, str | None] = {}
            for name, written in match.groupdict().items():
                slots |= _slot(name[0], written) if written else {}
            return [part_of(shape, slots)]
    return []


def _slot(name: str, written: str) -> dict[str, str]:
    """The text for samples, and under `name_regex` a pattern for it."""
    code = re.sub(r"\((?:\.\.\.)?\)$", "", unquoted(written))
    return {name: code, f"{name}_regex": literal_regex(code)}
