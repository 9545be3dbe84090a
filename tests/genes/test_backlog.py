"""Rules that arrive with no agent wait for one, in force as text."""

import pytest

from genes.models import Gene
from tests.support.cast import settle
from tests.support.tree import banned_call, fresh, write

REQUEST = "go through GeneTree's backlog"
DEBUG = "Debug output does not belong in our modules."
GUARD = {name: banned_call("print")[name] for name in ("definition", "violating", "compliant")}


def backlog(person):
    return [item["id"] for item in person.agent.get("backlog").json()["items"]]


def decide(tree, person, *decisions):
    tree.say(person, REQUEST)
    answer = person.agent.post("backlog", {"quote": REQUEST, "decisions": list(decisions)})
    assert answer.status_code == 200, answer.content
    settle()
    return [item["outcome"] for item in answer.json()["items"]]


def test_one_request_writes_guards_drops_junk_and_merges_repeats(cast, tree):
    texts = DEBUG, "Keep replies brief.", "Answers should be short.", "This project is a web shop."
    debug, brief, short, junk = (tree.teach(cast.teacher, text) for text in texts)
    guard = tree.teach(cast.teacher, "never force push")
    assert backlog(cast.teacher) == tree.held_to(cast.teacher)[:4]
    decide(
        tree,
        cast.teacher,
        {"gene": debug.label, "action": "rewrite", **GUARD},
        {"gene": brief.pk, "action": "keep"},
        {"gene": short.pk, "action": "repeat", "of": brief.pk},
        {"gene": junk.pk, "action": "drop"},
    )
    assert (backlog(cast.teacher), tree.held_to(cast.teacher)) == (
        [],
        [debug.pk, brief.pk, guard.pk],
    )
    assert tree.hits(cast.teacher, write("print(1)\n")) == [debug.pk]
    assert (fresh(short).parent, tree.invitations()) == (brief, [])


def test_a_refused_decision_names_its_cause_and_holds_up_no_other(cast, tree):
    debug, brief = tree.teach(cast.teacher, DEBUG), tree.teach(cast.teacher, "Keep replies brief.")
    too_wide = GUARD | {"definition": {"regex": ["print"]}}
    refused, _ = decide(
        tree,
        cast.teacher,
        {"gene": debug.pk, "action": "rewrite", **too_wide},
        {"gene": brief.pk, "action": "keep"},
    )
    assert ("Compliant sample 1" in refused, backlog(cast.teacher)) == (True, [debug.pk])


@pytest.mark.parametrize("quote", [REQUEST, "now fix the login test"])
def test_an_agent_goes_through_it_only_when_asked(cast, tree, quote):
    rule = tree.teach(cast.teacher, DEBUG)
    tree.say(cast.teacher, "now fix the login test")
    body = {"quote": quote, "decisions": [{"gene": rule.pk, "action": "drop"}]}
    assert cast.teacher.agent.post("backlog", body).status_code in (403, 422)
    assert fresh(rule).in_force


def test_nobody_decides_a_teammates_rule_and_an_approved_one_waits_for_the_admins(cast, tree):
    rule = tree.approve(tree.teach(cast.teacher, DEBUG))
    assert "Refused" in decide(tree, cast.teammate, {"gene": rule.pk, "action": "drop"})[0]
    decide(tree, cast.teacher, {"gene": rule.pk, "action": "rewrite", **GUARD})
    assert (Gene.objects.get().kind, backlog(cast.teacher)) == (rule.kind, [])
    assert tree.hits(cast.teammate, write("print(1)\n")) == []
