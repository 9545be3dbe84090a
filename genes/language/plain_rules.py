"""Whether words in a conversation are so plainly a standing rule that they need no reader.

The detector alone is wrong about most real messages that it is sure of, so the rule's own form
must say so too.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import takewhile

from genes.language.classifier.passages import prose
from genes.language.detector import LIKELY, SURE, probability_of_prose
from genes.language.draft import Draft
from genes.language.parsing.clauses import Role
from genes.language.parsing.deadlines import without_deadline
from genes.language.parsing.extraction import Rule
from genes.language.parsing.grammar import regex, table
from genes.language.parsing.markdown import strip_markup
from genes.language.parsing.normalization import QUOTED, locale_of

# In a longer message, "always" and "never" mostly describe the feature that is being asked for.
LONGEST_WITH_EMPHASIS = 500
LONGEST_BARE = 160
LONGEST_PLAIN_RULE = 240


def has_cue(name: str, text: str) -> bool:
    return bool(regex(table("cues")[name]).search(text))


class Utterance:
    """A message, with what is asked about it more than once."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.words = prose(text)

    @cached_property
    def score(self) -> float:
        return probability_of_prose(self.words)

    @cached_property
    def undated_score(self) -> float:
        """The detector takes "until Friday" for a sign that nothing is to last."""
        return self.score_of(without_deadline(self.text))

    def score_of(self, part: str) -> float:
        words = prose(part)
        return self.score if words == self.words else probability_of_prose(words)

    def may_hold_plain_rule(self) -> bool:
        """A quick test that spares the parsing of most messages."""
        if len(self.words) > LONGEST_WITH_EMPHASIS and not _may_be_marked(self.text):
            return False
        return self.score >= LIKELY or self.undated_score >= LIKELY


def _may_be_marked(text: str) -> bool:
    english = " ".join(strip_markup(text)[0].split())
    return bool(regex("<<standing_words>>").search(english)) or locale_of(english) != "en"


def is_plain_rule(
    message: Utterance, rule: Rule, *, is_dated: bool, draft: Callable[[], Draft]
) -> bool:
    """`draft` is asked for last, since writing a guard is the slow step."""
    words = prose(rule.quote)
    if len(words) > LONGEST_PLAIN_RULE or words not in message.words or not rule.pieces:
        return False
    score = message.undated_score if is_dated else message.score
    if score < LIKELY:
        return False
    if _is_marked(rule):
        return not has_cue("temporary", words)
    if len(message.words) > LONGEST_WITH_EMPHASIS:
        return False
    if has_cue("temporary", message.words) and not is_dated:
        return False
    if _is_emphatic(rule, words, draft):
        least = LIKELY if has_cue("opening_with_never", words) else SURE
        return score >= least and message.score_of(without_deadline(rule.quote)) >= least
    is_bare = len(message.words) <= LONGEST_BARE and not rule.beside_task
    return is_bare and score >= SURE and _is_general(rule, draft())


def _orders(rule: Rule) -> list[str]:
    directives = (each for each in rule.clauses if each.role in (Role.BAN, Role.WANT))
    return [QUOTED.sub("X", each.text) for each in directives]


def _is_marked(rule: Rule) -> bool:
    """As in "from now on, ask first". "In the future we may add X" is a plan."""
    lead = list(takewhile(lambda piece: not piece.has(Role.BAN, Role.WANT), rule.pieces))
    if len(lead) == len(rule.pieces):
        return False
    order = rule.pieces[len(lead)]
    same_sentence = (piece for piece in (*lead, order) if piece.sentence == order.sentence)
    marks = any(has_cue("standing_opening", piece.english) for piece in same_sentence)
    return marks and any(has_cue("order", clause.text) for clause in order.clauses)


def _is_emphatic(rule: Rule, words: str, draft: Callable[[], Draft]) -> bool:
    if has_cue("dont_ever", words):
        return True
    orders = _orders(rule)
    if all(clause.is_english for clause in rule.clauses):
        # The first order is the rule, unless the second is its other half.
        first, second = (has_cue("emphatic", order) for order in [*orders, "", ""][:2])
        return first or (second and bool(draft().definition))
    # Any foreign "don't" is normalized to "never", so the person's own word must show it.
    return has_cue("foreign_emphasis", words) and (
        any(has_cue("known_order", each) for each in orders) or bool(draft().definition)
    )


def _is_general(rule: Rule, draft: Draft) -> bool:
    """A duty, a habit or a guard. "Don't touch app.py" is mostly about the task at hand."""
    if draft.definition:
        names_one_file = any("*" not in glob for glob in draft.definition.get("protect", ()))
        return not names_one_file or has_cue("standing_protection", rule.quote)
    orders = _orders(rule)
    return bool(orders and draft.cadence) or any(has_cue("habit", order) for order in orders)
