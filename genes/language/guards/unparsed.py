"""Whether the words that a reading left over could change what the rule means."""

from genes.language.guards.commands import take_commands
from genes.language.guards.literals import take_literals
from genes.language.guards.parts import Context, Part, as_entry
from genes.language.parsing.grammar import mentions, regex
from genes.language.parsing.normalization import QUOTED, known_words
from genes.language.parsing.phrase import Phrase

# The dictionaries hold the words that narrow or reverse a rule, so a few others are filler.
_MOST_FOREIGN_WORDS = 4


def is_understood(phrase: Phrase, parts: list[Part], context: Context) -> bool:
    phrase.take("<<classifier>>|<<run_on>>")
    is_command = any("commands" in part.guard for part in parts)
    if is_command:
        phrase.take("when(?:ever)?(?= (?:you )?(?:run|us|call|invok|\x1f|(?:create|make) one$))")
    is_spelled_out = all("regex" in part.guard for part in parts)
    if has_one_purpose(phrase.original, parts) and (
        is_spelled_out or _names_a_tool(context.wanted)
    ):
        take_unless_restricting(phrase, "<<purpose>>")
    take_unless_restricting(phrase, "<<kind_of_file>>|<<this_place>>|<<role>>")
    if has_one_purpose(phrase.original, parts) or not phrase.find("for <<technology>>"):
        phrase.take("<<described>>")
    take_unless_restricting(phrase, "<<category>>")
    are_words = all("words" in part.guard for part in parts)
    if are_words or (has_one_purpose(phrase.original, parts) and not is_command):
        take_unless_restricting(phrase, "<<apposition>>")
    if all(_is_distinctive(part) for part in parts):
        phrase.take("hard-?cod(?:e|es|ed|ing)(?= `?\x1f)")
    if all(part.by_cues for part in parts):
        return not phrase.is_narrowed()
    return is_explained(phrase, context)


def _is_distinctive(part: Part) -> bool:
    """Text that is spelled out is hard-coded wherever it appears, and a call is not."""
    return "regex" in part.guard or "words" in part.guard


def is_explained(phrase: Phrase, context: Context) -> bool:
    words = phrase.leftover().lower().split()
    if context.is_english or not words:
        return not words
    is_filler = len(words) <= _MOST_FOREIGN_WORDS and known_words().isdisjoint(words)
    return is_filler and not phrase.is_narrowed() and not QUOTED.search(phrase.unused())


def take_unless_restricting(phrase: Phrase, source: str) -> None:
    for match in phrase.find(source):
        if not mentions("restricting", match[0]):
            phrase.use(*match.span())


def has_one_purpose(clause: str, parts: list[Part]) -> bool:
    """A purpose ("for dates") describes a library or a function, but narrows `float` or `cat`."""
    runs = [as_entry(each)["run"] for part in parts for each in part.guard.get("commands", ())]
    if runs:
        return not any(regex("<<many_purposes>>").fullmatch(run) for run in runs)
    return not (mentions("all_purpose", clause) or any(part.prose for part in parts))


def _names_a_tool(text: str) -> bool:
    phrase = Phrase(text)
    return bool(take_commands(phrase) or take_literals(phrase))
