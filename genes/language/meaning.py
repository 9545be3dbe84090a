"""What a rule demands, in a form that can be compared with another's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from genes.language.clauses import Clause, Role, clauses_of
from genes.language.guards.commands import take_commands
from genes.language.phrase import Phrase
from genes.language.places import Scope, take_scope
from genes.language.thesaurus import Terms, antonyms, canonical, weighty
from genes.language.vocabulary import mentions, opens_with, regex, tokens


class Stance(Enum):
    FOR = auto()
    AGAINST = auto()
    PERMITS = auto()


@dataclass(frozen=True)
class Claim:
    stance: Stance
    terms: Terms
    order: tuple[str, ...]
    """The same terms as they were said, for "A before B" is not "B before A"."""
    relations: Terms
    """The small words that turn a meaning: before, after, over, only."""


@dataclass(frozen=True)
class Meaning:
    claims: tuple[Claim, ...]
    scope: Scope
    spared: Scope
    circumstances: Terms
    """The terms of conditions, and of exceptions that name no place."""
    terms: Terms
    """Everything but the reasons."""
    aside: Terms
    """The terms of remarks that demand nothing."""

    def terms_of(self, stance: Stance) -> Terms:
        return Terms(term for each in self.claims if each.stance is stance for term in each.terms)


@lru_cache(maxsize=4096)
def meaning_of(text: str) -> Meaning:
    clauses = [clause for clause in clauses_of(text) if clause.role is not Role.PADDING]
    directs = any(clause.role in (Role.BAN, Role.WANT, Role.COMPLAINT) for clause in clauses)
    claims: list[Claim] = []
    scope, spared = Scope(), Scope()
    circumstances, terms, aside = Terms(), Terms(), Terms()
    for index, clause in enumerate(clauses):
        said = weighty(canonical(clause.text))
        if clause.role is Role.REMARK and (directs or index) and _is_aside(clause, index):
            aside |= said
            continue
        terms |= said
        place, rest = _without_places(clause.text)
        if clause.role in (Role.CONDITION, Role.SETTING):
            scope, circumstances = scope | place, circumstances | weighty(canonical(rest))
        elif clause.role is Role.ALLOW and place and any(each.role is Role.BAN for each in clauses):
            spared |= place
        elif weighty(canonical(regex("<<omission>>").sub("", rest))):
            scope |= place if not (claims and clause.role is Role.WANT) else Scope()
            claims += _claims(
                clause, rest if not claims or clause.role is not Role.WANT else clause.text
            )
        else:
            # In "write scripts in Python" the places are the demand.
            claims += _claims(clause, clause.text)
    return Meaning(tuple(claims), scope, spared, circumstances, terms, aside)


def _is_aside(clause: Clause, index: int) -> bool:
    return opens_with("reason", clause.text) and index > 0


def _without_places(text: str) -> tuple[Scope, str]:
    placeless = Phrase(text)
    take_commands(placeless)
    commands = len(placeless.used)
    scope = take_scope(placeless)
    rest = Phrase(text)
    for span in placeless.used[commands:]:
        rest.use(*span)
    return scope, rest.unused()


def _claims(clause: Clause, text: str) -> Iterator[Claim]:
    stance = _stance(clause)
    action, *condition = tokens("without|unless|until").split(text, maxsplit=1)
    if condition and stance is Stance.AGAINST:
        # "Never commit without testing" demands the testing.
        yield _claim(Stance.FOR, f"{condition[0]} before {action}")
    elif condition and weighty(canonical(condition[0])) and not mentions("unless", text):
        yield _claim(Stance.AGAINST, f"{condition[0]} before {action}")
    else:
        yield from (claim for item in _items(text) if (claim := _claim(stance, item)).terms)


def _stance(clause: Clause) -> Stance:
    if clause.role is Role.ALLOW:
        return Stance.AGAINST if mentions("waiver", clause.text) else Stance.PERMITS
    against = clause.role in (Role.BAN, Role.COMPLAINT)
    if against and regex("<<upper_bound>>").search(clause.text):
        return Stance.FOR
    reversed_ = bool(regex("<<omission>>").search(clause.text))
    return Stance.AGAINST if against != reversed_ else Stance.FOR


def _items(text: str) -> list[str]:
    """ "Never call eval or exec" is two claims."""
    items = re.split(r",? (?:or|nor|and) |, ", text)
    sizes = [len(weighty(canonical(item))) for item in items]
    return items if len(set(sizes)) == 1 or min(sizes) >= 2 else [text]


def _claim(stance: Stance, text: str) -> Claim:
    kept = regex("<<omission>>|<<upper_bound>>").sub(" ", text)
    order = tuple(dict.fromkeys(term for term in canonical(kept) if weighty([term])))
    relations = Terms(word.lower() for word in tokens("<<relation>>").findall(kept))
    claim = Claim(stance, Terms(order), order, relations)
    if stance is Stance.PERMITS or claim.terms.isdisjoint(antonyms()):
        return claim
    turned = tuple(antonyms().get(term, term) for term in order)
    opposite = Stance.AGAINST if stance is Stance.FOR else Stance.FOR
    return replace(claim, stance=opposite, terms=Terms(turned), order=turned)
