"""The examples of docs/teaching.md do what it says."""

import re
from pathlib import Path

import pytest

from genes.language.author import draft_genes
from genes.language.comparison import relate

MANUAL = (Path(__file__).parents[3] / "docs" / "teaching.md").read_text("utf-8")


def rows(heading):
    section = MANUAL.partition(f"# {heading}\n")[2].partition("\n#")[0]
    lines = [line for line in section.splitlines() if line.startswith("| ")]
    assert lines
    return [line[2:-2].split(" | ") for line in lines[1:]]


def examples(cell):
    return [
        double.strip() or single for double, single in re.findall("``(.+?)``(?!`)|`(.+?)`", cell)
    ]


@pytest.mark.parametrize(
    "rule",
    [
        rule
        for kind, cell in rows("What becomes a guard")
        if kind != "A named concept"
        for rule in examples(cell)
    ],
)
def test_each_shape_of_rule_becomes_a_guard(rule):
    assert [draft.kind for draft in draft_genes(rule)] == ["guard"]


@pytest.mark.parametrize("rule", [examples(cell)[0] for cell, _ in rows("When it stays text")])
def test_a_rule_with_a_condition_stays_a_skill_rule(rule):
    assert [draft.kind for draft in draft_genes(rule)] == ["skill"]


@pytest.mark.parametrize(("cell", "kind"), rows("Kinds"))
def test_each_kind_comes_from_its_example(cell, kind):
    [draft] = draft_genes(examples(cell)[0])
    assert kind.lower().lstrip("[").startswith(draft.kind)


@pytest.mark.parametrize(
    "scope", [each for cell, _ in rows("Scope and exceptions")[:-1] for each in examples(cell)]
)
def test_each_scope_narrows_a_guard(scope):
    [everywhere], [narrowed] = draft_genes("no emoji"), draft_genes(f"no emoji, {scope}")
    assert narrowed.definition not in (None, everywhere.definition)


@pytest.mark.parametrize(("cell", "relation"), [row[:2] for row in rows("Saying it again")])
def test_each_relation_comes_from_its_example(cell, relation):
    old, new = (draft_genes(rule)[0] for rule in examples(cell))
    assert relate(old, new) == relation.lower()
