"""Make each clause whole: fill in its pronoun, or the path that follows it in brackets."""

from collections.abc import Sequence
from dataclasses import replace

from genes.language.guards.commands import FLAG, take_commands
from genes.language.guards.concepts import take_concepts
from genes.language.guards.literals import take_literals
from genes.language.guards.parts import Context, NotUnderstood
from genes.language.parsing.clauses import Clause, Role
from genes.language.parsing.grammar import mentions, opens_with, regex, tokens
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.scope import Scope, take_scope


def resolved(clauses: Sequence[Clause], languages: Sequence[str]) -> list[Clause]:
    whole: list[Clause] = []
    for clause in clauses:
        if whole and opens_with("predicate", clause.text):
            raise NotUnderstood
        if whole and clause.is_aside and _is_only_a_place(clause.text):
            whole.append(_with_path(whole.pop(), clause.text))
        elif clause.role is Role.BAN:
            whole += _with_subject(clause, whole, languages)
        else:
            whole.append(clause)
    return whole


def _things_in(text: str, languages: Sequence[str]) -> str:
    """The first commands, code or paths that a clause names, without what it says of them."""
    phrase = Phrase(text)
    take_concepts(phrase, "bans", Context(text, "", Scope(), tuple(languages)))
    take_commands(phrase)
    phrase.take(FLAG)
    take_scope(located := phrase.trial())
    take_literals(rest := located.trial())
    paths = [span for span in located.used if regex("[./*]").search(text[slice(*span)])]
    if not (starts := sorted([*phrase.used, *rest.used, *paths])):
        return ""
    start, end = starts[0]
    for span in sorted({*starts, *located.used}):
        if span[0] >= end and regex("<<joint>>").fullmatch(text[end : span[0]]):
            end = span[1]
    return "" if _is_qualified_at(rest, end) else text[start:end]


def _is_qualified_at(phrase: Phrase, position: int) -> bool:
    """In "print in handlers is noisy", the thing is not all of print."""
    qualifier = regex("<<attached_qualifier>>").match(phrase.text, position)
    return bool(qualifier and Phrase(qualifier[0]).leftover())


def _is_only_a_place(text: str) -> bool:
    phrase = Phrase(text)
    return bool(take_scope(phrase).paths) and not phrase.leftover()


def _with_path(main: Clause, path: str) -> Clause:
    """In "no X in the release notes (notes/)", the path says what the words before it meant."""
    described = regex("<<described_place>>").search(main.text)
    if not described:
        raise NotUnderstood
    phrase = Phrase(described[0])
    languages = phrase.used_words() if take_scope(phrase).languages else []
    place = " ".join(["in", *languages, regex("^(?:in|under) ").sub("", path)])
    return replace(main, text=main.text[: described.start()] + place)


def _with_subject(ban: Clause, earlier: Sequence[Clause], languages: Sequence[str]) -> list[Clause]:
    """As in "dist/ is generated, don't edit it" and "core/ is pure, so no print"."""
    remarks = (
        regex("<<subject>>").match(each.text) for each in earlier if each.role is Role.REMARK
    )
    subject = next((said["subject"] for said in remarks if said), "")
    named = (_things_in(each.text, languages) for each in earlier[::-1] if _is_background(each))
    antecedent = next(filter(None, named), "")
    pronoun = tokens("<<pronoun>>").search(ban.text)
    if antecedent and pronoun and mentions("known_deed", ban.text):
        if pronoun[0].lower() == "there":
            antecedent = _place_in(antecedent)
        text = ban.text[: pronoun.start()] + antecedent + ban.text[pronoun.end() :]
        return [replace(ban, text=text)]
    phrase = Phrase(subject)
    is_place = not take_commands(phrase) and take_scope(phrase).without_single_files()
    if is_place and not phrase.leftover() and not take_scope(Phrase(ban.text)):
        return [Clause(Role.SETTING, subject), ban]
    return [ban]


def _place_in(text: str) -> str:
    phrase = Phrase(text)
    if not take_scope(phrase):
        raise NotUnderstood
    return " ".join(phrase.used_words())


def _is_background(clause: Clause) -> bool:
    """What a rule recommends is never what its ban points back to."""
    return clause.role in (Role.REMARK, Role.COMPLAINT) and not mentions("use", clause.text)
