import pytest

from genes.checks.samples import sample_objections
from genes.language.guards.concepts import catalogue, part_of
from genes.language.guards.parts import Context, fit
from genes.language.parsing.grammar import tables, tokens
from genes.language.parsing.scope import Scope

SLOTS = {"which": "ignore", "side": "right", "what": "table", "marker": "TODO", "first": "List"}
SLOTS |= {"block": "variable", "field": "type"}


@pytest.mark.parametrize("name", catalogue())
def test_a_concept_passes_its_own_samples(name):
    concept = catalogue()[name]
    cues = [*concept.get("bans_cues", ()), *concept.get("wants_cues", ())]
    names = [tokens(each) for each in (concept.get("bans"), concept.get("wants"), *cues) if each]
    slots = {slot: SLOTS.get(slot) for each in names for slot in each.groupindex}
    part = part_of(concept, {} if "defaults" in concept else slots)
    scope = Scope(within=("comments",) * part.needs_text)
    checks = fit(part, scope, Scope(), Context("", "", Scope(), ()))
    assert names
    assert checks
    for check in checks:
        assert sample_objections(check.guard, check.violating, check.compliant) == []


def test_no_concept_hides_another_of_the_same_name():
    assert len(catalogue()) == sum(map(len, tables("concepts").values()))
