"""What a person's message calls for: a reader's attention, a gene, a suggestion or nothing."""

from dataclasses import dataclass

from genes.language.author import explicit_rule, holds_plain_rule, holds_rule
from genes.language.classifier.passages import LINE_BREAK
from genes.language.detector import LIKELY, SURE
from genes.language.plain_rules import LONGEST_BARE, Utterance, has_cue

INVITING = 0.5
LONGEST_SUGGESTED = 1000
# A longer message is shown to a reader, and is otherwise left alone.
LONGEST_PARSED = 10_000


@dataclass(frozen=True)
class Triage:
    invite: bool = False
    """It may set, change or withdraw a rule, so a reader should see it."""
    rule: bool = False
    """It is marked as a rule or is plainly one: `draft_genes(explicit=False)` finds it."""
    suggest: bool = False
    """It is among the likeliest of the rest, and `draft_genes(explicit=True)` can word it."""
    marked: bool = False
    """It opens with "remember:"."""


def triage(text: str) -> Triage:
    if explicit_rule(text):
        return Triage(invite=True, rule=holds_rule(text), marked=True)
    message = Utterance(text)
    if not _deserves_a_reader(message.words, message.score):
        return Triage()
    if len(text) > LONGEST_PARSED:
        return Triage(invite=True)
    if holds_plain_rule(message):
        return Triage(invite=True, rule=True)
    is_likeliest = _is_likeliest(message.words, message.score)
    return Triage(invite=True, suggest=is_likeliest and holds_rule(text))


def _deserves_a_reader(words: str, score: float) -> bool:
    """The detector sees one message alone, so it misses what leans on the conversation."""
    if score >= SURE or (score >= INVITING and not has_cue("only_questions", words)):
        return True
    cues = ("standing", "insisting", "correction", "about_rules")
    return any(has_cue(name, words) for name in cues) or _is_terse_order(words)


def _is_terse_order(words: str) -> bool:
    orders = has_cue("ban", words) or has_cue("habit", words)
    is_terse = len(words) <= LONGEST_BARE and f": {LINE_BREAK}" not in words
    return is_terse and orders and not has_cue("temporary", words)


def _is_likeliest(words: str, score: float) -> bool:
    """A high score alone is mostly a task that sounds general, so the words must show it too."""
    if has_cue("only_questions", words):
        return False
    if score >= LIKELY and (has_cue("standing", words) or has_cue("insisting", words)):
        return len(words) <= LONGEST_SUGGESTED
    is_general = has_cue("general_opening", words) and not has_cue("temporary", words)
    return _is_terse_order(words) or (is_general and score >= SURE and len(words) <= LONGEST_BARE)
