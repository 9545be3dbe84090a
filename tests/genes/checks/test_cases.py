"""The language is wide enough for sixty model-written rules, with no check tool."""

import json
from pathlib import Path

import pytest

from genes.checks.definition import is_tool, validate_definition
from genes.checks.describe import describe
from genes.checks.samples import sample_objections


def rows(name):
    lines = (Path(__file__).parents[2] / "cases" / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


WRITTEN = {row["id"]: row["definition"] for row in rows("guards_written.jsonl")}


@pytest.mark.parametrize("case", rows("guards.jsonl"), ids=lambda case: case["id"])
def test_a_guard_gets_every_action_of_its_rule_right(case):
    definition = validate_definition(WRITTEN[case["id"]])
    assert sample_objections(definition, case["violating"], case["compliant"]) == []
    assert not is_tool(definition)
    assert describe(definition).startswith("Catches ")
