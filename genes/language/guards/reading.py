"""Decide what a rule's clauses forbid, where, and with which exceptions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from genes.language.clauses import Clause, Role
from genes.language.guards import commands
from genes.language.guards.naming import file_names
from genes.language.guards.parts import Check, Context, NotUnderstood, Part, fit
from genes.language.guards.protection import protect
from genes.language.guards.readers import are_whole_tools, is_understood, narrowed, readers_for
from genes.language.guards.references import resolved
from genes.language.phrase import Phrase
from genes.language.places import Scope, take_scope
from genes.language.vocabulary import mentions, opens_with, regex, table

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
    clauses = resolved(clauses)
    _refuse_hedges(clauses)
    wanted = " ; ".join(each.text for each in clauses if each.role in (Role.WANT, Role.REMARK))
    text = " ; ".join(clause.text for clause in clauses)
    context = Context(text, wanted, _setting(clauses), tuple(languages))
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
    return None if phrase.leftover() else scope


def _setting(clauses: Sequence[Clause]) -> Scope:
    scope = Scope()
    for clause in clauses:
        if clause.role in (Role.SETTING, Role.CONDITION):
            place = _place_alone(clause, clauses)
            if place is None and clause.role is Role.SETTING:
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
    if inherited is None and not _is_tool_choice(earlier, parts):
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
    for reader in readers_for(clause):
        phrase = Phrase(clause.text)
        phrase.take("<<excuse>>")
        parts = reader(phrase, context)
        if not parts:
            continue
        scope = take_scope(phrase).narrowed(context.scope)
        if not is_understood(phrase, parts, context):
            continue
        if all(part.prose for part in parts) and mentions("in_code", clause.text):
            scope = replace(scope, within=(), exclude=tuple(table("places")["prose"]))
        # A complaint names the file where it happened, not the only one that matters.
        return parts, scope.without_single_files() if clause.role is Role.COMPLAINT else scope
    return [], Scope()


def _whole_file_checks(clause: Clause, context: Context, exceptions: Exceptions) -> list[Check]:
    banned = clause.role in _FORBIDDING
    spared = exceptions.places_outside(take_scope(Phrase(clause.text)))
    check = file_names(Phrase(clause.text), context, spared, banned=banned)
    if banned and not check:
        permitted = " ; ".join((context.wanted, *exceptions.texts))
        check = protect(Phrase(clause.text), context.scope, spared, permitted)
    if check and not all(mentions("harmless_permission", text) for text in exceptions.texts):
        raise NotUnderstood
    return [check] if check else []


def _inherited(clause: Clause, earlier: Sequence[Clause]) -> Scope | None:
    """In "use X in tests, not Y" the ban shares the place. None: it shares something else."""
    wanted = [each for each in earlier if each.role is Role.WANT]
    if take_scope(Phrase(clause.text)).paths or not wanted or mentions("anywhere", clause.text):
        return Scope()
    phrase = Phrase(wanted[-1].text)
    phrase.take("<<source_of>>")
    commands.take_commands(phrase)
    scope = take_scope(phrase).without_single_files()
    for match in phrase.find("<<qualifier>>") if clause.role is Role.BAN else ():
        if Phrase(match[0]).leftover():
            return scope if not opens_with("bare_ban", clause.text) else None
    return scope


def _is_tool_choice(earlier: Sequence[Clause], parts: list[Part]) -> bool:
    tools = are_whole_tools(parts) or all(part.spares for part in parts)
    return tools and bool(Phrase(earlier[-1].text).find("<<purpose>>"))
