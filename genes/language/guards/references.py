"""Make each clause whole: fill in its pronoun, its missing subject, or the example that follows."""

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
        if whole and (subject := _named_by_aside(whole[-1], clause)):
            whole[-1] = subject
        elif whole and opens_with("predicate", clause.text):
            whole.append(replace(clause, text=f"{_take_subject(whole)} {clause.text}"))
        elif whole and _locates(whole[-1], clause):
            whole.append(_with_path(whole.pop(), clause.text.partition(" ")[2]) or clause)
        elif whole and clause.role is Role.REMARK and _is_example(clause):
            whole.append(_illustrating(whole, clause))
        elif whole and whole[-1].role is Role.BAN and (more := _continuation(clause)):
            whole.append(replace(clause, role=Role.BAN, text=f"never {more}"))
        elif clause.role is Role.BAN:
            whole += _with_subject(clause, whole, languages)
        elif whole and whole[-1].role is Role.REMARK and opens_with("limiting_it", clause.text):
            said = regex("<<subject>>").match(whole[-1].text)
            limit = clause.text.split(" ", 2)[-1]
            whole.append(
                replace(clause, text=f"limit {said['subject']} {limit}") if said else clause
            )
        elif whole and clause.role is Role.WANT and opens_with("supplying_it", clause.text):
            things = _things_in(whole[-1].text, languages).replace(" without ", " with ")
            whole.append(replace(clause, text=f"always use {things}") if things else clause)
        else:
            whole.append(clause)
    return whole


def implied_bans(clauses: Sequence[Clause], languages: Sequence[str]) -> list[Clause]:
    """In "gsutil is too slow, use gcloud", a grievance and a replacement make a ban."""
    for index, clause in enumerate(clauses):
        later = clauses[index + 1 :]
        replaced = any(mentions("alternative", each.text) for each in later)
        things = _things_in(clause.text, languages, places=False) if replaced else ""
        # What a remark is about, just before "use X instead", is what X replaces.
        is_topic = clause.text.startswith(things) and any(
            regex("<<instead>>").search(each.text) for each in later[:1]
        )
        said = clause.role in (Role.REMARK, Role.COMPLAINT) and (
            is_topic or mentions("fault", clause.text)
        )
        if said and things:
            return [
                *clauses[:index],
                replace(clause, role=Role.BAN, text=f"never {things}"),
                *later,
            ]
    return list(clauses)


def _continuation(clause: Clause) -> str:
    """What "byebug either" or "same for yarn" adds to the ban before it."""
    said = regex("<<continuation>>").fullmatch(clause.text)
    return said["first"] or said["last"] if said and clause.role is Role.REMARK else ""


def _things_in(text: str, languages: Sequence[str], *, places: bool = True) -> str:
    """The first commands, code or paths that a clause names, without what it says of them."""
    phrase = Phrase(text)
    take_concepts(phrase, "bans", Context(text, "", Scope(), tuple(languages)))
    take_commands(phrase)
    phrase.take(FLAG)
    take_scope(located := phrase.trial())
    take_literals(rest := located.trial())
    paths = [span for span in located.used if places and regex("[./*]").search(text[slice(*span)])]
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


def _take_subject(earlier: list[Clause]) -> str:
    """In "the worker (src/worker/) must not ...", the words just before are the subject."""
    is_quantified = opens_with("each", earlier[-1].text) and not mentions(
        "predicate", earlier[-1].text
    )
    if earlier[-1].role not in (Role.REMARK, Role.SETTING) and not is_quantified:
        raise NotUnderstood
    return earlier.pop().text


def _named_by_aside(main: Clause, aside: Clause) -> Clause | None:
    """In "each schema (.avsc) needs ...", the aside is the subject and takes the word "each"."""
    said = regex("<<quantified>>").fullmatch(main.text)
    if not (said and _is_only_a_place(aside.text.partition(" ")[0]) and aside.is_aside):
        return None
    return replace(aside, text=f"{said['each']} {aside.text}", is_aside=False)


def _is_example(clause: Clause) -> bool:
    return clause.is_aside or opens_with("example", clause.text)


def _illustrating(earlier: list[Clause], example: Clause) -> Clause:
    """As in "never publish (`npm publish`)" and "no print in library code (src/)"."""
    text = regex(r"^<<example>> ").sub("", example.text)
    main = earlier[-1]
    if main.role is Role.REMARK and len(main.text.split()) <= 3 and _is_only_a_place(text):
        return replace(earlier.pop(), text=text)
    if _is_only_a_place(text) and (located := _with_path(main, text)):
        earlier.pop()
        return located
    if main.role is not Role.BAN:
        return _naming_like(earlier, text) or example
    phrase = Phrase(text)
    commands, scope, literals = take_commands(phrase), take_scope(phrase), take_literals(phrase)
    if phrase.leftover():
        return example
    if not (commands or literals):
        return _located(earlier, text) if scope.paths else example
    if _is_qualified(main.text):
        return replace(example, role=Role.PADDING)
    places = Phrase(main.text)
    take_scope(places)
    where = " ".join(places.used_words())
    return Clause(Role.BAN, f"never {text} {where}".strip())


def _naming_like(earlier: list[Clause], example: str) -> Clause | None:
    """In "named with a number, a dash and a title, like 01-a.md", the example says it all."""
    for back, clause in enumerate(reversed(earlier[-3:]), 1):
        if mentions("naming", clause.text):
            del earlier[-back:]
            return replace(clause, text=f"{clause.text} like {example}")
        if clause.role is not Role.REMARK:
            break
    return None


def _locates(main: Clause, aside: Clause) -> bool:
    """As "(under docs/)" does."""
    gives_path = aside.is_aside and aside.role is Role.SETTING and _is_only_a_place(aside.text)
    return gives_path and bool(_with_path(main, ""))


def _with_path(main: Clause, path: str) -> Clause | None:
    """In "no X in the release notes (notes/)", the path says what the words before it meant."""
    described = regex("<<described_place>>").search(main.text)
    if not described or mentions("naming", main.text):
        return None
    phrase = Phrase(described[0])
    languages = phrase.used_words() if take_scope(phrase).languages else []
    place = " ".join(["in", *languages, path])
    return replace(main, text=main.text[: described.start()] + place)


def _is_only_a_place(text: str) -> bool:
    phrase = Phrase(text)
    return bool(take_scope(phrase).paths) and not phrase.leftover()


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


def _with_subject(ban: Clause, earlier: Sequence[Clause], languages: Sequence[str]) -> list[Clause]:
    """As in "dist/ is generated, don't edit it" and "core/ is pure, so no print"."""
    remarks = (
        regex("<<subject>>").match(each.text) for each in earlier if each.role is Role.REMARK
    )
    if regex("<<do_not_do_it>>").fullmatch(ban.text):
        edits = any(opens_with("edit", each.text) for each in earlier)
        ban = replace(ban, text="never edit it" if edits else ban.text)
    subject = next((said["subject"] for said in remarks if said), "")
    named = (_things_in(each.text, languages) for each in earlier if _is_background(each))
    antecedent = next(filter(None, named), subject)
    if antecedent and (pronoun := tokens("<<pronoun>>").search(ban.text)):
        if pronoun[0].lower() == "there":
            antecedent = _place_in(antecedent)
        text = ban.text[: pronoun.start()] + antecedent + ban.text[pronoun.end() :]
        return [replace(ban, text=text)]
    if antecedent and regex("<<objectless_ban>>").fullmatch(ban.text):
        return [replace(ban, text=f"{ban.text} {antecedent}")]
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
    if clause.role is Role.WANT:
        return not mentions("recommending", clause.text)
    if clause.role is Role.BAN:
        return opens_with("dislike", clause.text)
    return clause.role in (Role.REMARK, Role.COMPLAINT)
