from dataclasses import replace
from datetime import UTC, datetime
from functools import cache
from itertools import combinations, permutations
from pathlib import Path

import pytest

from genes.checks.samples import sample_objections
from genes.language.author import draft_genes
from genes.language.comparison import Relation, merge, nearest, relate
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


@pytest.mark.parametrize(
    ("label", "allowed"),
    [
        ("opposite", {Relation.OPPOSITE, Relation.UNRELATED}),
        ("duplicate", {Relation.DUPLICATE, Relation.OVERLAP, Relation.UNRELATED}),
        ("overlap", {Relation.OVERLAP, Relation.UNRELATED}),
        ("unrelated", {Relation.UNRELATED}),
    ],
)
def test_an_answer_is_right_or_is_left_to_a_reader(label, allowed):
    assert set(relations(label)) <= allowed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("always target node2", "always target node22"),
        ("never call load_user()", "never call load_users()"),
        ("never call pickle.load()", "never call pickle.loads()"),
    ],
)
def test_names_in_code_that_differ_only_in_their_ending_are_different_names(old, new):
    assert relate(draft(old), draft(new)) == Relation.UNRELATED


def test_two_rules_picked_at_random_are_seldom_related():
    rules = [draft(message) for message, _, _ in read_corrections()[::2] if draft_genes(message)]
    found = [relate(old, new) for old, new in combinations(rules, 2)]
    assert share(found, Relation.UNRELATED) >= 0.995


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
            "Never commit without running the tests.",
            "before every commit, run the tests",
            "Please **run the tests** before you commit",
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
        ("use ruff for linting, not flake8", "use flake8 for linting, not ruff", Relation.OPPOSITE),
        ("Use pnpm.", "Use yarn.", Relation.OPPOSITE),
        ("Indent with tabs.", "Indent with spaces.", Relation.OPPOSITE),
        ("Mock the database in tests.", "Never mock the database in tests.", Relation.OPPOSITE),
        ("Never use print, use logging.", "print is fine now", Relation.OPPOSITE),
        ("Never use print.", "Never use print, except in scripts/", Relation.OPPOSITE),
        ("Never call eval or exec.", "No eval.", Relation.DUPLICATE),
        ("No hardcoded secrets.", "Never hardcode secrets, use `.env`", Relation.OVERLAP),
        ("No print.", "No print in src/.", Relation.DUPLICATE),
        ("No print in src/.", "No print.", Relation.OVERLAP),
        ("No print, use logging.", "No print, use structlog.", Relation.OVERLAP),
        ("Keep replies short.", "Keep replies long.", Relation.UNRELATED),
        ("Never use print.", "print is fine in scripts/", Relation.UNRELATED),
        ("Never call eval or exec.", "eval is fine now", Relation.UNRELATED),
        ("Never log passwords.", "Never log API keys.", Relation.UNRELATED),
        ("Lint before you test.", "Test before you lint.", Relation.UNRELATED),
        ("Tests must mock the clock.", "Tests must not mock the clock.", Relation.UNRELATED),
        ("Dialogue uses single quotes", "Use single quotes in JavaScript", Relation.UNRELATED),
        (
            "never force push",
            "force push is fine on my branches, never on main",
            Relation.UNRELATED,
        ),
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
    old, new = draft("Don't edit old/ or legacy/."), draft("Don't edit legacy/ or vendor/.")
    assert relate(old, new) is Relation.OVERLAP
    merged = merge(old, new)
    assert all(folder in merged.sentence for folder in ("old/", "legacy/", "vendor/"))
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


def test_the_related_rule_is_among_the_nearest_of_many():
    rules = list(dict.fromkeys(old for _, old, _ in PAIRS))
    related = [(old, new) for label, old, new in PAIRS if label != "unrelated"]
    found = [rules.index(old) in nearest(new, rules, 5) for old, new in related]
    assert sum(found) / len(found) >= 0.9


TREE = ["Round prices to whole cents.", "Keep your answers brief.", "Water the office plants."]


@pytest.mark.parametrize("said", ["I want long, detailed replies", "回答要简短"])
def test_a_rule_in_other_words_is_nearest_to_its_match(said):
    assert nearest(said, TREE, 1) == [1]


@pytest.mark.parametrize(("tree", "count"), [(TREE, 3), ([], 0), ([""], 1)])
def test_any_text_can_be_ranked_against_any_tree(tree, count):
    assert len(nearest("???", tree, 5)) == count


def test_a_temporary_rule_neither_stands_in_for_a_lasting_one_nor_replaces_it():
    lasting = draft("use ruff, not flake8")
    temporary = replace(lasting, ends_at=datetime(2030, 1, 1, tzinfo=UTC))
    reversal = replace(draft("use flake8, not ruff"), ends_at=temporary.ends_at)
    assert relate(lasting, temporary) is Relation.DUPLICATE
    assert relate(temporary, lasting) is Relation.UNRELATED
    assert relate(lasting, reversal) is Relation.UNRELATED


def test_the_same_words_about_other_paths_are_another_rule():
    rule = Draft("skill", "", "Keep functions short.", paths=("web/**",))
    assert relate(rule, replace(rule, paths=("api/**",))) is Relation.UNRELATED


def test_a_place_with_too_many_alternatives_can_still_be_compared():
    old = draft(f"keep functions short in src/{'{a,b}' * 9}/")
    assert relate(old, draft("keep functions short in lib/")) is Relation.UNRELATED
