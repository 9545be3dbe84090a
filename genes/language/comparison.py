"""Compare a new rule with old ones.

Only structure gives an answer: equal or nested guards, the same words, or a plain reversal.
Rules that merely resemble each other are unrelated until a reader says otherwise.
"""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from genes.language.author import LONGEST_SENTENCE
from genes.language.draft import Draft
from genes.language.relations.claims import Claims, claims_of, differ_in_one_choice, reverses
from genes.language.relations.guards import (
    forbids_choice_of,
    joint_guard,
    matchers_of,
    relate_definitions,
)
from genes.language.relations.relation import Relation
from genes.language.terms import terms_in

__all__ = ["Relation", "merge", "nearest", "relate", "similarities"]

_LONGEST_PARSED = 500
_LONGEST_QUERY = 20_000


def nearest(text: str, sentences: Sequence[str], count: int) -> list[int]:
    """Indexes of the sentences that are closest in subject, closest first, to show to a reader."""
    wanted = set(terms_in(text[:_LONGEST_QUERY]))
    shared = [wanted.intersection(terms_in(sentence)) for sentence in sentences]
    counts = Counter(term for terms in shared for term in terms)
    most = math.log(1 + len(sentences))
    rarity = {term: math.log(1 + len(sentences) / n) / most for term, n in counts.items()}
    overlaps = (math.fsum(rarity[term] for term in terms) for terms in shared)
    scores = [
        alike + overlap / (overlap + 3)
        for alike, overlap in zip(similarities(text, sentences), overlaps, strict=True)
    ]
    return heapq.nlargest(count, range(len(sentences)), key=lambda index: (scores[index], index))


def similarities(text: str, others: Sequence[str]) -> list[float]:
    """For each of the others: about 0 with nothing in common, and 1 for the same words."""
    # NumPy takes 12 MB, and most of the server's commands compare nothing.
    from genes.language.relations.similarity import vector_of

    vector = vector_of(text[:_LONGEST_PARSED])
    return [float(vector @ vector_of(other)) for other in others]


def relate(old: Draft, new: Draft) -> Relation:
    if old.paths != new.paths and not (old.definition or new.definition):
        return Relation.UNRELATED
    relation = _relation(old, new)
    # A rule that ends sooner can neither stand in for the other nor replace it.
    if relation is Relation.DUPLICATE:
        return relation if _outlasts(old, new) else Relation.UNRELATED
    return relation if _outlasts(new, old) else Relation.UNRELATED


def merge(old: Draft, new: Draft) -> Draft | None:
    """One draft with every requirement of both, or None if they must stay two genes."""
    restated = _says_the_same(old, new) or _widens(new, old)
    sentence = new.sentence if restated else f"{old.sentence} {new.sentence}"
    same_terms = (old.cadence, old.ends_at) == (new.cadence, new.ends_at)
    if not same_terms or "tool" in (old.kind, new.kind) or len(sentence) > LONGEST_SENTENCE:
        return None
    text = "\n\n".join(dict.fromkeys(filter(None, (old.text, new.text))))
    merged = replace(new, sentence=sentence, text=text)
    if not (old.definition or new.definition):
        kind = old.kind if old.kind == "skill" else new.kind
        return replace(merged, kind=kind) if old.paths == new.paths else None
    check = joint_guard([each for each in (old, new) if each.definition])
    if check is None:
        return None
    merged = replace(merged, kind="guard", definition=check.guard, paths=())
    return replace(merged, violating=check.violating, compliant=check.compliant)


def _relation(old: Draft, new: Draft) -> Relation:
    if old.cadence != new.cadence:
        return Relation.UNRELATED
    if reverses(_claims(old), _claims(new)):
        return Relation.OPPOSITE
    if old.definition and new.definition:
        relation = _relate_guards(old, new)
        unsettled = relation is Relation.UNRELATED and _says_the_same(old, new)
        return Relation.OVERLAP if unsettled else relation
    if not _says_the_same(old, new):
        return Relation.UNRELATED
    # A guard for a rule that was only text adds something.
    return Relation.OVERLAP if new.definition else Relation.DUPLICATE


def _relate_guards(old: Draft, new: Draft) -> Relation:
    before, after = _claims(old), _claims(new)
    is_choice = differ_in_one_choice(before, after)
    if is_choice and forbids_choice_of(old, new) and forbids_choice_of(new, old):
        return Relation.OPPOSITE
    guards = (old.definition or {}, new.definition or {})
    relation = relate_definitions(
        *guards, states_exception=bool(before.permitted | after.permitted)
    )
    adds_words = relation is Relation.DUPLICATE and _says_more_than_its_guard(new, old)
    return Relation.OVERLAP if adds_words else relation


def _says_more_than_its_guard(rule: Draft, other: Draft) -> bool:
    """Whether it has advice, or a ban that its guard cannot check, which the other rule lacks."""
    said, known = _claims(rule), {word[:3] for word in _claims(other).words}
    checked = len(matchers_of(rule.definition or {}))
    beyond = said.wanted if said.banned else frozenset()
    if len(said.banned) > checked:
        beyond |= said.banned
    is_new = any(known.isdisjoint(word[:3] for word in words) for words in beyond)
    return is_new or rule.text not in ("", rule.quote, other.text)


def _widens(new: Draft, old: Draft) -> bool:
    if not (old.definition and new.definition):
        return False
    covers = relate_definitions(new.definition, old.definition) is Relation.DUPLICATE
    return covers and not _says_more_than_its_guard(old, new)


def _says_the_same(old: Draft, new: Draft) -> bool:
    if _plain(_words(old)) == _plain(_words(new)):
        return True
    return bool(_claims(old)) and _claims(old) == _claims(new)


def _outlasts(one: Draft, other: Draft) -> bool:
    return one.ends_at is None or (other.ends_at is not None and one.ends_at >= other.ends_at)


def _claims(draft: Draft) -> Claims:
    """None for a long rule, which is only ever the same as another word for word."""
    words = _words(draft)
    return claims_of("" if len(words) > _LONGEST_PARSED or "```" in words else words)


def _words(draft: Draft) -> str:
    """The author keeps a long rule whole in the body, so the sentence then adds nothing."""
    is_whole = draft.text and (draft.text == draft.quote or draft.sentence.endswith("…"))
    return draft.text if is_whole else f"{draft.sentence}\n{draft.text}"


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。")
