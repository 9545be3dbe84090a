"""What a rule's words demand, for telling the same rule and its plain reversal."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from genes.language.parsing.clauses import Clause, Role, clauses_of
from genes.language.parsing.grammar import opens_with, regex, tokens
from genes.language.parsing.markdown import strip_markup
from genes.language.terms import stem

Words = tuple[str, ...]


@dataclass(frozen=True)
class Claims:
    """A rule's clauses as stems in order, without filler and without the word "not"."""

    wanted: frozenset[Words]
    banned: frozenset[Words]
    permitted: frozenset[Words]
    context: frozenset[Words]
    """Conditions, places and remarks."""

    def __bool__(self) -> bool:
        return bool(self.wanted or self.banned or self.permitted or self.context)

    @property
    def words(self) -> set[str]:
        clauses = self.wanted | self.banned | self.permitted | self.context
        return {word for clause in clauses for word in clause}


@lru_cache(maxsize=8192)
def claims_of(text: str) -> Claims:
    clauses = [each for each in clauses_of(strip_markup(text)[0]) if each.role is not Role.PADDING]
    found: dict[Role, set[Words]] = {role: set() for role in Role}
    for clause in _in_usual_order(clauses):
        found[_stance(clause)].add(_words(clause))
    roles = (Role.WANT, Role.BAN, Role.ALLOW, Role.REMARK)
    return Claims(*(frozenset(found[role] - {()}) for role in roles))


def _in_usual_order(clauses: list[Clause]) -> list[Clause]:
    """Both "before B, do A" and "never B without A" say "do A before B"."""
    match clauses:
        case [Clause(Role.CONDITION, when), Clause(Role.WANT, deed)]:
            return [Clause(Role.WANT, f"{deed} {when}")]
        case [Clause(Role.BAN, text)] if said := regex("<<never_without>>").fullmatch(text):
            return [Clause(Role.WANT, f"{said['first']} before {said['then']}")]
    return clauses


def _stance(clause: Clause) -> Role:
    """A clause with a negation anywhere but at its start is compared word for word."""
    negations = len(tokens("<<negation>>").findall(clause.text))
    is_plain = negations == 1 and opens_with("negation", clause.text)
    if clause.role is Role.BAN and is_plain:
        return Role.BAN
    return clause.role if clause.role in (Role.WANT, Role.ALLOW) and not negations else Role.REMARK


def _words(clause: Clause) -> Words:
    stance, text = _stance(clause), clause.text.replace("`", "")
    if stance is Role.ALLOW:
        text = tokens("<<permitted>>").sub("", text)
    if stance is not Role.REMARK:
        text = tokens("<<filler>>").sub("", text)
    words = regex(r"\w+|[^\w\s,.;:!]").findall(text.lower())
    # A name in code has one form only: load() is not loads(), nor is node2 node22.
    return tuple(
        stem(word) if word.isalpha() and following != "(" else word
        for word, following in zip_longest(words, words[1:])
    )


def reverses(old: Claims, new: Claims) -> bool:
    """Whether the new rule is the old one turned round, and nothing more."""
    if old.context != new.context or old.permitted or len(old.banned | old.wanted) > 2:
        return False
    if new.permitted:
        advice = all(len(words) == 1 for words in old.wanted)
        return new.permitted == old.banned and advice and not (new.banned or new.wanted)
    turned = (old.wanted, old.banned) == (new.banned, new.wanted) and old != new
    return turned or _swaps(old, new)


def _swaps(old: Claims, new: Claims) -> bool:
    """As "use ruff for linting, not flake8" and "use flake8 for linting, not ruff" do."""
    sides = (old.wanted, old.banned, new.wanted, new.banned)
    if any(len(side) != 1 for side in sides):
        return False
    wanted, banned, now_wanted, now_banned = (set(next(iter(side))) for side in sides)
    exchanged = now_banned <= wanted and banned <= now_wanted and banned != now_banned
    return exchanged and wanted - now_banned == now_wanted - banned


def differ_in_one_choice(old: Claims, new: Claims) -> bool:
    """As "use pnpm" and "use yarn" do."""
    if len(old.wanted) != 1 or len(new.wanted) != 1 or old.context != new.context:
        return False
    return len(set(*old.wanted) ^ set(*new.wanted)) == 2
