"""The ways to read one clause, and how its exceptions narrow what was read."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import pairwise

from genes.language.guards import commands, literals, pairs, requirements, words
from genes.language.guards.concepts import take_concepts
from genes.language.guards.parts import Context, NotUnderstood, Part
from genes.language.parsing.clauses import Clause, Role
from genes.language.parsing.grammar import mentions, regex, table
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.scope import Scope, take_scope

Reader = Callable[[Phrase, Context], list[Part]]


def readers_for(clause: Clause) -> list[Reader]:
    if clause.role in (Role.BAN, Role.COMPLAINT):
        unmet = [requirements.required_argument] if "without" in clause.text else []
        return [
            partial(requirements.size_limit, banned=True),
            _banned_words,
            pairs.banned_pair,
            pairs.banned_argument,
            _banned_things,
            _banned_code_alone,
            *unmet,
        ]
    described: list[Reader] = [
        partial(requirements.size_limit, banned=False),
        _wanted_concepts,
        requirements.branch_names,
        requirements.commit_prefix,
    ]
    if clause.role is Role.REMARK:
        return described
    return [
        *described,
        pairs.required_pair,
        _required_flags,
        commands.rival_commands,
        requirements.required_argument,
        requirements.required_content,
    ]


def _wanted_concepts(phrase: Phrase, context: Context) -> list[Part]:
    parts = take_concepts(phrase, "wants", context)
    if all("require" in part.guard for part in parts):
        phrase.take(table("requirements")["content"]["at_start"])
    return parts


def _required_flags(phrase: Phrase, context: Context) -> list[Part]:
    return _where_written(commands.required_flags(phrase, context), phrase, context)


def _where_written(parts: list[Part], phrase: Phrase, context: Context) -> list[Part]:
    """A rule about a command in scripts or Dockerfiles is about their text."""
    in_files = take_scope(phrase.trial()) | context.scope
    if list(in_files.paths) == table("scopes")["named"]["scripts"]["paths"]:
        in_files = Scope(languages=("bash",))
    if not in_files.languages or (mentions("run", phrase.original) and not phrase.find("in")):
        return parts
    return [commands.as_text(part, in_files) for part in parts]


def _banned_words(phrase: Phrase, context: Context) -> list[Part]:
    scope = take_scope(phrase.trial()) | context.scope
    return words.banned_words(phrase, scope, context)


def _banned_things(phrase: Phrase, context: Context) -> list[Part]:
    parts = take_concepts(phrase, "bans", context)
    if parts and phrase.find("when(?:ever)?"):
        # In "never skip hooks when you run git commit", the command is only the occasion.
        commands.take_commands(phrase)
    parts += literals.imported_paths(phrase) + commands.banned_commands(phrase, context)
    parts = _where_written(parts, phrase, context)
    code = _banned_code(phrase, context)
    return [] if _are_related(phrase, parts + code) else parts + code


def _banned_code_alone(phrase: Phrase, context: Context) -> list[Part]:
    parts = _banned_code(phrase, context)
    return [] if _are_related(phrase, parts) else parts


def _are_related(phrase: Phrase, parts: list[Part]) -> bool:
    """In "no `await` inside `forEach`" the two are no list, and each alone is fine."""
    text = phrase.original
    # A flag belongs with its commands, however many they are.
    return len(parts) > 1 and any(
        not regex("<<list_joint>>").fullmatch(text[first[1] : second[0]])
        and not any(text[start:].lstrip("`").startswith("-") for start, _ in (first, second))
        for first, second in pairwise(sorted(set(phrase.used)))
    )


def _banned_code(phrase: Phrase, context: Context) -> list[Part]:
    placeless = phrase.trial()
    scope = take_scope(placeless) | context.scope
    places = len(placeless.used)
    parts = literals.banned_code(placeless, scope, context)
    for span in placeless.used[places:]:
        phrase.use(*span)
    return parts


def narrowed(part: Part, context: Context, permissions: Sequence[str], *, banned: bool) -> Part:
    """Let through what the rule recommends or permits."""
    for text in permissions:
        if not _is_spelled_out(text, part):
            raise NotUnderstood
    spare = commands.sparing_commands if "commands" in part.guard else literals.sparing_code
    recommended = [context.wanted] if banned else []
    return reduce(spare, (*recommended, *permissions), part)


def _is_spelled_out(permission: str, part: Part) -> bool:
    phrase = Phrase(permission)
    if phrase.find("<<grandfathering>>") or (part.spares and regex(part.spares).search(permission)):
        return True
    if "commands" in part.guard and regex("<<mere_looking>>").match(permission):
        return True
    if "commands" not in part.guard and regex("<<plain_alternative>>").fullmatch(permission):
        return True
    named = commands.take_commands(phrase) or phrase.take(commands.FLAG)
    others = literals.take_literals(phrase) or phrase.take("<<subcommand>>") if not named else ()
    phrase.take("<<permitting>>")
    return bool(named or others) and not phrase.is_narrowed()
