import subprocess
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from genes.actions import verification
from genes.models import Gene, Invitation
from genes.tasks.verification import admit_gene, run_on_repository
from learning import approvals
from learning.jobs import MAX_FAILURES, run_due_jobs
from learning.models import Job, Judgment
from tests.support.cast import settle
from tests.support.scripted_judge import NO, UNSURE
from tests.support.tree import banned_call, check_tool, fresh, make_repository, write


def gates(gene):
    return {gate.number: gate.outcome for gate in gene.gates.all()}


def test_a_message_with_two_rules_makes_two_genes_that_are_revocable_alone(cast, tree):
    text = "Fix the login page. Never call eval(). Never run git push --force."
    first, second = Gene.objects.filter(pk__in=tree.say(cast.teacher, text, explicit=True)["genes"])
    assert "login" not in first.sentence + second.sentence
    tree.press(cast.teacher, first, "stop")
    assert tree.held_to(cast.teacher) == [second.pk]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"definition": {"languages": ["klingon"], "calls": ["print"]}}, "invalid"),
        ({"definition": None}, "invalid"),
        ({"kind": "tool"}, "invalid"),
        ({"sentence": "Two\nlines"}, "invalid"),
        ({"kind": "schedule", "definition": None, "cadence": "often"}, "invalid"),
        ({"violating": [write("log(1)\n")]}, "samples"),
        ({"violating": []}, "samples"),
        ({"compliant": [write("print(2)\n")]}, "samples"),
        ({"incident": write("pprint(1)\n")}, "incident"),
    ],
)
def test_the_program_checks_end_a_faulty_gene_with_a_classified_cause(cast, tree, fault, cause):
    gene = tree.propose(cast.teacher, banned_call("print") | fault)
    shown = cast.teacher.agent.get(f"genes/{gene.pk}").json()
    assert (shown["state"], shown["cause"], shown["settled"]) == ("did_not_pass", cause, True)
    [gate] = shown["gates"]
    assert gate["outcome"] == "failed"
    assert gate["detail"]


def test_the_incident_that_a_message_names_must_hit_too(cast, tree):
    caught = tree.teach(cast.teacher, "never call eval()", incident=write("eval(x)\n"))
    missed = tree.teach(cast.teacher, "never call exec()", incident=write("run(x)\n"))
    assert (caught.state, missed.cause) == ("on_trial", "incident")


def test_an_incident_whose_secret_was_redacted_does_not_fail_a_guard_against_it(cast, tree):
    leak = write("key = 'AKIA" + "Q" * 16 + "'")
    draft = banned_call("x") | {"definition": {"regex": ["AKIA[A-Z]{16}"]}, "violating": [leak]}
    gene = tree.propose(cast.teacher, draft, incident=write("key = '[REDACTED]'"))
    assert gene.verified
    assert "lost a secret" in gene.gates.get(number=1).detail


def test_a_guard_against_secrets_passes_though_its_samples_are_stored_redacted(cast, tree):
    key = "AKIA" + "Q" * 16
    draft = banned_call("x") | {"definition": {"regex": ["AKIA[A-Z]{16}"]}}
    gene = tree.propose(cast.teacher, draft | {"violating": [write(f"key = '{key}'")]})
    assert gene.verified
    assert key not in str(gene.wording.violating)


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("addresses_source", "off_target"),
        ("one_gene", "not_one"),
        ("no_conflict", "conflict"),
        ("sentence_true", "untrue"),
    ],
)
def test_in_the_diff_review_only_a_clear_fault_blocks(cast, tree, judge, question, cause):
    judge.fixed[question] = NO
    blocked = tree.teach(cast.teacher, "never call eval()")
    assert (blocked.state, blocked.cause, gates(blocked)[2]) == ("did_not_pass", cause, "failed")
    judge.fixed[question] = UNSURE
    doubted = tree.teach(cast.teacher, "never call eval()")
    assert (doubted.state, gates(doubted)[2]) == ("on_trial", "unsure")
    assert Judgment.objects.filter(subject=doubted.subject, question=question, answer="unsure")


def test_a_guard_that_finds_nothing_in_matching_files_has_earned_activation(cast, tree, tmp_path):
    tree.set_repository(make_repository(tmp_path, {"app.py": "# print(1)\n"}))
    gene = tree.teach_through_agent(cast.teacher, banned_call("print"))
    assert (gene.earned, gates(gene)[3]) == (True, "passed")
    assert approvals.open_approval(gene).earned


def test_a_guard_with_no_matching_file_goes_on_trial(cast, tree, tmp_path):
    tree.set_repository(make_repository(tmp_path, {"app.js": "print(1)\n"}))
    gene = tree.teach_through_agent(cast.teacher, banned_call("print"))
    assert (gene.state, gene.earned, tree.invitations()) == ("on_trial", False, [])


@pytest.mark.parametrize(("choice", "items"), [("accept", 1), ("decline", 0)])
def test_hits_in_existing_files_ask_whether_to_fix_them(cast, tree, tmp_path, choice, items):
    files = {"a.py": "print(1)\nprint(2)\n", "b.py": "print(3)\n", "c.py": "x = 1\n"}
    tree.set_repository(make_repository(tmp_path, files))
    gene = tree.teach_through_agent(cast.teacher, banned_call("print"))
    assert (gene.state, gene.earned) == ("on_trial", False)
    [asked] = cast.teacher.agent.get("invitations").json()["items"]
    assert (asked["kind"], asked["answers"]) == ("fix", ["Fix", "Not now"])
    assert asked["question"] == (
        "Check “Never call print()” found 3 problems in 2 existing files. Fix them?"
    )
    tree.answer(cast.teacher, choice)
    assert len(tree.sync(cast.teacher, moment="start")["agenda"]) == items


def test_with_no_repository_the_gate_says_that_it_did_not_run_and_how_to_set_one(cast, tree):
    gate = tree.teach_through_agent(cast.teacher, banned_call("print")).gates.get(number=3)
    assert gate.outcome == "not_run"
    assert "genetree repository shop" in gate.detail


def test_a_git_url_is_cloned_and_kept_up_to_date(cast, tree, tmp_path):
    tree.set_repository(make_repository(tmp_path, {"app.py": "x = 1\n"}).as_uri())
    assert tree.teach_through_agent(cast.teacher, banned_call("eval")).earned
    make_repository(tmp_path, {"new.py": "exec(x)\n"})
    assert tree.teach_through_agent(cast.teacher, banned_call("exec")).hits.get().path == "new.py"


def test_an_unreadable_repository_is_reported_and_the_gene_goes_on_trial(cast, tree, tmp_path):
    tree.set_repository((tmp_path / "missing").as_uri())
    gene = tree.teach_through_agent(cast.teacher, banned_call("print"))
    assert gene.state == "on_trial"
    assert "could not be read" in gene.gates.get(number=3).detail


def test_a_gene_whose_gate_keeps_crashing_does_not_stay_in_verifying(cast, monkeypatch):
    def crash(*arguments):
        raise subprocess.SubprocessError

    monkeypatch.setattr("genes.tasks.verification.execute", crash)
    cast.teacher.agent.post("proposals", banned_call("print"))
    for attempt in range(MAX_FAILURES):
        with time_machine.travel(timezone.now() + timedelta(minutes=attempt)):
            run_due_jobs()
    assert (Gene.objects.get().cause, Job.objects.get().state) == ("fault", "failed")


def test_gates_that_are_delivered_twice_change_nothing(cast, tree):
    gene = tree.teach_through_agent(cast.teacher, banned_call("print"))
    before = tree.generation(), Judgment.objects.count()
    admit_gene(gene.pk)
    run_on_repository(gene.pk)
    settle()
    assert (tree.generation(), Judgment.objects.count()) == before


def test_a_check_tool_is_enforced_and_one_that_fails_leaves_the_file_unchecked(cast, tree):
    tool = tree.teach_through_agent(cast.teacher, check_tool("todo"))
    assert tree.hits(cast.teacher, write("todo")) == [tool.pk]
    verdict = cast.teacher.agent.post("checks", write("todo crash")).json()
    assert (verdict["hits"], list(verdict["unchecked"])) == ([], [str(tool.pk)])


def test_the_ninth_tool_becomes_a_skill_rule_and_idle_tools_are_questioned(cast, tree, judge):
    tools = [tree.teach_through_agent(cast.teacher, check_tool(f"word{n}")) for n in range(8)]
    assert {tool.kind for tool in tools} == {"tool"}
    assert tree.teach_through_agent(cast.teacher, banned_call("print")).kind == "guard"
    tree.turn(cast.teacher, ran=[tool.pk for tool in tools[2:]], unchecked=[tools[1].pk])
    ninth = tree.teach_through_agent(cast.teacher, check_tool("ninth"))
    assert (ninth.kind, ninth.state, ninth.wording.definition) == ("skill", "on_trial", None)
    assert [asked.gene for asked in tree.invitations(cause=Invitation.Cause.NEVER_RAN)] == tools[:1]
    tree.answer(cast.teacher, "accept")
    assert (
        tree.teach_through_agent(cast.teacher, check_tool("tenth")).tool_slot == tools[0].tool_slot
    )


def test_a_full_tree_refuses_one_more_gene(cast, tree, monkeypatch):
    monkeypatch.setattr(verification, "MAX_LIVE_GENES", 1)
    first = tree.teach(cast.teacher, "never call eval()")
    assert tree.teach(cast.teacher, "Our staging runs in Frankfurt.").cause == "tree_full"
    assert fresh(first).in_force
