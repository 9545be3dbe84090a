"""Decide what a rule's clauses forbid, where, and with which exceptions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

from genes.language.guards import commands
from genes.language.guards.file_names import file_names
from genes.language.guards.literals import take_literals
from genes.language.guards.matchers import narrowed, readers_for
from genes.language.guards.parts import Check, Context, NotUnderstood, Part, fit
from genes.language.guards.protection import confine, protect
from genes.language.guards.references import implied_bans, resolved
from genes.language.guards.unparsed import has_one_purpose, is_understood, take_unless_restricting
from genes.language.parsing.clauses import Clause, Role
from genes.language.parsing.grammar import mentions, opens_with, regex, table
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.scope import Scope, take_scope

_FORBIDDING = (Role.BAN, Role.COMPLAINT)


@dataclass(frozen=True)
class Exceptions:
    places: Scope
    texts: tuple[str, ...]
    """Permissions that name no place."""

    def places_outside(self, scope: Scope) -> Scope:
        """A place that the ban itself names is no exception to it."""
        paths = tuple(path for path in self.places.paths if path not in scope.paths)
        return replace(self.places, paths=paths)


def read_checks(clauses: Sequence[Clause], languages: Sequence[str]) -> list[Check]:
    """The checks that the rule calls for. Raises NotUnderstood rather than guess."""
    clauses = resolved(_without_further_ban(clauses), languages)
    try:
        return _stated_checks(clauses, languages)
    except NotUnderstood:
        if (implied := implied_bans(clauses, languages)) == clauses:
            raise
        return _stated_checks(implied, languages)


def _without_further_ban(clauses: Sequence[Clause]) -> Sequence[Clause]:
    """In "never X. If it is not ready, don't commit", the last two clauses only add to the ban."""
    roles = [clause.role for clause in clauses]
    adds = roles[-2:] == [Role.CONDITION, Role.BAN] and Role.BAN in roles[:-2]
    return clauses[:-2] if adds and regex(r"if\b").match(clauses[-2].text) else clauses


def _stated_checks(clauses: Sequence[Clause], languages: Sequence[str]) -> list[Check]:
    _refuse_hedges(clauses)
    wanted = " ; ".join(each.text for each in clauses if each.role in (Role.WANT, Role.REMARK))
    text = " ; ".join(clause.text for clause in clauses)
    is_english = all(clause.is_english for clause in clauses)
    context = Context(text, wanted, _setting(clauses), tuple(languages), is_english)
    exceptions = _exceptions(clauses)
    for roles in ((Role.BAN,), (Role.WANT, Role.REMARK), (Role.COMPLAINT,)):
        checks = [
            check
            for index, clause in enumerate(clauses)
            if clause.role in roles
            for check in _checks(clause, clauses[:index], context, exceptions)
        ]
        if checks:
            return checks
    raise NotUnderstood


def _refuse_hedges(clauses: Sequence[Clause]) -> None:
    for index, clause in enumerate(clauses):
        if clause.role is not Role.ALLOW and Phrase(clause.text).find("<<hedge>>"):
            raise NotUnderstood
        if clause.role is not Role.CONDITION or _place_alone(clause, clauses) is not None:
            continue
        # In "never X; if it fails, do Y" the condition belongs to Y.
        after_ban = any(each.role is Role.BAN for each in clauses[:index])
        later = {each.role for each in clauses[index + 1 :]}
        leads_advice = later & {Role.WANT, Role.REMARK} and not later & {Role.BAN, Role.ALLOW}
        if not (after_ban and leads_advice and regex(r"(?:if|when)\b").match(clause.text)):
            raise NotUnderstood


def _place_alone(clause: Clause, clauses: Sequence[Clause]) -> Scope | None:
    """The scope of a clause that says nothing else, such as "in tests"."""
    phrase = Phrase(clause.text)
    # "When running pytest" says whose flag is meant; for any other rule it is a condition.
    if any(Phrase(each.text).find(commands.FLAG) for each in clauses):
        commands.take_commands(phrase)
    scope = take_scope(phrase)
    phrase.take("<<working_on>>")
    phrase.take("<<described>>|<<topic_label>>")
    if " " not in clause.text:
        phrase.take(table("programs")["plain"])
    if opens_with("with_tool", clause.text):
        commands.take_commands(phrase)
        phrase.take("<<technology>>")
    take_unless_restricting(phrase, "<<kind_of_file>>|<<this_place>>")
    is_foreign_filler = scope and not clause.is_english and clause.role is Role.SETTING
    unexplained = (
        mentions("restricting", phrase.leftover()) if is_foreign_filler else phrase.leftover()
    )
    return None if unexplained else scope


def _setting(clauses: Sequence[Clause]) -> Scope:
    scope = Scope()
    for clause in clauses:
        if clause.role in (Role.SETTING, Role.CONDITION):
            place = _place_alone(clause, clauses)
            # In another language, "in" may as well open the reason that follows a colon.
            is_reason = clause.is_aside and not clause.is_english and len(clause.text.split()) > 3
            if place is None and clause.role is Role.SETTING and not is_reason:
                raise NotUnderstood
            scope = scope.narrowed(place or Scope())
    return scope


def _exceptions(clauses: Sequence[Clause]) -> Exceptions:
    places, texts = Scope(), []
    for index, clause in enumerate(clauses):
        phrase = Phrase(clause.text)
        commands.take_commands(phrase)
        scope = take_scope(phrase)
        names_itself = any(scope == take_scope(Phrase(each.text)) for each in clauses[:index])
        if clause.role is Role.ALLOW and scope and not names_itself:
            places |= replace(scope, exclude=())
        elif clause.role is Role.ALLOW:
            texts.append(clause.text)
        elif clause.role in (Role.WANT, Role.REMARK) and mentions("home", clause.text):
            # The wrapper that a rule recommends has to use the thing that it bans.
            places |= Scope(paths=scope.single_files())
    return Exceptions(places, tuple(texts))


def _checks(
    clause: Clause, earlier: Sequence[Clause], context: Context, exceptions: Exceptions
) -> list[Check]:
    inherited = _inherited(clause, earlier)
    context = replace(context, scope=context.scope.narrowed(inherited or Scope()))
    parts, scope = _first_full_reading(clause, context)
    if not parts:
        return _whole_file_checks(clause, context, exceptions)
    if inherited is None and not _is_tool_choice(clause, earlier, parts):
        raise NotUnderstood
    checks = []
    for part in parts:
        spared = exceptions.places_outside(scope)
        if "commands" in part.guard:
            spared = spared.without_single_files()
        part = narrowed(part, context, exceptions.texts, banned=clause.role in _FORBIDDING)
        checks += fit(part, scope, spared, context)
    return checks


def _first_full_reading(clause: Clause, context: Context) -> tuple[list[Part], Scope]:
    for skips_the_deed, reader in product((False, True), readers_for(clause)):
        phrase = Phrase(clause.text)
        phrase.take("<<excuse>>")
        if skips_the_deed and not _take_deed(phrase, clause):
            break
        parts = reader(phrase, context)
        are_words = all("words" in part.guard for part in parts)
        if not parts or (skips_the_deed and not (are_words or has_one_purpose(clause.text, parts))):
            continue
        scope = _scope_for(parts, phrase, context)
        if not is_understood(phrase, parts, context):
            continue
        # A complaint names the file where it happened, not the only one that matters.
        return parts, scope.without_single_files() if clause.role is Role.COMPLAINT else scope
    return [], Scope()


def _scope_for(parts: list[Part], phrase: Phrase, context: Context) -> Scope:
    scope = take_scope(phrase).narrowed(context.scope)
    if not all(part.prose for part in parts):
        return scope
    documents = tuple(table("scopes")["prose"])
    if mentions("in_code", phrase.original):
        return replace(scope, within=(), exclude=documents)
    if phrase.take("<<kind_of_writing>>") and not scope:
        return Scope(paths=documents)
    return scope


def _take_deed(phrase: Phrase, clause: Clause) -> bool:
    """In "never silence errors with `2>/dev/null`", the means is what can be checked."""
    deeds = phrase.find("<<deed>>") if clause.role in _FORBIDDING else []
    if not deeds or mentions("restricting", deeds[0]["object"]):
        return False
    if commands.take_commands(Phrase(deeds[0][0])) or take_literals(Phrase(deeds[0][0])):
        return False
    phrase.use(*deeds[0].span())
    return True


def _whole_file_checks(clause: Clause, context: Context, exceptions: Exceptions) -> list[Check]:
    banned = clause.role in _FORBIDDING
    spared = exceptions.places_outside(take_scope(Phrase(clause.text)))
    check = file_names(Phrase(clause.text), context, spared, banned=banned)
    if banned and not check:
        permitted = " ; ".join((context.wanted, *exceptions.texts))
        check = protect(Phrase(clause.text), context, spared, permitted)
    elif not check:
        check = confine(clause.text, spared)
    if check and not all(mentions("harmless_permission", text) for text in exceptions.texts):
        raise NotUnderstood
    return [check] if check else []


def _inherited(clause: Clause, earlier: Sequence[Clause]) -> Scope | None:
    """In "use X in tests, not Y" the ban shares the place. None: it shares something else."""
    contrasts = opens_with("contrast", clause.text)
    sharing = (Role.WANT, Role.REMARK) if contrasts else (Role.WANT,)
    wanted = [each for each in earlier if each.role in sharing]
    own = take_scope(Phrase(clause.text))
    if own.paths or own.within or own.channels or mentions("anywhere", clause.text):
        return Scope()
    if not wanted:
        return Scope() if own else _place_of_last_ban(clause, earlier)
    phrase = Phrase(wanted[-1].text)
    phrase.take("<<source_of>>|<<spelling_note>>")
    commands.take_commands(phrase)
    phrase.take("(?:the )?tests(?= (?:\\w+ ){0,2}run)|(?<=run )(?:the )?tests")
    scope = take_scope(phrase).without_single_files()
    take_unless_restricting(phrase, "<<kind_of_file>>|<<this_place>>")
    if not phrase.find("for <<technology>>"):
        phrase.take("<<described>>")
    for match in phrase.find("<<qualifier>>") if clause.role is Role.BAN else ():
        if Phrase(match[0]).leftover():
            return scope if not opens_with("bare_ban", clause.text) else None
    return scope


def _place_of_last_ban(clause: Clause, earlier: Sequence[Clause]) -> Scope:
    """In "no Latin in docs/, so no 'e.g.'", the second ban spells out the first."""
    if not (earlier and earlier[-1].role is Role.BAN and opens_with("short_ban", clause.text)):
        return Scope()
    phrase = Phrase(earlier[-1].text)
    commands.take_commands(phrase)
    return take_scope(phrase).without_single_files() if phrase.find("in|under") else Scope()


def _is_tool_choice(clause: Clause, earlier: Sequence[Clause], parts: list[Part]) -> bool:
    tools = has_one_purpose(clause.text, parts) or all(part.spares for part in parts)
    purposes = [match[0] for match in Phrase(earlier[-1].text).find("<<purpose>>")]
    return tools and bool(purposes) and not mentions("restricting", purposes[0])
