"""Whether a clause that was read in full can be taken at its word, given those before it."""

from collections.abc import Sequence

from genes.language.guards.commands import take_commands
from genes.language.guards.concepts import take_concepts
from genes.language.guards.literals import LITERAL, take_literals
from genes.language.guards.parts import Context, Part
from genes.language.guards.unparsed import has_one_purpose, take_unless_restricting
from genes.language.parsing.clauses import Clause, Role
from genes.language.parsing.grammar import mentions, opens_with, regex
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.scope import take_scope


def is_certain(
    clause: Clause, earlier: Sequence[Clause], parts: list[Part], context: Context
) -> bool:
    if any(map(_limits_what_follows, earlier)) or _bans_having(clause, parts):
        return False
    said = [each for each in earlier if each.role in (Role.WANT, Role.REMARK)]
    # A preference allows exceptions, except between two tools for one job.
    prefers = any(mentions("preferring", each.text) for each in (*earlier[-1:], clause))
    if prefers and not has_one_purpose(parts):
        return False
    if clause.role in (Role.WANT, Role.REMARK):
        return clause.role is Role.WANT or not said
    has_verb = mentions("ban_with_verb", clause.text)
    has_literal = any(part.literal for part in parts)
    if earlier and earlier[-1] in said and _is_contrast(clause, parts, has_verb=has_verb):
        if not _is_plain_choice(earlier[-1], parts, context) or (has_literal and said[1:]):
            return False
    elif said and has_literal and not has_verb:
        return False
    if has_literal and mentions("particular_use", clause.text):
        return False
    literals = (part for part in parts if part.literal)
    return all(_is_meant(part, context, has_verb=has_verb) for part in literals)


def _limits_what_follows(clause: Clause) -> bool:
    """As in "keep reducer.ts pure: no fetch" and "the hook must fail closed: never push"."""
    names_code = clause.role is Role.REMARK and bool(Phrase(clause.text).find(LITERAL))
    return clause.is_heading and (clause.role is Role.WANT or names_code)


def _bans_having(clause: Clause, parts: list[Part]) -> bool:
    """A ban on adding ESLint is about a dependency, and no guard on the command would see it."""
    runs = any("commands" in part.guard and " " not in part.bad[0] for part in parts)
    return runs and clause.role is Role.BAN and mentions("adopting", clause.text)


def _is_contrast(clause: Clause, parts: list[Part], *, has_verb: bool) -> bool:
    """A bare "not X" borrows its verb, and all its limits, from the clause before it."""
    # In "never rm -rf", the command is the verb.
    are_commands = all("commands" in part.guard and " " in part.bad[0] for part in parts)
    has_verb |= are_commands and not opens_with("never_where", clause.text)
    is_bare_never = opens_with("bare_ban", clause.text) and not has_verb
    return opens_with("contrast", clause.text) or is_bare_never


def _is_plain_choice(wanted: Clause, banned: list[Part], context: Context) -> bool:
    """Whether the clause only names what to use. "Raise domain errors" says much more."""
    phrase = Phrase(wanted.text)
    chooses = phrase.take("<<choosing>>") or " " not in wanted.text
    concepts, commands = take_concepts(phrase, "wants", context), take_commands(phrase)
    take_scope(phrase)
    named = take_literals(phrase) or concepts or commands
    if has_one_purpose(banned) or all(part.spares for part in banned):
        take_unless_restricting(phrase, "<<purpose>>")
    if all("words" in part.guard for part in banned) and not _is_about_words(wanted, context):
        return False
    unknown_names = 1 if chooses and not named else 0
    return len(phrase.leftover().split()) <= unknown_names and not phrase.is_narrowed()


def _is_about_words(wanted: Clause, context: Context) -> bool:
    return mentions("spelling", wanted.text) or bool(context.scope)


def _is_meant(part: Part, context: Context, *, has_verb: bool) -> bool:
    """Unknown code may be an example of what is banned, or a word that has other uses."""
    if regex("<<example_code>>").search(part.literal):
        return False
    is_word = "regex" in part.guard and part.literal.isalpha() and part.literal.islower()
    if is_word and not (part.guard.get("languages") or mentions("spelling_out", context.text)):
        return False
    return has_verb or bool(regex("<<distinctive_code>>").fullmatch(part.literal))
