"""Rules about the order of work: a command before committing, or a deed only after asking."""

import re
from collections.abc import Sequence

from genes.language.draft import Json
from genes.language.guards.commands import take_commands
from genes.language.guards.parser import read_checks
from genes.language.guards.parts import Check, NotUnderstood, command
from genes.language.parsing.clauses import Clause, Role
from genes.language.parsing.grammar import opens_with, regex, table
from genes.language.parsing.phrase import Phrase

_MOMENTS = {"commit": "git commit -m 'Fix'", "push": "git push origin topic"}


def read_order(clauses: Sequence[Clause]) -> list[Check]:
    """Empty unless the rule is like "run pytest before you commit"."""
    if not (said := _match("run_first", clauses)):
        return []
    # "Run" shows that a word such as `make` is a program.
    phrase = Phrase(f"run {said['first']}")
    commands = [" ".join(words) for words in take_commands(phrase)]
    either = phrase.take("or")
    if not commands or regex(r"[^\s,]").search(regex(r"\b(?:run|and)\b").sub("", phrase.unused())):
        raise NotUnderstood
    moments = [moment for moment in _MOMENTS if moment in said["moment"].lower()]
    choices = [commands] if either else [[each] for each in commands]
    return [_run_first(choice, moments, commands) for choice in choices]


def _run_first(either: list[str], moments: list[str], every: list[str]) -> Check:
    line, edit = _MOMENTS[moments[0]], {"edited": "src/example.py"}
    ran = [{"ran": each, "passed": True} for each in every]

    def after(*history: Json) -> Json:
        return command(line) | {"context": {"history": list(history)}}

    guard = {"run_first": either, "before": moments}
    return Check(guard, (after(edit), after(*ran, edit)), (after(edit, *ran),))


def read_asking(clauses: Sequence[Clause], languages: Sequence[str]) -> list[Check]:
    """Empty unless the rule is like "ask before running terraform apply"."""
    if not (said := _match("asking", clauses)):
        return []
    deeds = [_known_deed(each) for each in regex(" (?:or|and) ").split(said["deed"])]
    if all(deeds):
        return list(filter(None, deeds))
    checks = read_checks([Clause(Role.BAN, f"never {said['deed']}")], languages)
    # Only what is stopped beforehand can wait for an answer.
    kinds = {"commands", "protect"} if regex("[./]").search(said["deed"]) else {"commands"}
    if not all(kinds & check.guard.keys() for check in checks):
        raise NotUnderstood
    return checks


def _known_deed(words: str) -> Check | None:
    for deed in table("workflow")["deeds"]:
        if regex(deed["says"]).fullmatch(words):
            bad, good = (tuple(map(command, deed[key])) for key in ("bad", "good"))
            return Check(deed["guard"], bad, good)
    return None


def _match(kind: str, clauses: Sequence[Clause]) -> re.Match[str] | None:
    reasons = [c for c in clauses[1:] if c.role is Role.REMARK and opens_with("reason", c.text)]
    text = " ".join(clause.text for clause in clauses if clause not in reasons)
    matches = (regex(shape).fullmatch(text) for shape in table("workflow")[kind])
    return next(filter(None, matches), None)
