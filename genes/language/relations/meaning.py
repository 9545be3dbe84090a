"""What a rule demands, in a form that can be compared with another's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import lru_cache

from genes.language.guards.commands import take_commands
from genes.language.parsing.clauses import Clause, Role, clauses_of
from genes.language.parsing.grammar import mentions, opens_with, regex, table, tokens
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.scope import Scope, take_scope
from genes.language.parsing.thesaurus import Terms, antonyms, canonical, weighty


class Stance(Enum):
    FOR = auto()
    AGAINST = auto()
    PERMITS = auto()


@dataclass(frozen=True)
class Claim:
    stance: Stance
    terms: Terms
    """Words that are merely akin, such as password and API key, count as one term here."""
    exact: tuple[str, ...]
    """In the order said, with only true synonyms made one."""
    head: str
    act: str
    """Running a migration is not writing one, though neither verb says much alone."""
    relations: Terms
    """The small words that turn a meaning: before, after, only."""
    places: Terms

    @property
    def widely(self) -> Terms:
        return self.terms | self.places

    def has_act_of(self, other: "Claim") -> bool:
        return self.act == other.act or not (self.act and other.act)

    def has_subject_of(self, other: "Claim") -> bool:
        # "A before B" is not "B before A".
        any_order = len(self.exact) <= 2 and not self.relations
        same = set(self.exact) == set(other.exact) if any_order else self.exact == other.exact
        return bool(self.exact) and same and self.relations == other.relations


@dataclass(frozen=True)
class Meaning:
    claims: tuple[Claim, ...]
    scope: Scope
    spared: Scope
    circumstances: Terms
    """The terms of conditions."""
    terms: Terms
    """Everything but the reasons."""
    reasons: Terms

    @property
    def ground(self) -> tuple[Scope, Terms]:
        return self.scope, self.circumstances

    def states(self, claim: Claim) -> bool:
        return any(
            each.stance is claim.stance and each.has_subject_of(claim) and each.has_act_of(claim)
            for each in self.claims
        )


@lru_cache(maxsize=4096)
def meaning_of(text: str) -> Meaning:
    clauses = _demand_first([each for each in clauses_of(text) if each.role is not Role.PADDING])
    has_ban = any(clause.role is Role.BAN for clause in clauses)
    claims: list[Claim] = []
    scope, spared = Scope(), Scope()
    circumstances, terms, reasons = Terms(), Terms(), Terms()
    for index, clause in enumerate(clauses):
        said = weighty(canonical(clause.text))
        if index and clause.role is Role.REMARK and opens_with("reason", clause.text):
            reasons |= said
            continue
        terms |= {antonyms().get(term, term) for term in said}
        place, rest = _without_places(clause.text)
        if clause.role in (Role.CONDITION, Role.SETTING):
            scope, circumstances = scope | place, circumstances | weighty(canonical(rest))
        elif clause.role is Role.ALLOW and place and has_ban:
            spared |= place
        elif _is_scoped(clause, rest, is_first=not claims):
            scope |= place
            claims += _claims(clause, rest, said - weighty(canonical(rest)))
        else:
            claims += _claims(clause, clause.text, Terms())
    return Meaning(tuple(claims), scope, spared, circumstances, terms, reasons)


def _demand_first(clauses: list[Clause]) -> list[Clause]:
    """Reads "before a commit, run the tests" as "run the tests before a commit"."""
    match clauses:
        case [when, demand, *rest] if when.role is Role.CONDITION and demand.role is Role.WANT:
            if tokens("before|after").match(when.text):
                return [replace(demand, text=f"{demand.text} {when.text}"), *rest]
    return clauses


def _is_scoped(clause: Clause, rest: str, *, is_first: bool) -> bool:
    """Not so in "write scripts in Python", nor in a closing "use the helper in lib/"."""
    demands_more = weighty(canonical(regex("<<omission>>").sub("", rest)))
    return bool(demands_more) and (is_first or clause.role is Role.BAN)


def _without_places(text: str) -> tuple[Scope, str]:
    placeless = Phrase(text)
    take_commands(placeless)
    commands = len(placeless.used)
    scope = take_scope(placeless)
    rest = Phrase(text)
    for span in placeless.used[commands:]:
        rest.use(*span)
    return scope, rest.unused()


def _claims(clause: Clause, text: str, places: Terms) -> list[Claim]:
    stance = _stance(clause)
    action, *condition = tokens("without|unless|until").split(text, maxsplit=1)
    if condition and (stance is Stance.AGAINST or mentions("without", text)):
        # "Never commit without testing" demands the testing; "commit without asking" waives it.
        turned = Stance.FOR if stance is Stance.AGAINST else Stance.AGAINST
        demand = _claim(turned, f"{condition[0]} before {action}", places)
        # Waiting for the word is, day to day, not doing it.
        waits = stance is Stance.AGAINST and not mentions("without", text)
        return [demand, _claim(stance, action, places)] if waits else [demand]
    claims = (_claim(stance, item, places) for item in _items(text))
    return list(dict.fromkeys(claim for claim in claims if claim.terms))


def _stance(clause: Clause) -> Stance:
    if clause.role is Role.ALLOW:
        return Stance.AGAINST if mentions("waiver", clause.text) else Stance.PERMITS
    against = clause.role in (Role.BAN, Role.COMPLAINT)
    if against and regex("<<upper_bound>>").search(clause.text):
        return Stance.FOR
    reversed_ = bool(regex("<<omission>>").search(clause.text))
    return Stance.AGAINST if against != reversed_ else Stance.FOR


def _items(text: str) -> list[str]:
    """A list makes several claims, as in "never call eval or exec"."""
    items = re.split(r",? (?:or|nor|and) |, ", text)
    sizes = [len(weighty(canonical(item))) for item in items]
    return items if len(set(sizes)) == 1 or min(sizes) >= 2 else [text]


def _claim(stance: Stance, text: str, places: Terms) -> Claim:
    kept = regex("<<omission>>|<<upper_bound>>").sub(" ", text)
    terms, exact = (_in_order(canonical(kept, exactly=exactly)) for exactly in (False, True))
    if stance is not Stance.PERMITS and not antonyms().keys().isdisjoint(terms):
        stance = Stance.AGAINST if stance is Stance.FOR else Stance.FOR
        terms, exact = (_in_order(antonyms().get(t, t) for t in each) for each in (terms, exact))
    relations = Terms(word.lower() for word in tokens("<<relation>>").findall(kept))
    acts = table("grammar")["acts"]
    act = next((name for name, verbs in acts.items() if tokens(verbs).search(kept)), "")
    return Claim(stance, Terms(terms), exact, "".join(terms[:1]), act, relations, places)


def _in_order(terms: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(term for term in terms if weighty([term])))
