"""The built-in author: turn a person's words into drafts, with no model."""

import textwrap
from collections.abc import Sequence

from genes.language.draft import Draft
from genes.language.guards.builder import write_guard
from genes.language.parsing.clauses import Role
from genes.language.parsing.extraction import Rule, extract_rules
from genes.language.parsing.grammar import mentions, opens_with, regex
from genes.language.parsing.schedules import cadence_of

LONGEST_SENTENCE = 300


def explicit_rule(text: str) -> str | None:
    """What follows "remember:" at the start of a message, or None."""
    match = regex(r"\s*<<remember>>\s*[:：]\s*(\S[\s\S]*)").match(text)
    return match[1].strip() if match else None


def draft_genes(text: str, *, languages: Sequence[str] = ()) -> list[Draft]:
    """One draft per requirement in a text that is known to hold a lasting rule.

    `languages` are the repository's, commonest first.
    """
    rules = {rule.wording: rule for rule in extract_rules(explicit_rule(text) or text)}
    return [_draft(rule, languages) for rule in rules.values()]


def _draft(rule: Rule, languages: Sequence[str]) -> Draft:
    sentence = rule.wording
    if len(sentence) > LONGEST_SENTENCE:
        shortened = textwrap.wrap(sentence[: LONGEST_SENTENCE * 2], LONGEST_SENTENCE - 1)[0]
        sentence = f"{shortened}…"
    # One line cannot hold a long rule, a list or a code block; the body keeps them as typed.
    body = rule.quote if sentence != rule.wording or "\n" in rule.quote else ""
    if cadence := cadence_of(rule.clauses):
        return Draft("schedule", rule.quote, sentence, body, cadence=cadence)
    if check := write_guard(rule.clauses, languages):
        return Draft(
            "guard", rule.quote, sentence, body, check.guard, check.violating, check.compliant
        )
    return Draft("lesson" if _is_fact_or_taste(rule) else "skill", rule.quote, sentence, body)


def _is_fact_or_taste(rule: Rule) -> bool:
    text = " ".join(clause.text for clause in rule.clauses)
    if regex("<<taste>>").search(text):
        return True
    states = rule.clauses[0].role is Role.REMARK and regex("<<factual>>").search(text)
    orders = any(opens_with("order", clause.text) for clause in rule.clauses)
    return bool(states) and not orders and not mentions("normative", text)
