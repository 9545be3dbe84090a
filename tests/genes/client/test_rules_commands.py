"""`genetree rules`, `explain` and the person's commands, in a terminal."""

import json
import time

import pytest

from genetree_site import cli
from tests.genes.client.checkout import NO_FORCE, NO_PRINT, gene
from tests.genes.client.team import PRINT_RULE, genes, settled_genes

FORCE = "git push --force"


@pytest.fixture
def run(shop, monkeypatch, capsys):
    """Runs a command in this process, with the server down."""
    monkeypatch.chdir(shop.root)
    monkeypatch.setenv("GENETREE_HOME", str(shop.home))

    def run(*arguments, status=0):
        assert cli.main(list(arguments)) == status
        return "".join(capsys.readouterr())

    return run


def test_rules_lists_what_is_in_force_with_the_server_down(shop, run):
    ended = gene(3, "No deploys.", ends_at=time.time() - 1)
    taste = gene(4, "Be \x1b[2Jbrief.\nAlways.", personal=True)
    shop.cache([NO_PRINT, NO_FORCE | {"locked": True}, ended, taste], 2)
    run("pause", "G1", "2h")
    _, paused, locked, personal = run("rules").splitlines()
    assert paused.startswith("G1 ")
    assert "paused until" in paused
    assert "locked" in locked
    assert "Be [2Jbrief. Always." in personal
    items = json.loads(run("rules", "--json"))["items"]
    assert [(i["id"], i["strength"]) for i in items] == [(1, "deny"), (2, "deny"), (4, None)]


def test_allowing_and_pausing_hold_at_once_with_the_server_down(shop, agent, run):
    assert agent.announce(FORCE).objection
    assert "allowed once" in run("allow", "G2")
    assert [bool(agent.announce(FORCE).objection) for _ in range(2)] == [False, True]
    run("pause")
    assert not agent.announce(FORCE).objection
    run("resume")
    assert agent.announce(FORCE).objection
    assert [e["text"] for e in shop.events("message")][-3:] == ["allow G2", "pause", "resume"]


def test_a_refused_command_says_why_and_exits_1(shop, run):
    shop.cache([NO_PRINT, NO_FORCE | {"locked": True}, gene(3, "Be brief.")], 2)
    assert "not among the rules" in run("allow", "G99", status=1)
    assert "Resumed" not in run("resume", "G99", status=1)
    assert "no hit to allow" in run("allow", "G3", status=1)
    assert "has locked G2" in run("pause", "G1", "G2", status=1)
    assert "has locked G2" in run("pause")


def test_a_pause_that_is_cut_short_says_so(run):
    assert "7 days at most" in run("pause", "9d")
    assert "at most" not in run("pause", "6d")


@pytest.mark.parametrize("words", [["allow"], ["stop", "everything"], ["undo", "G1"]])
def test_a_malformed_command_shows_its_usage_and_sends_nothing(shop, run, capsys, words):
    with pytest.raises(SystemExit, match="2"):
        run(*words)
    assert f"usage: genetree {words[0]}" in capsys.readouterr().err
    assert shop.events("message") == []


def test_explain_says_why_an_action_is_or_is_not_hit(shop, run):
    assert "G2 denies it: Never force-push." in run("explain", FORCE, status=1)
    assert "No hit." in run("explain", "git push")
    assert "G2 lets it pass" in run("explain", "git push", "--gene", "G2")
    assert "Found: old.py:1: print('old')" in run("explain", "--write", "old.py", status=1)
    run("pause", "G2")
    assert "G2 is paused until" in run("explain", FORCE)
    assert "not among the rules" in run("explain", FORCE, "--gene", "G9", status=2)
    assert "not valid JSON" in run("explain", "--action", "{", status=2)
    assert shop.events("turn") == []


def test_explain_names_the_key_that_spares_an_action_and_knows_what_has_run(shop, agent, run):
    elsewhere = gene(1, "Not there.", {"commands": "git commit", "branch": "release"})
    shop.cache([elsewhere, gene(2, "Test.", {"run_first": "pytest", "before": "commit"})], 2)
    agent.write("a.py", "a = 1")
    output = run("explain", "git commit", status=1)
    assert "has not passed since a.py was edited" in output
    assert 'Why: it would be hit but for "branch": ["release"].' in output


def test_a_rule_may_be_typed_without_quotes_and_waits_for_the_server(shop, run):
    assert "is queued" in run("teach", "never", "use", "--no-verify")
    assert [event["text"] for event in shop.events("message")] == ["never use --no-verify"]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        (["explain", "git", "push", "-f"], "in quotes"),
        (["teach"], "give the rule"),
        (["connect", "--url", "https://a.example/p/shop/genes/1/"], "example --project shop"),
    ],
)
def test_a_hurried_command_line_is_told_what_to_type(run, capsys, words, advice):
    with pytest.raises(SystemExit, match="2"):
        run(*words)
    assert advice in capsys.readouterr().err


def test_check_leaves_out_a_paused_guard(shop, run):
    shop.write("new.py", "print(1)")
    run("check", status=1)
    run("pause", "G1")
    run("check")


def test_a_rule_that_is_newer_than_the_cache_can_be_paused(teacher, module_server):
    message = {"conversation": "elsewhere", "id": "m", "text": PRINT_RULE, "explicit": True}
    teacher.api("POST", "/messages", json=message)
    (rule,) = settled_genes(module_server, teacher.project)
    assert teacher.run("pause", f"G{rule['id']}").stdout.startswith(f"Paused G{rule['id']} ")


def test_stop_and_undo_are_carried_out_by_the_server(teacher, module_server):
    teacher.run("teach", PRINT_RULE)
    teacher.run("teach", "never force push")
    first, second = sorted(gene["id"] for gene in genes(module_server, teacher.project))
    greeting = teacher.run("teach", "hello", check=False)
    assert (greeting.returncode, "whole sentence" in greeting.stdout) == (1, True)
    assert teacher.run("undo").stdout == f"Undone: G{second}.\n"
    assert f"G{first}" in teacher.run("stop", f"G{first}").stdout
    refused = teacher.run("stop", "G999999", check=False)
    assert (refused.returncode, "changed nothing" in refused.stdout) == (1, True)
    assert json.loads(teacher.run("rules", "--json").stdout)["items"] == []
