"""Compare a new rule with an old one.

Only structure gives a firm answer: equal guards, equal claims, or one claim and its denial.
Rules that merely resemble each other are UNSURE, which leaves the decision to a person.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from genes.language.author import LONGEST_SENTENCE
from genes.language.draft import Draft
from genes.language.parsing.normalization import locale_of, normalize
from genes.language.parsing.thesaurus import Terms, groups, resemblance, subjects_of
from genes.language.relations import claims
from genes.language.relations.guards import joint_guard, matchers_of, relate_definitions
from genes.language.relations.meaning import Meaning, Stance, meaning_of
from genes.language.relations.relation import Relation
from genes.language.relations.similarity import similarity

__all__ = ["Relation", "look_alike", "merge", "relate", "shortlist"]

_LONGEST_COMPARED = 2000
_LOOKS_ALIKE = 0.38
# The more rules there are, the more alike the nearest is by chance.
_RISE_PER_TENFOLD = 0.06


def shortlist(new: Draft, rules: Sequence[Draft], limit: int = 5) -> list[int]:
    """Indexes of the rules most worth comparing with the new one, closest first."""
    wanted, subjects = _subjects(new), [_subjects(rule) for rule in rules]
    counts = Counter(term for terms in subjects for term in terms & wanted)
    rarity = {term: math.log(1 + len(rules) / count) for term, count in counts.items()}
    scores = {
        index: math.fsum(rarity[term] for term in terms & wanted) / math.sqrt(len(terms))
        for index, terms in enumerate(subjects)
        if terms & wanted
    }
    return sorted(scores, key=lambda index: (scores[index], index), reverse=True)[:limit]


def look_alike(new: Draft, rules: Sequence[Draft]) -> int | None:
    """The index of the one rule that may be about the same matter, though in other words."""
    # Two guards say exactly what they are about, so `relate` has the last word on them.
    scores = {
        index: similarity(rule.sentence, new.sentence)
        for index, rule in enumerate(rules)
        if not (rule.definition and new.definition)
    }
    least = _LOOKS_ALIKE + _RISE_PER_TENFOLD * math.log10(len(rules) or 1)
    near = (index for index, score in scores.items() if score >= least)
    ranked = sorted(near, key=lambda index: (scores[index], index), reverse=True)
    return next((i for i in ranked if not claims.never_meet(*map(_meaning, (rules[i], new)))), None)


def relate(old: Draft, new: Draft) -> Relation:
    relation = _relation(old, new)
    if relation is not Relation.DUPLICATE:
        return relation
    if old.cadence != new.cadence or (_is_partly_read(new) and not _same_words(old, new)):
        return Relation.UNSURE
    # A guard for a rule that was only text adds something.
    return Relation.OVERLAP if new.definition and not old.definition else relation


def merge(old: Draft, new: Draft) -> Draft | None:
    """One draft with every requirement of both, or None if they must stay two genes."""
    restated = _same_words(old, new) or claims.restates(_meaning(new), _meaning(old))
    sentence = new.sentence if restated else f"{old.sentence} {new.sentence}"
    if (
        old.cadence != new.cadence
        or "tool" in (old.kind, new.kind)
        or len(sentence) > LONGEST_SENTENCE
    ):
        return None
    text = "\n\n".join(dict.fromkeys(filter(None, (old.text, new.text))))
    if not (old.definition or new.definition):
        kind = old.kind if old.kind == "skill" else new.kind
        return replace(new, kind=kind, sentence=sentence, text=text)
    check = joint_guard([each for each in (old, new) if each.definition])
    if check is None:
        return None
    return Draft("guard", new.quote, sentence, text, check.guard, check.violating, check.compliant)


def _relation(old: Draft, new: Draft) -> Relation:
    if _same_words(old, new):
        same_guard = not (old.definition and new.definition) or old.definition == new.definition
        return Relation.DUPLICATE if same_guard else _relate_guards(old, new) or Relation.OVERLAP
    if _subjects(old).isdisjoint(_subjects(new)):
        return Relation.UNRELATED
    first, second = _meaning(old), _meaning(new)
    if claims.never_meet(first, second):
        return Relation.UNRELATED
    if old.cadence and new.cadence:
        return _relate_duties(old, new)
    # A guard says exactly what it is about, so a loose similarity to it means little.
    least = claims.ALIKE if old.definition or new.definition else claims.FAINTLY_ALIKE
    firm = claims.conflict(first, second, least) or _relate_guards(old, new)
    if relation := firm or claims.agreement(first, second):
        return relation
    alike = not (old.definition and new.definition) and claims.resemble(first, second)
    return Relation.UNSURE if alike else Relation.UNRELATED


def _relate_duties(old: Draft, new: Draft) -> Relation:
    first, second = _work_of(old), _work_of(new)
    if first and first == second:
        return Relation.DUPLICATE if old.cadence == new.cadence else Relation.OPPOSITE
    return Relation.UNSURE if resemblance(first, second) >= claims.ALIKE else Relation.UNRELATED


def _work_of(duty: Draft) -> Terms:
    terms = _meaning(duty).terms - groups("calendar")[0]
    return Terms(term for term in terms if not term[0].isdigit())


def _relate_guards(old: Draft, new: Draft) -> Relation | None:
    if not (old.definition and new.definition):
        return None
    relation = relate_definitions(old.definition, new.definition)
    if relation is not Relation.DUPLICATE:
        return relation
    # The guard adds nothing, but its sentence may: other advice, or a ban that it cannot check.
    first, second = _meaning(old), _meaning(new)
    bans = [claim for claim in second.claims if claim.stance is Stance.AGAINST]
    checked = (bans or list(second.claims))[: len(matchers_of(new.definition))]
    added = [each for each in second.claims if each not in checked and each.terms - first.terms]
    if not added:
        return Relation.DUPLICATE
    advises = all(Stance.FOR in {each.stance for each in said} for said in (first.claims, added))
    return Relation.UNSURE if advises and bans else Relation.OVERLAP


def _subjects(draft: Draft) -> Terms:
    matchers = matchers_of(draft.definition) if draft.definition else []
    return _sentence_subjects(draft.sentence).union(matcher.what for matcher in matchers)


@lru_cache(maxsize=8192)
def _sentence_subjects(sentence: str) -> Terms:
    return subjects_of(normalize(sentence[:500], locale_of(sentence))) | {_plain(sentence)}


def _meaning(draft: Draft) -> Meaning:
    return meaning_of(_words(draft)[:_LONGEST_COMPARED])


def _words(draft: Draft) -> str:
    """The author keeps a long rule whole in the body, so the sentence then adds nothing."""
    is_whole = draft.text and (draft.text == draft.quote or draft.sentence.endswith("…"))
    return draft.text if is_whole else f"{draft.sentence}\n{draft.text}"


def _same_words(old: Draft, new: Draft) -> bool:
    return _plain(_words(old)) == _plain(_words(new)) and old.cadence == new.cadence


def _is_partly_read(draft: Draft) -> bool:
    return len(_words(draft)) > _LONGEST_COMPARED or "```" in draft.text


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。")
