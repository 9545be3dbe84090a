"""The built-in author: turn a person's words into drafts, with no model."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cache, partial

from genes.language.draft import Draft, Kind
from genes.language.guards.builder import write_guard
from genes.language.parsing.clauses import Clause, Role
from genes.language.parsing.deadlines import end_of, without_deadline
from genes.language.parsing.extraction import Rule, extract_rules
from genes.language.parsing.grammar import mentions, opens_with, regex
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.schedules import cadence_of
from genes.language.parsing.scope import take_scope
from genes.language.plain_rules import Utterance, is_plain_rule

LONGEST_SENTENCE = 300


def explicit_rule(text: str) -> str | None:
    """What follows "remember:" at the start of a message, or None."""
    match = regex(r"\s*<<remember>>\s*[:：]\s*(\S[\s\S]*)").match(text)
    return match[1].strip() if match else None


def draft_genes(
    text: str, *, languages: Sequence[str] = (), explicit: bool = True, now: datetime | None = None
) -> list[Draft]:
    """One draft for each rule that can be understood without the conversation.

    Unless the text is `explicit`ly a rule, only words that are plainly one count. `languages` are
    the repository's, commonest first, and `now` is in the speaker's time zone.
    """
    marked, now = explicit_rule(text), now or datetime.now(UTC)
    if explicit or marked:
        return [_draft(rule, languages, now) for rule in _distinct(_stated_rules(marked or text))]
    return [draft() for draft in _plain_rules(Utterance(text), languages, now)]


def draft_line(line: str, languages: Sequence[str]) -> list[Draft]:
    """The same for a line of a rule file, which has lost the section that it stood in."""
    rules = _distinct(extract_rules(line))
    return [_draft(rule, languages, datetime.now(UTC), has_context=False) for rule in rules]


def holds_rule(text: str) -> bool:
    """Whether `draft_genes` would find any."""
    return bool(_stated_rules(explicit_rule(text) or text))


def holds_plain_rule(message: Utterance) -> bool:
    """Whether `draft_genes` would find any, though the message is not `explicit`."""
    return any(_plain_rules(message, (), datetime.now(UTC)))


def _stated_rules(text: str) -> list[Rule]:
    """A lone word is no rule. Some scripts put no space between words."""
    return [] if text.isascii() and len(text.split()) < 2 else extract_rules(text)


def _plain_rules(
    message: Utterance, languages: Sequence[str], now: datetime
) -> Iterator[Callable[[], Draft]]:
    if not message.may_hold_plain_rule():
        return
    for rule in _distinct(extract_rules(message.text, background=False)):
        draft = cache(partial(_draft, replace(rule, in_long_prose=False), languages, now))
        if is_plain_rule(message, rule, is_dated=bool(end_of(rule.clauses, now)), draft=draft):
            yield draft


def _distinct(rules: list[Rule]) -> list[Rule]:
    return list({rule.wording: rule for rule in rules}.values())


def _draft(
    rule: Rule, languages: Sequence[str], now: datetime, *, has_context: bool = True
) -> Draft:
    sentence = rule.wording
    if len(sentence) > LONGEST_SENTENCE:
        shortened = textwrap.wrap(sentence[: LONGEST_SENTENCE * 2], LONGEST_SENTENCE - 1)[0]
        sentence = f"{shortened}…"
    # One line cannot hold a long rule, a list or a code block; the body keeps them as typed.
    body = rule.quote if sentence != rule.wording or "\n" in rule.quote else ""
    draft = Draft("skill", rule.quote, sentence, body, ends_at=end_of(rule.clauses, now))
    clauses = _undated(rule.clauses) if draft.ends_at else rule.clauses
    if cadence := cadence_of(clauses):
        return replace(draft, kind="schedule", cadence=cadence)
    check = None if rule.in_long_prose else write_guard(clauses, languages)
    if check and (has_context or not check.needs_context):
        draft = replace(draft, violating=check.violating, compliant=check.compliant)
        return replace(draft, kind="guard", definition=check.guard)
    kind: Kind = "lesson" if _is_fact_or_taste(rule) else "skill"
    return replace(draft, kind=kind, paths=_labelled_paths(rule))


def _undated(clauses: Sequence[Clause]) -> tuple[Clause, ...]:
    undated = (replace(clause, text=without_deadline(clause.text)) for clause in clauses)
    return tuple(clause for clause in undated if clause.text)


def _labelled_paths(rule: Rule) -> tuple[str, ...]:
    """A text rule is about some paths only if it opens with them, as in "In web/: be brief"."""
    phrase = Phrase(rule.clauses[0].text)
    if rule.clauses[0].role is not Role.SETTING or not phrase.find(r"\S*[/*]\S*"):
        return ()
    scope = take_scope(phrase)
    return () if phrase.leftover() or scope.channels else scope.globs()


def _is_fact_or_taste(rule: Rule) -> bool:
    text = " ".join(clause.text for clause in rule.clauses)
    if regex("<<taste>>").search(text):
        return True
    states = rule.clauses[0].role is Role.REMARK and regex("<<factual>>").search(text)
    orders = any(opens_with("order", clause.text) for clause in rule.clauses)
    return bool(states) and not orders and not mentions("normative", text)
