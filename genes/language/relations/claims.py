"""Whether the claims of two rules clash, agree, or only resemble each other."""

from genes.language.parsing.thesaurus import Terms, distinctive, groups, resemblance
from genes.language.relations.meaning import Claim, Meaning, Stance
from genes.language.relations.relation import Relation
from genes.language.relations.scopes import apart, covers

# The share of common terms from which two rules are alike enough to ask a person about them.
ALIKE = 0.45
# The same for two rules that take opposite sides, where a miss costs more.
FAINTLY_ALIKE = 0.25


def never_meet(old: Meaning, new: Meaning) -> bool:
    """Whether the rules are about different files, environments or audiences."""
    if apart(old.scope, new.scope):
        return True
    named = (each for each in groups("settings") if each & old.terms and each & new.terms)
    different = next((each for each in named if not each & old.terms & new.terms), None)
    if different is None:
        return False
    # "Deploy to staging" and "deploy to production" differ in the demand itself.
    stances = {claim.stance for claim in (*old.claims, *new.claims)}
    return len((old.terms | new.terms) - different) > 1 or stances != {Stance.FOR}


def conflict(old: Meaning, new: Meaning, least: float) -> Relation | None:
    """OPPOSITE, UNSURE or None. Claims on opposite sides must be at `least` this alike."""
    clashes = [{_clash(a, b, old, new, least) for b in new.claims} - {None} for a in old.claims]
    if not any(clashes):
        return None
    firm = any(Relation.OPPOSITE in found for found in clashes)
    undisputed = [claim for claim, found in zip(old.claims, clashes, strict=True) if not found]
    if firm and old.ground == new.ground and _fall_with_the_ban(undisputed, old):
        return Relation.OPPOSITE
    return Relation.UNSURE


def _fall_with_the_ban(undisputed: list[Claim], old: Meaning) -> bool:
    """Retiring "no print, use logging" may take "use logging" with it, but nothing more."""
    has_ban = any(claim.stance is Stance.AGAINST for claim in old.claims)
    return all(
        has_ban and each.stance is Stance.FOR and len(each.terms) == 1 for each in undisputed
    )


def _clash(one: Claim, other: Claim, old: Meaning, new: Meaning, least: float) -> Relation | None:
    if not one.has_act_of(other):
        return None
    if one.stance is other.stance is Stance.FOR:
        return _rivalry(one, other, old, new)
    if (one.stance is Stance.AGAINST) == (other.stance is Stance.AGAINST):
        return None
    # Each rule's own "not this, but that" is no disagreement with the other.
    if new.states(one) or old.states(other):
        return None
    if one.has_subject_of(other) and (_is_specific(one) or old.scope == new.scope):
        return Relation.OPPOSITE
    if max(resemblance(one.terms, other.terms), resemblance(one.widely, other.widely)) < least:
        return None
    shared = one.widely & other.widely
    # One shared word counts only when it is what the ban is about, and much of both rules.
    ban = one if one.stance is Stance.AGAINST else other
    central = (
        shared & {ban.head, *ban.places} and resemblance(old.terms, new.terms) >= FAINTLY_ALIKE
    )
    return Relation.UNSURE if len(shared) >= 2 or central else None


def _is_specific(claim: Claim) -> bool:
    """With one everyday word left, such as "edit", the place is what a rule is about."""
    return len(claim.terms) > 1 or bool(distinctive(claim.terms))


def _rivalry(one: Claim, other: Claim, old: Meaning, new: Meaning) -> Relation | None:
    """Both demand something of one matter: two package managers, or two line lengths."""
    only_old, only_new = one.terms - new.terms, other.terms - old.terms
    numbers = Terms(term for term in only_old | only_new if term.isdigit())
    for group in (numbers, *groups("rivals")):
        if not (group & only_old and group & only_new):
            continue
        rest, other_rest = one.terms - group, other.terms - group
        are_names = group is not numbers
        if rest == other_rest and one.relations == other.relations and (rest or are_names):
            return Relation.OPPOSITE
        unqualified = not (rest and other_rest) and len(rest | other_rest) <= 2
        same_matter = one.places & other.places or resemblance(rest, other_rest) >= ALIKE
        if same_matter or (are_names and (rest & other_rest or unqualified)):
            return Relation.UNSURE
    return None


def agreement(old: Meaning, new: Meaning) -> Relation | None:
    """DUPLICATE or OVERLAP when claims are the same, word for word or by a true synonym."""
    repeated = [claim for claim in new.claims if old.states(claim)]
    added = [claim for claim in new.claims if claim not in repeated]
    if not repeated or (old.circumstances, old.spared) != (new.circumstances, new.spared):
        return None
    if old.scope != new.scope and not any(map(_is_specific, repeated)):
        about_replies = "reply" in (*old.scope.channels, *new.scope.channels)
        return Relation.UNSURE if about_replies else None
    if not added:
        return Relation.DUPLICATE if covers(old.scope, new.scope) else Relation.OVERLAP
    # "No drive-by changes, stick to the task" may say one thing twice.
    one_sided = len({claim.stance for claim in new.claims}) == 1
    extends = one_sided and old.scope == new.scope and all(map(new.states, old.claims))
    return Relation.OVERLAP if extends else None


def resemble(old: Meaning, new: Meaning) -> bool:
    shared = old.terms & new.terms
    enough = len(shared) >= 2 or (distinctive(shared) and len(old.terms | new.terms) <= 4)
    return bool(enough) and resemblance(old.terms, new.terms) >= ALIKE


def restates(new: Meaning, old: Meaning) -> bool:
    """Whether the new words say all that the old ones did."""
    same_terms = (old.circumstances, old.spared) == (new.circumstances, new.spared)
    stated = bool(old.claims) and all(map(new.states, old.claims)) and old.reasons <= new.reasons
    return stated and same_terms and covers(new.scope, old.scope)
