"""Whether words in a conversation are so plainly a standing rule that they need no reader.

The detector alone is wrong about most real messages that it is sure of, so the rule's own form
must say so too.
"""

from itertools import takewhile

from genes.language.classifier.passages import prose
from genes.language.detector import LIKELY, SURE, lasting_probability
from genes.language.draft import Draft
from genes.language.parsing.clauses import Role
from genes.language.parsing.deadlines import without_deadline
from genes.language.parsing.extraction import Rule
from genes.language.parsing.grammar import regex, table
from genes.language.parsing.normalization import QUOTED

# In a longer message, "always" and "never" mostly describe the feature that is being asked for.
LONGEST_WITH_EMPHASIS = 500
LONGEST_BARE = 160
LONGEST_PLAIN_RULE = 240


def has_cue(name: str, text: str) -> bool:
    return bool(regex(table("cues")[name]).search(text))


def is_plain_rule(message: str, rule: Rule, draft: Draft) -> bool:
    own_words, words = prose(message), prose(rule.quote)
    if len(words) > LONGEST_PLAIN_RULE or words not in own_words or not rule.pieces:
        return False
    if draft.ends_at:
        message = without_deadline(message)
    score = lasting_probability(message)
    if _is_marked(rule):
        return score >= LIKELY and not has_cue("temporary", words)
    if has_cue("temporary", own_words) and not draft.ends_at:
        return False
    if _is_emphatic(rule, words, draft):
        alone = lasting_probability(without_deadline(rule.quote))
        least = LIKELY if has_cue("opening_with_never", words) else SURE
        return len(own_words) <= LONGEST_WITH_EMPHASIS and min(score, alone) >= least
    is_bare = len(own_words) <= LONGEST_BARE and not rule.beside_task
    return is_bare and score >= SURE and _is_general(rule, draft)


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


def _is_emphatic(rule: Rule, words: str, draft: Draft) -> bool:
    if has_cue("dont_ever", words):
        return True
    if all(clause.is_english for clause in rule.clauses):
        orders = _orders(rule)
        # The first order is the rule, unless the second is its other half.
        return any(has_cue("emphatic", order) for order in orders[: 2 if draft.definition else 1])
    # Any foreign "don't" is normalized to "never", so the person's own word must show it.
    understood = draft.definition or any(has_cue("known_order", each) for each in _orders(rule))
    return bool(understood) and has_cue("foreign_emphasis", words)


def _is_general(rule: Rule, draft: Draft) -> bool:
    """A duty, a habit or a guard. "Don't touch app.py" is mostly about the task at hand."""
    if draft.definition:
        names_one_file = any("*" not in glob for glob in draft.definition.get("protect", ()))
        return not names_one_file or has_cue("standing_protection", rule.quote)
    orders = _orders(rule)
    return bool(orders and draft.cadence) or any(has_cue("habit", order) for order in orders)
