"""Guards that need the history of a conversation, or its turn's whole change."""

import json
import os
import time

import pytest

from tests.genes.client.checkout import gene
from tests.genes.client.test_exceptions import outcomes
from tests.genes.client.test_hosts import cursor

COMMIT = "git commit -am x"
TEST_FIRST = gene(1, "Test before committing.", {"run_first": ["pytest"], "before": ["commit"]})
LINT_LAST = gene(2, "Lint before finishing.", {"run_first": ["ruff"], "before": ["turn_end"]})
MIGRATE = gene(3, "Migrate.", {"paths": ["models.py"], "changes_with": ["migrations/**"]})


@pytest.fixture
def shop(shop):
    shop.quick = True
    shop.cache([TEST_FIRST])
    return shop


def test_a_commit_needs_a_run_that_passed_since_the_last_edit_in_any_turn(shop, agent):
    agent.write("old.py", "x = 2\n")
    agent.announce("pytest")  # The person declines it, so no hook follows.
    assert "G1" in agent.announce(COMMIT).objection
    agent.run("pytest", passes=False)
    assert agent.announce(COMMIT).decision == "deny"
    agent.run("pytest -q")
    agent.stop(), agent.send("SessionEnd"), agent.prompt("Commit it.")
    assert agent.announce(COMMIT) == {}
    agent.write("old.py", "x = 3\n")
    assert agent.announce(COMMIT).decision == "deny"


def test_an_edit_that_no_hook_saw_also_outdates_the_run(shop, agent):
    agent.write("old.py", "x = 2\n")
    agent.run("pytest")
    shop.write("old.py", "x = 3\n")
    os.utime(shop.root / "old.py", (time.time(),) * 2)
    assert agent.announce(COMMIT).decision == "deny"


def test_on_codex_a_run_whose_end_is_unknown_is_enough(shop):
    codex = shop.agent(host="codex")
    codex.prompt()
    shop.write("old.py", "x = 2\n")
    assert codex.announce(COMMIT).decision == "deny"
    codex.announce("pytest")
    assert codex.announce(COMMIT) == {}


@pytest.mark.parametrize("output", ["", '"exit_code":0 ' * 30_000], ids=["quiet", "noisy"])
@pytest.mark.parametrize("status", [0, 1])
def test_codexs_transcript_says_whether_it_passed(shop, tmp_path, status, output):
    def completed(call, status):
        item = {"id": call, "aggregated_output": output, "exit_code": status}
        return json.dumps({"payload": {"type": "item_completed", "item": item}})

    transcript = tmp_path / "rollout.jsonl"
    transcript.write_text(f"{completed('ours', status)}\n{completed('other', 1 - status)}\n")
    codex = shop.agent(host="codex", transcript_path=str(transcript))
    shop.write("old.py", "x = 2\n")
    for name in "PreToolUse.Bash", "PostToolUse.Bash":
        codex.send(name, tool_input={"command": "pytest"}, tool_use_id="ours")
    assert ("failed when it last ran" in codex.announce(COMMIT).objection) == bool(status)


@pytest.mark.parametrize("passes", [True, False])
def test_gemini_and_cursor_say_whether_it_passed(shop, passes):
    shop.write("old.py", "x = 2\n")
    gemini, tests = shop.agent(host="gemini"), {"tool_input": {"command": "pytest"}}
    gemini.send("AfterTool.run_shell_command" + ".nonzero" * (not passes), **tests)
    output = f'{{"exitCode": {int(not passes)}}}'
    cursor(shop, "postToolUse", tool_name="Shell", tool_output=output, **tests)
    answers = [
        gemini.before("run_shell_command", command=COMMIT),
        cursor(shop, "beforeShellExecution", command=COMMIT),
    ]
    assert [answer.decision for answer in answers] == ["" if passes else "deny"] * 2


def test_a_turn_that_changed_files_ends_only_after_the_required_command(shop):
    shop.cache([LINT_LAST])
    agent = shop.agent()
    agent.prompt("What does this do?")
    assert agent.stop() == {}
    agent.prompt()
    agent.write("old.py", "x = 2\n")
    assert LINT_LAST["sentence"] in agent.stop().objection
    agent.run("ruff check")
    assert agent.stop(again=True) == {}
    assert outcomes(shop) == ["fixed"]


@pytest.mark.parametrize("migrates", [True, False])
def test_a_continued_turn_is_judged_by_its_whole_change(shop, migrates):
    shop.cache([MIGRATE])
    agent = shop.agent()
    agent.prompt()
    assert agent.write("models.py", "x = 1\n") == {}
    assert "G3" in agent.stop().objection
    shop.write("migrations/0001.py" if migrates else "other.py", "x = 1\n")
    assert ("rule broken" in agent.stop(again=True).note) == (not migrates)
    assert outcomes(shop) == ["fixed" if migrates else "left"]


def test_an_agent_may_restore_its_own_edit_of_a_protected_file_but_not_the_persons(shop):
    shop.cache([gene(4, "Leave old.py alone.", {"protect": ["old.py"]})])
    agent = shop.agent()
    agent.prompt(), agent.run("ls"), agent.stop()
    shop.write("old.py", "mine = 1\n")
    agent.prompt()
    assert agent.announce("git restore old.py").decision == "deny"
    shop.write("old.py", "generated = 1\n")
    assert agent.stop().objection
    assert agent.announce("git restore old.py") == {}


def test_a_generated_file_may_be_changed_by_its_generator_only(shop):
    shop.cache([gene(4, "Do not edit uv.lock.", {"protect": ["uv.lock"], "by_hand": True})])
    agent = shop.agent()
    agent.prompt()
    assert agent.before("Write", file_path="uv.lock").decision == "deny"
    agent.run("uv lock")
    shop.write("uv.lock", "version = 1\n")
    assert agent.stop() == {}


def test_a_commit_is_checked_against_the_branch_that_the_agent_is_on(shop, tmp_path):
    shop.cache([gene(5, "Never commit on main.", {"commands": ["git commit"], "branch": ["main"]})])
    assert shop.agent().announce(COMMIT).decision == "deny"
    shop.git("worktree", "add", "-q", tmp_path / "feature")
    assert shop.agent(cwd=str(tmp_path / "feature")).announce(COMMIT) == {}
