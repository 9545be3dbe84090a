"""Make each clause whole: fill in its pronoun, its missing subject, or the example that follows."""

from collections.abc import Sequence
from dataclasses import replace

from genes.language.clauses import Clause, Role
from genes.language.guards.commands import take_commands
from genes.language.guards.literals import take_literals
from genes.language.guards.parts import NotUnderstood
from genes.language.phrase import Phrase
from genes.language.places import take_scope
from genes.language.vocabulary import mentions, opens_with, regex, tokens


def resolved(clauses: Sequence[Clause]) -> list[Clause]:
    whole: list[Clause] = []
    for clause in clauses:
        if whole and opens_with("predicate", clause.text):
            whole.append(replace(clause, text=f"{_take_subject(whole)} {clause.text}"))
        elif whole and clause.role is Role.REMARK and _is_example(clause):
            whole.append(_illustrating(whole, clause))
        elif clause.role is Role.BAN:
            whole += _with_subject(clause, whole)
        else:
            whole.append(clause)
    return whole


def _take_subject(earlier: list[Clause]) -> str:
    """In "the worker (src/worker/) must not ...", the words just before are the subject."""
    if earlier[-1].role not in (Role.REMARK, Role.SETTING):
        raise NotUnderstood
    return earlier.pop().text


def _is_example(clause: Clause) -> bool:
    return clause.is_aside or opens_with("example", clause.text)


def _illustrating(earlier: list[Clause], example: Clause) -> Clause:
    """As in "never publish (`npm publish`)" and "no print in library code (src/)"."""
    text = regex(r"^<<example>> ").sub("", example.text)
    main = earlier[-1]
    if main.role is not Role.BAN:
        names = mentions("naming", main.text)
        return replace(earlier.pop(), text=f"{main.text} like {text}") if names else example
    phrase = Phrase(text)
    commands, scope, literals = take_commands(phrase), take_scope(phrase), take_literals(phrase)
    if phrase.leftover():
        return example
    if not (commands or literals):
        return _located(earlier, text) if scope.paths else example
    if _is_qualified(main.text):
        return example
    places = Phrase(main.text)
    take_scope(places)
    where = " ".join(main.text[start:end] for start, end in places.used)
    return Clause(Role.BAN, f"never {text} {where}".strip())


def _located(earlier: list[Clause], place: str) -> Clause:
    verb = tokens("<<edit>>").search(earlier[-1].text)
    if verb and place.endswith(("/", "/`", "*", "*`")) and not _is_qualified(earlier[-1].text):
        earlier.pop()
        return Clause(Role.BAN, f"never edit {place}")
    return Clause(Role.SETTING, f"in {place}")


def _is_qualified(text: str) -> bool:
    return any(
        Phrase(match[0]).leftover() and not take_scope(Phrase(match[0]))
        for match in Phrase(text).find("<<qualifier>>")
    )


def _with_subject(ban: Clause, earlier: Sequence[Clause]) -> list[Clause]:
    """As in "dist/ is generated, don't edit it" and "core/ is pure, so no print"."""
    remarks = (
        regex("<<subject>>").match(each.text) for each in earlier if each.role is Role.REMARK
    )
    subject = next((said["subject"] for said in remarks if said), "")
    if not subject:
        return [ban]
    if pronoun := tokens("<<pronoun>>").search(ban.text):
        return [
            replace(ban, text=ban.text[: pronoun.start()] + subject + ban.text[pronoun.end() :])
        ]
    if regex("<<objectless_ban>>").fullmatch(ban.text):
        return [replace(ban, text=f"{ban.text} {subject}")]
    phrase = Phrase(subject)
    is_place = not take_commands(phrase) and take_scope(phrase).without_single_files()
    if is_place and not phrase.leftover() and not take_scope(Phrase(ban.text)):
        return [Clause(Role.SETTING, subject), ban]
    return [ban]
