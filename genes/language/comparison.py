"""How a new rule relates to an old one."""

from collections.abc import Sequence
from enum import StrEnum

from genes.language.draft import Draft
from genes.language.ranking import rank


class Relation(StrEnum):
    DUPLICATE = "duplicate"
    OPPOSITE = "opposite"
    OVERLAP = "overlap"
    UNRELATED = "unrelated"
    UNSURE = "unsure"


def relate(old: Draft, new: Draft) -> Relation:
    same = old.sentence.casefold() == new.sentence.casefold()
    return Relation.DUPLICATE if same else Relation.UNRELATED


def shortlist(new: Draft, rules: Sequence[Draft], limit: int = 5) -> list[int]:
    """Indexes of the rules most worth comparing with the new one, closest first."""
    return rank(new.sentence, [rule.sentence for rule in rules])[:limit]


def merge(old: Draft, new: Draft) -> Draft | None:
    """One draft with every requirement of both, or None if they must stay two genes."""
    if old.definition or new.definition or old.kind != new.kind or old.cadence != new.cadence:
        return None
    text = "\n".join(filter(None, (old.text, new.text)))
    return Draft(new.kind, new.quote, f"{old.sentence} {new.sentence}", text, cadence=new.cadence)
