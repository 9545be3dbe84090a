"""Decide what a rule's clauses forbid, where, and with which exceptions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from genes.language.guards import commands
from genes.language.guards.certainty import is_certain
from genes.language.guards.file_names import file_names
from genes.language.guards.literals import LITERAL
from genes.language.guards.matchers import narrowed, readers_for
from genes.language.guards.parts import Check, Context, NotUnderstood, Part, fit
from genes.language.guards.protection import confine, protect
from genes.language.guards.references import resolved
from genes.language.guards.unparsed import is_understood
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
    clauses = resolved(clauses, languages)
    _refuse_hedges(clauses)
    wanted = " ; ".join(each.text for each in clauses if each.role in (Role.WANT, Role.REMARK))
    text = " ; ".join(clause.text for clause in clauses)
    context = Context(text, wanted, _setting(clauses), tuple(languages))
    exceptions = _exceptions(clauses)
    unread: list[Clause] = []
    for roles in ((Role.BAN,), (Role.WANT, Role.REMARK), (Role.COMPLAINT,)):
        # What "use X" rules out is not for us to say when the rule goes on with "not Y".
        if any(opens_with("contrast", clause.text) for clause in unread):
            break
        checks, unread = [], []
        for index, clause in enumerate(clauses):
            if clause.role in roles and _is_demand(clause):
                own = _checks(clause, clauses[:index], context, exceptions)
                checks += own
                unread += [] if own else [clause]
        # In "X - use Y instead", X is what is wrong.
        is_overruled = Role.WANT in roles and any(c.text.endswith(" instead") for c in unread)
        if checks and (is_overruled or _are_items_of_ban(unread)):
            break
        if checks:
            return checks
    raise NotUnderstood


def _is_demand(clause: Clause) -> bool:
    """Brackets hold examples, and only a complaint about a habit is a ban."""
    is_incident = clause.role is Role.COMPLAINT and not opens_with("habit_complaint", clause.text)
    return not clause.is_aside and not is_incident


def _are_items_of_ban(unread: Sequence[Clause]) -> bool:
    """A guard for part of "no fetch, no clocks, no globals" would pass for the whole."""
    items = [each.text for each in unread if opens_with("ban_item", each.text)]
    return len(items) > 1 or any(Phrase(text).find(LITERAL) for text in items)


def _refuse_hedges(clauses: Sequence[Clause]) -> None:
    for index, clause in enumerate(clauses):
        if clause.role is not Role.ALLOW and Phrase(clause.text).find("<<hedge>>"):
            raise NotUnderstood
        if (index and _runs_on(clauses[index - 1], clause)) or _ends_ban(clause, clauses[:index]):
            raise NotUnderstood
        if clause.role is not Role.CONDITION or _place_alone(clause, clauses) is not None:
            continue
        # In "never X; if it fails, do Y" the condition belongs to Y.
        after_ban = any(each.role is Role.BAN for each in clauses[:index])
        later = {each.role for each in clauses[index + 1 :]}
        leads_advice = later & {Role.WANT, Role.REMARK} and not later & {Role.BAN, Role.ALLOW}
        if not (after_ban and leads_advice and regex(r"(?:if|when)\b").match(clause.text)):
            raise NotUnderstood


def _runs_on(before: Clause, clause: Clause) -> bool:
    """In "never call `a`, `b` on null" and "no `a` (or `b`) in logs", a pause hides a limit."""
    if clause.role is not Role.REMARK or clause.is_aside:
        return False
    # In "not `a`, `b`" and "never edit generated files: `a`", the ban goes on.
    is_contrast = opens_with("contrast", before.text)
    item = "<<qualified_item>>|`[^`]+`$" if is_contrast else "<<qualified_item>>"
    after_list = before.role is Role.BAN and regex(item).match(clause.text)
    if before.role is Role.BAN and before.is_heading and clause.text.startswith("`"):
        return True
    return bool(after_list) or (before.is_aside and opens_with("continuing", clause.text))


def _ends_ban(clause: Clause, earlier: Sequence[Clause]) -> bool:
    """In "never use `a`, `b`, or short tags", the pauses cut a list that is banned as a whole."""
    is_item = clause.role is Role.REMARK or regex("<<qualified_item>>").match(clause.text)
    is_last_item = clause.ends_list and is_item
    holds_it = ", or " in clause.text and not mentions("direct_order", clause.text)
    if clause.is_aside or not (is_last_item or (holds_it and clause.role is Role.WANT)):
        return False
    orders = (each for each in earlier if each.role is Role.BAN or mentions("use", each.text))
    governing = [each.role for each in orders][-1:]
    is_statement = opens_with("reason", clause.text) or opens_with("speaker", clause.text)
    return governing == [Role.BAN] and not is_statement


def _place_alone(clause: Clause, clauses: Sequence[Clause]) -> Scope | None:
    """The scope of a clause that says nothing else, such as "in tests"."""
    phrase = Phrase(clause.text)
    # "When running pytest" says whose flag is meant; for any other rule it is a condition.
    if any(Phrase(each.text).find(commands.FLAG) for each in clauses):
        commands.take_commands(phrase)
    scope = take_scope(phrase)
    phrase.take("<<working_on>>|<<topic_label>>|<<this_place>>|<<for_technology>>")
    if opens_with("with_tool", clause.text):
        commands.take_commands(phrase)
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
            if phrase.take("^except") and phrase.leftover():
                raise NotUnderstood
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
    context = replace(context, scope=context.scope.narrowed(_inherited(clause, earlier)))
    parts, scope = _first_full_reading(clause, context)
    if not parts:
        return _whole_file_checks(clause, context, exceptions)
    if not is_certain(clause, earlier, parts, context):
        return []
    checks = []
    for part in parts:
        spared = exceptions.places_outside(scope)
        if "commands" in part.guard:
            spared = spared.without_single_files()
        part = narrowed(part, context, exceptions.texts, banned=clause.role in _FORBIDDING)
        needs_context = _needs_context(part, scope)
        fitted = fit(part, scope, spared, context)
        checks += [replace(check, needs_context=needs_context) for check in fitted]
    return checks


def _needs_context(part: Part, scope: Scope) -> bool:
    """An unknown name, a demand on every file, or a point of style with no word of where."""
    if part.literal or not part.prose:
        return bool(part.literal)
    has_files = {"paths", "languages"} & part.guard.keys() and "words" not in part.guard
    has_place = has_files or part.guard.get("on") == ["reply"]
    return "require" in part.guard or not (scope or has_place)


def _first_full_reading(clause: Clause, context: Context) -> tuple[list[Part], Scope]:
    for reader in readers_for(clause):
        phrase = Phrase(clause.text)
        phrase.take("<<excuse>>")
        if parts := reader(phrase, context):
            scope = _scope_for(parts, phrase, context)
            if is_understood(phrase, parts):
                return parts, scope
    return [], Scope()


def _scope_for(parts: list[Part], phrase: Phrase, context: Context) -> Scope:
    scope = take_scope(phrase).narrowed(context.scope)
    if scope.paths and not scope.within and "comments" in phrase.used_words():
        raise NotUnderstood  # One guard cannot read all of some files and the comments of others.
    if not all(part.prose for part in parts):
        return scope
    documents = tuple(table("scopes")["prose"])
    if mentions("in_code", phrase.original):
        return replace(scope, within=(), exclude=(*scope.exclude, *documents))
    return scope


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
    if check and "protect" in check.guard and not opens_with("plain_protection", clause.text):
        check = replace(check, needs_context=True)
    return [check] if check else []


def _inherited(clause: Clause, earlier: Sequence[Clause]) -> Scope:
    """In "use X in tests, not Y" and "no Latin in docs/, so no 'e.g.'", the place is shared."""
    own = take_scope(Phrase(clause.text))
    if not earlier or own.paths or own.within or own.channels or mentions("anywhere", clause.text):
        return Scope()
    last = earlier[-1]
    spells_out = last.role is Role.BAN and not own and opens_with("short_ban", clause.text)
    contrasts = last.role is Role.REMARK and opens_with("contrast", clause.text)
    if not (spells_out or contrasts or last.role is Role.WANT):
        return Scope()
    phrase = Phrase(last.text)
    phrase.take("<<source_of>>")
    commands.take_commands(phrase)
    return take_scope(phrase).without_single_files() if phrase.find("in|under|for") else Scope()
