"""Decide what a rule's clauses forbid, where, and with which exceptions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce

from genes.language.clauses import Clause, Role
from genes.language.guards import commands, literals, requirements
from genes.language.guards.concepts import take_concepts
from genes.language.guards.naming import file_names
from genes.language.guards.parts import Check, Context, NotUnderstood, Part, as_entry, fit
from genes.language.guards.protection import protect
from genes.language.guards.references import resolved
from genes.language.phrase import Phrase
from genes.language.places import Scope, take_scope
from genes.language.vocabulary import mentions, opens_with, regex, table

Reader = Callable[[Phrase, Context], list[Part]]


@dataclass(frozen=True)
class Exceptions:
    places: Scope
    texts: tuple[str, ...]
    """Permissions that name no place."""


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
    banned = clause.role in (Role.BAN, Role.COMPLAINT)
    inherited = _inherited(clause, earlier)
    context = replace(context, scope=context.scope.narrowed(inherited or Scope()))
    for reader in _readers(clause):
        phrase = Phrase(clause.text)
        phrase.take("<<excuse>>")
        parts = reader(phrase, context)
        scope = take_scope(phrase).narrowed(context.scope)
        if parts and _is_understood(phrase, parts, context):
            if inherited is None and not _is_tool_choice(earlier, parts):
                raise NotUnderstood
            if all(part.prose for part in parts) and mentions("in_code", clause.text):
                scope = replace(scope, within=(), exclude=tuple(table("places")["prose"]))
            if clause.role is Role.COMPLAINT:
                scope = scope.without_single_files()
            spared = exceptions.places
            if set(spared.paths) & set(scope.paths):
                spared = Scope()
            parts = [_narrowed(part, context, exceptions, banned=banned) for part in parts]
            return [
                check for part in parts for check in fit(part, scope, _for(part, spared), context)
            ]
    return _whole_file_checks(clause, context, exceptions)


def _for(part: Part, spared: Scope) -> Scope:
    return spared.without_single_files() if "commands" in part.guard else spared


def _whole_file_checks(clause: Clause, context: Context, exceptions: Exceptions) -> list[Check]:
    banned = clause.role in (Role.BAN, Role.COMPLAINT)
    check = file_names(Phrase(clause.text), context, exceptions.places, banned=banned)
    if banned and not check:
        permitted = " ; ".join((context.wanted, *exceptions.texts))
        own = take_scope(Phrase(clause.text))
        spared = replace(
            exceptions.places, paths=tuple(p for p in exceptions.places.paths if p not in own.paths)
        )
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
    tools = _are_whole_tools(parts) or all(part.spares for part in parts)
    return tools and bool(Phrase(earlier[-1].text).find("<<purpose>>"))


def _is_understood(phrase: Phrase, parts: list[Part], context: Context) -> bool:
    phrase.take("<<classifier>>")
    if any("commands" in part.guard for part in parts):
        phrase.take("when(?:ever)?(?= (?:you )?(?:run|us|call|invok))")
    if _are_whole_tools(parts) and _names_a_tool(context.wanted):
        phrase.take("<<purpose>>")
    return not phrase.leftover()


def _are_whole_tools(parts: list[Part]) -> bool:
    """A purpose ("for dates") describes a library or program, but narrows a keyword."""
    runs = [as_entry(each)["run"] for part in parts for each in part.guard.get("commands", ())]
    tools = all({"imports", "commands"} & part.guard.keys() for part in parts)
    return tools and not any(regex("<<many_purposes>>").fullmatch(run) for run in runs)


def _names_a_tool(text: str) -> bool:
    phrase = Phrase(text)
    return bool(commands.take_commands(phrase) or literals.take_literals(phrase))


def _readers(clause: Clause) -> list[Reader]:
    if clause.role in (Role.BAN, Role.COMPLAINT):
        unmet = [requirements.required_argument] if "without" in clause.text else []
        return [
            partial(requirements.size_limit, banned=True),
            _banned_words,
            _banned_things,
            _banned_code,
            *unmet,
        ]
    described: list[Reader] = [
        partial(requirements.size_limit, banned=False),
        _wanted_concepts,
        requirements.branch_names,
        requirements.commit_prefix,
    ]
    if clause.role is Role.REMARK:
        return [*described, requirements.required_content]
    return [
        *described,
        commands.required_flags,
        commands.rival_commands,
        requirements.required_argument,
        requirements.required_content,
    ]


def _wanted_concepts(phrase: Phrase, context: Context) -> list[Part]:
    parts = take_concepts(phrase, "wants", context)
    if all("require" in part.guard for part in parts):
        phrase.take(table("requirements")["content"]["at_start"])
    return parts


def _banned_words(phrase: Phrase, context: Context) -> list[Part]:
    scope = take_scope(phrase.trial()) | context.scope
    return literals.banned_words(phrase, scope, context)


def _banned_things(phrase: Phrase, context: Context) -> list[Part]:
    parts = (
        take_concepts(phrase, "bans", context)
        + literals.imported_paths(phrase)
        + commands.banned_commands(phrase, context)
    )
    in_files = take_scope(phrase.trial()) | context.scope
    if (
        any("commands" in part.guard for part in parts)
        and in_files.languages
        and not mentions("run", phrase.original)
    ):
        parts = [commands.as_text(part, in_files) for part in parts]
    return parts + _banned_code(phrase, context)


def _banned_code(phrase: Phrase, context: Context) -> list[Part]:
    placeless = phrase.trial()
    scope = take_scope(placeless) | context.scope
    places = len(placeless.used)
    parts = literals.banned_code(placeless, scope, context)
    for span in placeless.used[places:]:
        phrase.use(*span)
    return parts


def _narrowed(part: Part, context: Context, exceptions: Exceptions, *, banned: bool) -> Part:
    """Let through what the rule recommends or permits."""
    for text in exceptions.texts:
        if not _is_spelled_out(text, part):
            raise NotUnderstood
    spare = commands.sparing_commands if "commands" in part.guard else literals.sparing_code
    recommended = [context.wanted] if banned else []
    return reduce(spare, (*recommended, *exceptions.texts), part)


def _is_spelled_out(permission: str, part: Part) -> bool:
    phrase = Phrase(permission)
    if phrase.find("<<grandfathering>>") or (part.spares and regex(part.spares).search(permission)):
        return True
    if "commands" not in part.guard and regex("<<plain_alternative>>").fullmatch(permission):
        return True
    named = commands.take_commands(phrase) or phrase.take(commands.FLAG)
    others = literals.take_literals(phrase) or phrase.take("<<subcommand>>") if not named else ()
    phrase.take("<<permitting>>")
    return bool(named or others) and not phrase.leftover()
