from functools import cache
from itertools import combinations, permutations
from pathlib import Path

import pytest

from genes.checks.samples import sample_objections
from genes.language.author import draft_genes
from genes.language.comparison import Relation, look_alike, merge, relate, shortlist
from genes.language.draft import Draft
from tests.genes.language.corrections import read_corrections

LINES = Path(__file__).with_name("pairs.txt").read_text(encoding="utf-8").splitlines()
PAIRS = [line.split(" | ") for line in LINES if not line.startswith("#")]


@cache
def draft(message):
    return draft_genes(message)[-1]


def relations(label):
    return [relate(draft(old), draft(new)) for each, old, new in PAIRS if each == label]


def share(found, *wanted):
    return sum(relation in wanted for relation in found) / len(found)


def test_nearly_every_opposite_is_replaced_or_asked_about():
    found = relations("opposite")
    assert share(found, Relation.OPPOSITE, Relation.UNSURE) >= 0.9
    assert share(found, Relation.DUPLICATE, Relation.OVERLAP) == 0


def test_most_duplicates_are_one_gene_or_a_question():
    found = relations("duplicate")
    assert share(found, Relation.DUPLICATE, Relation.UNSURE) >= 0.8
    assert Relation.OPPOSITE not in found


def test_no_unrelated_rule_is_retired_or_merged():
    found = relations("unrelated")
    assert set(found) <= {Relation.UNRELATED, Relation.UNSURE}
    assert share(found, Relation.UNRELATED) >= 0.8


def test_no_overlap_retires_a_requirement():
    assert not {Relation.DUPLICATE, Relation.OPPOSITE} & set(relations("overlap"))


def test_people_are_seldom_asked_about_two_rules_picked_at_random():
    rules = [draft(message) for message, _, _ in read_corrections()[::2]]
    found = [relate(old, new) for old, new in combinations(rules, 2)]
    assert share(found, Relation.UNRELATED) >= 0.98


@pytest.mark.parametrize(
    "wordings",
    [
        [
            "stop using print in this repo, use logging",
            "never call print, use the logger",
            "logging instead of print please",
            "不要用 print，用 logging",
        ],
        [
            "Always run the tests before you commit.",
            "Never commit without running the test suite.",
            "run the tests before committing",
        ],
    ],
)
def test_one_rule_said_several_ways_is_a_duplicate(wordings):
    found = {relate(draft(old), draft(new)) for old, new in permutations(wordings, 2)}
    assert found == {Relation.DUPLICATE}


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("use ruff, not flake8", "use flake8, not ruff", Relation.OPPOSITE),
        ("Max line length is 88.", "Max line length is 120.", Relation.OPPOSITE),
        ("Keep replies short.", "Keep replies long.", Relation.OPPOSITE),
        ("Never call eval or exec.", "No eval.", Relation.DUPLICATE),
        ("No print.", "No print in src/.", Relation.DUPLICATE),
        ("No print in src/.", "No print.", Relation.OVERLAP),
        ("Never use print.", "print is fine in scripts/", Relation.UNSURE),
        ("Never use print.", "Never use print, except in scripts/", Relation.UNSURE),
        ("Never call eval or exec.", "eval is fine now", Relation.UNSURE),
        ("Never log passwords.", "Never log API keys.", Relation.UNSURE),
        ("Use tabs in Go files.", "Use spaces in Python files.", Relation.UNRELATED),
    ],
)
def test_a_firm_answer_needs_the_same_ground(old, new, relation):
    assert relate(draft(old), draft(new)) is relation


def test_a_guard_adds_to_the_same_rule_as_text_but_not_the_other_way_round():
    guard = draft("Never call eval.")
    text = Draft("skill", "", guard.sentence)
    assert relate(guard, text) is Relation.DUPLICATE
    assert relate(text, guard) is Relation.OVERLAP
    assert merge(text, guard) == guard


def test_merged_guards_catch_what_either_did():
    old, new = draft("Don't edit dist/ or build/."), draft("Don't edit build/ or vendor/.")
    assert relate(old, new) is Relation.OVERLAP
    merged = merge(old, new)
    assert all(folder in merged.sentence for folder in ("dist/", "build/", "vendor/"))
    assert sample_objections(merged.definition, old.violating + new.violating, []) == []
    assert sample_objections(merged.definition, merged.violating, merged.compliant) == []


def test_a_wider_guard_drops_the_samples_that_it_now_forbids():
    merged = merge(draft("No print in src/."), draft("No print."))
    assert merged.sentence == "No print."
    assert sample_objections(merged.definition, merged.violating, merged.compliant) == []


def test_merged_text_keeps_both_bodies_with_their_line_breaks():
    old = Draft("skill", "", "Release in order.", "1. tag\n2. build")
    new = Draft("lesson", "", "Releases are signed.", "Use the\nteam key")
    merged = merge(old, new)
    assert merged.kind == "skill"
    assert all(part in merged.text for part in (old.text, new.text))
    assert all(part in merged.sentence for part in (old.sentence, new.sentence))


def test_duties_with_different_cadences_stay_two_genes():
    assert merge(draft("Every Monday prune branches."), draft("Every Friday prune tags.")) is None


def test_the_related_rule_is_shortlisted_among_many():
    rules = [draft(old) for _, old, _ in PAIRS]
    related = [(old, new) for label, old, new in PAIRS if label != "unrelated"]
    found = [draft(old) in [rules[i] for i in shortlist(draft(new), rules)] for old, new in related]
    assert sum(found) / len(found) >= 0.9
    assert shortlist(draft("Water the plants."), rules) == []


def test_two_rules_about_the_same_named_place_meet():
    old, new = "Open each blog post with a quote.", "never open a blog post with a quote"
    assert relate(draft(old), draft(new)) in (Relation.OPPOSITE, Relation.UNSURE)


TREE = ["Round prices to whole cents.", "Keep your answers brief.", "Water the office plants."]


@pytest.mark.parametrize("said", ["I want long, detailed replies", "回答要简短"])
def test_a_rule_in_other_words_looks_like_its_match(said):
    assert look_alike(draft(said), [draft(rule) for rule in TREE]) == 1


@pytest.mark.parametrize("said", ["squash commits when merging", "???"])
@pytest.mark.parametrize("tree", [TREE, []])
def test_a_rule_about_another_matter_has_no_look_alike(said, tree):
    assert look_alike(Draft("skill", said, said), [draft(rule) for rule in tree]) is None


@pytest.mark.parametrize(
    "rules",
    [
        ("never run git stash", "never run git rebase"),
        ("keep functions short in src/", "keep functions short in tests/"),
    ],
)
def test_likeness_yields_to_guards_and_scopes(rules):
    old, new = map(draft, rules)
    assert look_alike(new, [old]) is None


def test_a_place_with_too_many_alternatives_can_still_be_compared():
    old = draft(f"keep functions short in src/{'{a,b}' * 9}/")
    assert relate(old, draft("keep functions short in lib/")) is Relation.UNRELATED
