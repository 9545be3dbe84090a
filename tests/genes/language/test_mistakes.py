"""Model-written messages and rules of the kinds that real ones were misread in."""

import json
from pathlib import Path

import pytest

from genes.checks.samples import sample_objections
from genes.language.author import draft_genes
from genes.language.triage import triage

LINES = (Path(__file__).parents[2] / "cases" / "mistakes.jsonl").read_text("utf-8").splitlines()


def cases(*kinds):
    rows = [row for row in map(json.loads, LINES) if row["kind"].startswith(kinds)]
    return pytest.mark.parametrize("case", rows, ids=[row["text"][:40] for row in rows])


@cases("false_")
def test_a_task_or_a_remark_is_neither_learned_nor_suggested(case):
    found = triage(case["text"])
    assert (found.rule, found.suggest) == (False, False)


@cases("missed_", "needs_")
def test_a_rule_that_takes_the_conversation_to_see_invites_a_reader(case):
    found = triage(case["text"])
    assert (found.invite, found.rule) == (True, False)


@cases("missed_terse")
def test_a_terse_correction_is_suggested_when_nobody_reads_it(case):
    assert triage(case["text"]).suggest


@cases("sentence_")
@pytest.mark.parametrize("explicit", [False, True])
def test_a_sentence_states_only_the_standing_rule(case, explicit):
    assert triage(case["text"]).invite
    drafts = draft_genes(case["text"], explicit=explicit)
    assert not any(case["left_out"] in draft.sentence for draft in drafts)
    assert drafts or not explicit or case["kind"] == "sentence_lacks_the_rule"


@cases("checkable_", "guard_")
def test_a_guard_is_right_or_the_rule_stays_text(case):
    [draft] = draft_genes(case["text"])
    if draft.definition:
        violating = case.get("violating", draft.violating)
        assert sample_objections(draft.definition, violating, case.get("compliant", [])) == []
    else:
        assert draft.kind in ("skill", "lesson")


@cases("temporary_")
def test_a_temporary_rule_is_a_guard_that_ends_on_the_day_that_it_names(case):
    [draft] = draft_genes(case["text"], explicit=False)
    assert draft.definition == {"commands": ["wrangler deploy"]}
    assert f"{draft.ends_at:%a %H:%M}" == "Sat 00:00"
