"""How a new rule relates to an old one.

Only structure gives a firm answer: equal guards, equal claims, or one claim and its denial.
Rules that merely resemble each other are UNSURE, which leaves the decision to a person.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache

from genes.language.author import LONGEST_SENTENCE
from genes.language.draft import Draft
from genes.language.gloss import gloss, tongue_of
from genes.language.guards.overlap import Matcher, matchers_of, parts_of, passing
from genes.language.guards.parts import Check
from genes.language.guards.writing import verified
from genes.language.meaning import Claim, Meaning, Stance, meaning_of
from genes.language.scopes import apart, covers
from genes.language.thesaurus import Terms, distinctive, groups, resemblance, subjects_of

# From this share of common terms, two rules resemble each other enough to ask about.
RESEMBLANCE = 0.45
_FAINT_RESEMBLANCE = 0.25
_LONGEST_COMPARED = 2000


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    OPPOSITE = "opposite"
    OVERLAP = "overlap"
    UNRELATED = "unrelated"
    UNSURE = "unsure"


def shortlist(new: Draft, rules: Sequence[Draft], limit: int = 5) -> list[int]:
    """Indexes of the rules most worth comparing with the new one, closest first."""
    wanted, subjects = _subjects(new), [_subjects(rule) for rule in rules]
    counts = Counter(term for terms in subjects for term in terms & wanted)
    scores = {
        index: math.fsum(math.log(1 + len(rules) / counts[term]) for term in terms & wanted)
        / math.sqrt(len(terms))
        for index, terms in enumerate(subjects)
        if terms & wanted
    }
    return sorted(scores, key=lambda index: (scores[index], index), reverse=True)[:limit]


def _subjects(draft: Draft) -> Terms:
    matchers = matchers_of(draft.definition) if draft.definition else []
    return _sentence_subjects(draft.sentence).union(matcher.what for matcher in matchers)


@lru_cache(maxsize=8192)
def _sentence_subjects(sentence: str) -> Terms:
    return subjects_of(gloss(sentence[:500], tongue_of(sentence))) | {_plain(sentence)}


def relate(old: Draft, new: Draft) -> Relation:
    """DUPLICATE means that the new rule adds nothing, even if it repeats only part of the old."""
    if _plain(_words(old)) == _plain(_words(new)) and old.cadence == new.cadence:
        return _same_words(old, new)
    if _subjects(old).isdisjoint(_subjects(new)):
        return Relation.UNRELATED
    first, second = _meaning(old), _meaning(new)
    if _never_meet(first, second):
        return Relation.UNRELATED
    if old.cadence and new.cadence:
        return _relate_duties(old, new)
    # A guard says exactly what it is about, so a loose likeness to it means little.
    conflict = _conflict(first, second)
    if conflict is Relation.UNSURE and (old.definition or new.definition):
        conflict = conflict if _claims_meet(first, second) else None
    relation = conflict or _relate_guards(old, new) or _agreement(first, second)
    if relation is Relation.DUPLICATE and (old.cadence != new.cadence or _is_cut_short(new)):
        return Relation.UNSURE
    if relation is Relation.DUPLICATE and new.definition and not old.definition:
        return Relation.OVERLAP
    if relation:
        return relation
    # Guards say exactly what they are about, so their wording does not matter.
    if old.kind == new.kind == "guard":
        return Relation.UNRELATED
    return Relation.UNSURE if _resemble(first, second) else Relation.UNRELATED


def _same_words(old: Draft, new: Draft) -> Relation:
    """A guard for a rule that was only text, or a different guard, is worth keeping."""
    if not new.definition or new.definition == old.definition:
        return Relation.DUPLICATE
    return _relate_guards(old, new) or Relation.OVERLAP


def _words(draft: Draft) -> str:
    if draft.sentence.endswith("…") and draft.text:
        return draft.text
    return draft.sentence if draft.text == draft.quote else f"{draft.sentence}\n{draft.text}"


def _is_cut_short(draft: Draft) -> bool:
    return len(_words(draft)) > _LONGEST_COMPARED or "```" in draft.text


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。!")


def _meaning(draft: Draft) -> Meaning:
    return meaning_of(_words(draft)[:_LONGEST_COMPARED])


def _never_meet(first: Meaning, second: Meaning) -> bool:
    if apart(first.scope, second.scope):
        return True
    one, other = first.terms, second.terms
    named = (each for each in groups("settings") if each & one and each & other)
    different = next((each for each in named if not each & one & other), None)
    if different is None:
        return False
    # "Deploy to staging" and "deploy to production" differ in the demand itself.
    stances = {claim.stance for claim in (*first.claims, *second.claims)}
    return len((one | other) - different) > 1 or stances != {Stance.FOR}


def _relate_duties(old: Draft, new: Draft) -> Relation:
    first, second = (_meaning(each).terms - _calendar(_meaning(each).terms) for each in (old, new))
    if first == second and first:
        return Relation.DUPLICATE if old.cadence == new.cadence else Relation.OPPOSITE
    return Relation.UNSURE if resemblance(first, second) >= RESEMBLANCE else Relation.UNRELATED


def _calendar(terms: Terms) -> Terms:
    named = {term for term in terms if term[0].isdigit()}
    return groups("calendar")[0] | named


def _conflict(first: Meaning, second: Meaning) -> Relation | None:
    found = {_clash(one, other, first, second) for one in first.claims for other in second.claims}
    if Relation.OPPOSITE not in found:
        return Relation.UNSURE if Relation.UNSURE in found else None
    same_ground = first.scope == second.scope and first.circumstances == second.circumstances
    return Relation.OPPOSITE if same_ground and _all_disputed(first, second) else Relation.UNSURE


def _claims_meet(first: Meaning, second: Meaning) -> bool:
    pairs = ((one, other) for one in first.claims for other in second.claims)
    return any(
        _clash(one, other, first, second)
        and (one.stance is other.stance or resemblance(one.terms, other.terms) >= RESEMBLANCE)
        for one, other in pairs
    )


def _all_disputed(old: Meaning, new: Meaning) -> bool:
    """Retiring the old rule must not take an undisputed requirement with it."""
    spared = [
        one for one in old.claims if not any(_clash(one, other, old, new) for other in new.claims)
    ]
    bans_fall = all(one.stance is not Stance.AGAINST for one in spared)
    had_ban = any(one.stance is Stance.AGAINST for one in old.claims)
    return not spared or (bans_fall and had_ban and all(len(one.terms) == 1 for one in spared))


def _clash(one: Claim, other: Claim, first: Meaning, second: Meaning) -> Relation | None:
    if one.stance is other.stance is Stance.FOR:
        return _rivalry(one.terms - second.terms, other.terms - first.terms, one, other)
    if (one.stance is Stance.AGAINST) == (other.stance is Stance.AGAINST):
        return None
    # Each rule's own "not this, but that" is no disagreement with the other.
    if _is_stated(one, second) or _is_stated(other, first):
        return None
    same = one.terms and (one.terms, one.relations) == (other.terms, other.relations)
    if same and (distinctive(one.terms) or len(one.terms) > 1 or first.scope == second.scope):
        return Relation.OPPOSITE
    close = max(resemblance(one.terms, other.terms), resemblance(one.widely, other.widely))
    if len(one.widely & other.widely) >= 2:
        return Relation.UNSURE if close >= _FAINT_RESEMBLANCE else None
    # One shared word counts only when it is what the ban is about, and much of both rules.
    ban = one if one.stance is Stance.AGAINST else other
    leads = set(ban.order[:1] or ban.places) & (one.widely & other.widely)
    central = resemblance(first.terms, second.terms) >= _FAINT_RESEMBLANCE
    return Relation.UNSURE if leads and central and close >= _FAINT_RESEMBLANCE else None


def _rivalry(only_old: Terms, only_new: Terms, one: Claim, other: Claim) -> Relation | None:
    """Both demand something of one matter: two package managers, or two line lengths."""
    numbers = Terms(term for term in only_old | only_new if term.isdigit())
    for group in (numbers, *groups("rivals")):
        if not (group & only_old and group & only_new):
            continue
        rest, other_rest = one.terms - group, other.terms - group
        if (
            rest == other_rest
            and one.relations == other.relations
            and (rest or group is not numbers)
        ):
            return Relation.OPPOSITE
        in_one_place = one.places & other.places
        if (
            in_one_place
            or resemblance(rest, other_rest) >= RESEMBLANCE
            or (
                group is not numbers
                and (
                    rest & other_rest or (not (rest and other_rest) and len(rest | other_rest) <= 2)
                )
            )
        ):
            return Relation.UNSURE
    return None


def _relate_guards(old: Draft, new: Draft) -> Relation | None:
    if not (old.definition and new.definition):
        return None
    before, after = matchers_of(old.definition), matchers_of(new.definition)
    common = [
        (a, b) for a in before for b in after if a.what == b.what and not apart(a.scope, b.scope)
    ]
    if not common:
        return _differing_limits(old, new)
    first, second = _meaning(old), _meaning(new)
    if any(a.options != b.options or a.scope.exclude != b.scope.exclude for a, b in common):
        return Relation.UNSURE
    if not all(any(_includes(a, b) for a in before) for b in after):
        return Relation.OVERLAP
    advice = [claim for claim in second.claims if claim.stance is Stance.FOR]
    bans = second.terms_of(Stance.AGAINST)
    if not bans or all(claim.terms <= first.terms for claim in advice):
        return (
            Relation.DUPLICATE
            if len(second.claims) <= len(first.claims) + len(after)
            else Relation.OVERLAP
        )
    return Relation.UNSURE if first.terms_of(Stance.FOR) else Relation.OVERLAP


def _includes(outer: Matcher, inner: Matcher) -> bool:
    return outer.what == inner.what and covers(outer.scope, inner.scope)


def _differing_limits(old: Draft, new: Draft) -> Relation | None:
    first, second = old.definition or {}, new.definition or {}
    differing = [key for key in first.keys() | second.keys() if first.get(key) != second.get(key)]
    settings = [
        key
        for key in differing
        if key.startswith(("max_", "name_must")) and key in first and key in second
    ]
    if not settings:
        return None
    return (
        Relation.OPPOSITE
        if settings == differing and settings[0].startswith("max_")
        else Relation.UNSURE
    )


def _agreement(first: Meaning, second: Meaning) -> Relation | None:
    repeated = [claim for claim in second.claims if _is_stated(claim, first)]
    if not repeated:
        return None
    if first.circumstances != second.circumstances or first.spared != second.spared:
        return None
    added = [claim for claim in second.claims if claim not in repeated]
    if not added:
        # With only everyday words left, the place is what the rule is about.
        if first.scope != second.scope and not any(distinctive(each.terms) for each in repeated):
            return (
                Relation.UNSURE
                if "reply" in (*first.scope.channels, *second.scope.channels)
                else None
            )
        return Relation.DUPLICATE if covers(first.scope, second.scope) else Relation.OVERLAP
    extends = all(_is_stated(claim, second) for claim in first.claims)
    # "No drive-by changes, stick to the task" says one thing twice; "and" shows a second thing.
    extends = extends and (len({each.stance for each in second.claims}) == 1)
    if (
        extends
        and first.scope == second.scope
        and all(each.stance is not Stance.PERMITS for each in added)
    ):
        return Relation.OVERLAP
    return None


def _is_stated(claim: Claim, meaning: Meaning) -> bool:
    return any(
        (claim.stance, claim.terms, claim.relations) == (each.stance, each.terms, each.relations)
        and (claim.order == each.order or (len(claim.terms) <= 2 and not claim.relations))
        for each in meaning.claims
    )


def _resemble(first: Meaning, second: Meaning) -> bool:
    common = first.terms & second.terms
    enough = len(common) >= 2 or (distinctive(common) and len(first.terms | second.terms) <= 4)
    return bool(enough) and resemblance(first.terms, second.terms) >= RESEMBLANCE


def merge(old: Draft, new: Draft) -> Draft | None:
    """One draft with every requirement of both, or None if they must stay two genes."""
    if old.cadence != new.cadence or "tool" in (old.kind, new.kind):
        return None
    sentence = new.sentence if _restates(new, old) else f"{old.sentence} {new.sentence}"
    if len(sentence) > LONGEST_SENTENCE:
        return None
    text = "\n\n".join(dict.fromkeys(filter(None, (old.text, new.text))))
    merged = replace(new, sentence=sentence, text=text)
    if not (old.definition or new.definition):
        return replace(merged, kind="skill") if old.kind == "skill" else merged
    check = _joint_guard([each for each in (old, new) if each.definition])
    if check is None:
        return None
    return replace(
        merged,
        kind="guard",
        definition=check.guard,
        violating=check.violating,
        compliant=check.compliant,
    )


def _restates(new: Draft, old: Draft) -> bool:
    first, second = _meaning(old), _meaning(new)
    same_ground = first.circumstances == second.circumstances and first.spared == second.spared
    stated = (
        all(_is_stated(claim, second) for claim in first.claims) and first.reasons <= second.reasons
    )
    return bool(first.claims) and stated and same_ground and covers(second.scope, first.scope)


def _joint_guard(drafts: list[Draft]) -> Check | None:
    parts = [part for draft in drafts for part in parts_of(draft.definition or {})]
    violating = tuple(sample for draft in drafts for sample in draft.violating)
    compliant = tuple(sample for draft in drafts for sample in draft.compliant)
    for draft in drafts:
        compliant = passing(draft.definition or {}, compliant)
    return verified([Check(part, violating, compliant) for part in parts])
