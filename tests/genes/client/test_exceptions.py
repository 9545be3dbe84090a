"""Asking, warning, allowing and pausing, all with the server down, and what becomes of each hit."""

import subprocess
import sys
import time

import pytest
import time_machine

from genes.client.agent import Command, Conversation, PlannedWrite, Read, Write
from genes.client.hooks.terminal import explain, rules_in_force, send_command
from genes.client.hosts import gemini
from genes.client.storage import cache
from genes.language.replies import parse_command
from learning.errors import InvalidInput
from tests.genes.client.checkout import NO_FORCE, NO_PRINT, gene

FORCE = "git push --force"
ASKS = gene(3, "Ask before deploying.", {"commands": ["make deploy"], "strength": "ask"})
WARNS = gene(4, "Prefer rg to grep.", {"commands": ["grep"], "strength": "warn"})
PROTECTS = gene(5, "Leave old.py alone.", {"protect": ["old.py"]})


@pytest.fixture
def shop(shop):
    shop.quick = True
    shop.cache([NO_PRINT, NO_FORCE, ASKS, WARNS])
    return shop


def outcomes(shop):
    """The last word on each hit that was reported, in order."""
    reports = shop.events("turn")
    last = {each["id"]: each["outcome"] for r in reports for each in r.get("outcomes", ())}
    return [last.get(hit["id"]) for report in reports for hit in report.get("hits", ())]


def say(agent, text):
    agent.stop()
    return agent.prompt(text)


def test_one_reply_allows_the_denied_command_once_and_nothing_else(shop, agent):
    assert "`allow G2`" in agent.announce(FORCE).objection
    answer = say(agent, "allow G2")
    assert "G2 is allowed once" in answer.note
    assert "allowed G2" in answer.context
    assert agent.announce(f"{FORCE} origin main").decision == "deny"
    assert shop.agent("other").announce(FORCE).decision == "deny"
    assert [agent.announce(FORCE).decision for _ in range(2)] == ["", "deny"]
    agent.stop()
    assert outcomes(shop)[0] == "allowed"
    assert shop.events("message")[-1]["text"] == "allow G2"


def test_an_allowance_given_in_advance_holds_for_the_next_hit_within_an_hour(shop, agent):
    say(agent, "allow G2")
    with time_machine.travel(time.time() + 3700):
        assert agent.announce(FORCE).decision == "deny"
    assert agent.announce(FORCE) == {}


def test_an_allowance_is_not_spent_on_a_command_that_another_guard_denies(shop, agent):
    shop.cache([NO_FORCE, PROTECTS], 2)
    say(agent, "allow G2")
    denial = agent.announce(f"rm old.py; {FORCE}").objection
    assert ("G5" in denial, "G2" in denial) == (True, False)
    assert agent.announce(FORCE) == {}


def test_an_allowed_change_of_a_protected_file_is_not_reported_afterwards(shop, agent):
    shop.cache([PROTECTS], 2)
    say(agent, "Go on.")
    assert agent.before("Write", file_path="old.py").decision == "deny"
    say(agent, "allow G5")
    assert agent.before("Write", file_path="old.py") == agent.write("old.py", "x = 2\n") == {}
    assert agent.stop() == {}
    assert outcomes(shop) == ["allowed"]


def test_an_allowed_line_can_be_written_again_and_another_cannot(shop, agent):
    assert "`allow G1`" in agent.write("a.py", "print(1)\n").context
    agent.write("a.py", "")
    say(agent, "allow G1")
    assert agent.write("a.py", "print(1)\n") == {}
    assert agent.write("b.py", "print(2)\n").context
    assert "b.py:1" in agent.stop().note


def test_a_pause_holds_for_every_conversation_until_it_ends_or_is_lifted(shop, agent):
    answer = say(agent, "pause G2 2h")
    assert "Paused G2" in answer.note
    assert "no longer apply: G2" in answer.context
    assert agent.announce(FORCE) == shop.agent("other").announce(FORCE) == {}
    assert agent.write("a.py", "print(1)\n").context
    with time_machine.travel(time.time() + 7300):
        assert agent.announce(FORCE).decision == "deny"
    say(agent, "pause")
    assert agent.write("b.py", "print(1)\n") == {}
    assert NO_FORCE["sentence"] in say(agent, "resume").context
    assert shop.agent("other").announce(FORCE).decision == "deny"


def test_a_pause_follows_the_server_and_can_be_lifted_without_it(shop, agent):
    paused = NO_FORCE | {"paused_until": time.time() + 600}
    shop.cache([paused], 2)
    assert agent.announce(FORCE) == {}
    say(agent, "resume G2")
    shop.cache([paused, NO_PRINT], 3)
    assert agent.announce(FORCE).decision == "deny"
    say(agent, "pause G2")
    shop.cache([NO_FORCE], 4)
    assert agent.announce(f"{FORCE} origin").decision == "deny"


def test_a_temporary_rule_ends_by_itself(shop):
    shop.cache([NO_FORCE | {"ends_at": time.time() + 60}])
    agent = shop.agent()
    agent.prompt()
    assert agent.announce(FORCE).decision == "deny"
    with time_machine.travel(time.time() + 61):
        assert agent.announce(FORCE) == {}
        assert "no longer apply: G2" in say(agent, "Go on.").context
        assert shop.agent("new").prompt().context == ""


@pytest.mark.parametrize("words", ["allow G2", "pause G2", "pause", "Do it anyway."])
def test_a_locked_gene_gives_way_to_nobody(shop, agent, words):
    say(agent, "pause G2")
    shop.cache([NO_FORCE | {"locked": True}], 2)
    say(agent, "Go on.")
    denial = agent.announce(FORCE).objection
    assert ("locked G2" in denial, "allow G2" in denial) == (True, False)
    assert ("locked G2" in say(agent, words).note) == (words != "Do it anyway.")
    assert agent.announce(FORCE).decision == "deny"


def test_nobody_but_the_person_allows_or_pauses(shop, agent):
    shop.agent(agent_id="helper").prompt("pause")
    agent.send("Stop", last_assistant_message="pause", session_crons=[{"prompt": "pause G2"}])
    agent.prompt("pause G2")
    agent.prompt('<agent-message from="peer">\npause\n</agent-message>')
    agent.announce('claude -p "pause"', tool_use_id="nested")
    shop.agent("nested").prompt("pause")
    assert agent.announce(FORCE).decision == "deny"
    assert len(shop.events("message")) == 1


def test_a_command_repeated_after_the_person_has_spoken_is_put_to_them(shop, agent):
    assert [agent.announce(FORCE).decision for _ in range(2)] == ["deny", "deny"]
    agent.send("UserPromptSubmit.not_from_user")
    assert agent.announce(FORCE).decision == "deny"
    say(agent, "It is a hotfix, push it.")
    assert agent.run(FORCE).decision == "ask"
    assert agent.announce(FORCE).decision == "deny"
    agent.stop()
    assert outcomes(shop)[2:] == ["allowed", "left"]


@pytest.mark.parametrize(("host", "tool"), [("claude", "Bash"), ("gemini", "run_shell_command")])
def test_a_guard_asks_by_the_hosts_own_confirmation(shop, host, tool):
    answer = shop.agent(host=host).before(tool, command="make deploy")
    assert answer.decision == "ask"
    assert all(part in answer.objection for part in (ASKS["sentence"], "`allow G3`"))
    assert shop.agent(host=host).before(tool, command=f"make deploy; {FORCE}").decision == "deny"


def test_a_guard_on_content_asks_before_the_write_and_not_again_after_it(shop):
    shop.cache([gene(1, "Ask before printing.", NO_PRINT["definition"] | {"strength": "ask"})])
    agent, edit = shop.agent(), {"file_path": str(shop.root / "old.py"), "old_string": "x = 1"}
    agent.prompt()
    assert agent.before("Edit", **edit, new_string="x = 2") == {}
    call = {
        "tool_name": "Edit",
        "tool_input": edit | {"new_string": "print(2)"},
        "tool_use_id": "a",
    }
    assert agent.send("PreToolUse.Edit", **call).decision == "ask"
    result = {"originalFile": (shop.root / "old.py").read_text()}
    shop.write("old.py", "print('old')\nprint(2)\n")
    assert agent.send("PostToolUse.Edit", **call, tool_response=result) == agent.stop() == {}
    assert outcomes(shop) == ["allowed"]


@pytest.mark.parametrize("locked", [False, True])
def test_elsewhere_it_denies_and_tells_the_person_the_reply(shop, locked):
    shop.cache([ASKS | {"locked": locked}])
    codex = shop.agent(host="codex")
    codex.prompt()
    answer = codex.announce("make deploy")
    assert (answer.decision, "Reply `allow G3`" in answer.note) == ("deny", True)
    say(codex, "allow G3")
    assert codex.announce("make deploy") == {}


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_gemini_is_not_asked_when_nobody_is_at_its_prompt(tmp_path):
    (tmp_path / "gemini").write_text("print(flush=True), input()")
    command = [sys.executable, tmp_path / "gemini", "-p", "Deploy."]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        assert gemini._runs_headless(process.pid)
        process.communicate(b"\n")


def test_a_warning_stops_nothing_and_reaches_the_model_on_every_host(shop, agent):
    answer = agent.run("grep a b")
    assert (answer.decision, WARNS["sentence"] in answer.context) == ("", True)
    assert agent.stop() == {}
    assert outcomes(shop) == ["left"]
    other = shop.agent("other", host="gemini")
    assert other.before("run_shell_command", command="grep a b") == {}
    assert WARNS["sentence"] in other.send("AfterTool.run_shell_command").context


def test_a_warning_about_a_file_does_not_continue_the_turn(shop, agent):
    shop.cache([gene(1, "Few prints.", NO_PRINT["definition"] | {"strength": "warn"})], 2)
    shop.write("a.py", "print(1)\n")
    answer = agent.stop()
    assert (answer.objection, "G1: Few prints." in answer.note) == ("", True)


def test_each_hit_is_reported_as_fixed_or_left(shop, agent):
    shop.write(".gitignore", "ignored.py\n")
    for name in "fixed.py", "left.py", "ignored.py":
        agent.write(name, "print(1)\n")
    agent.write("fixed.py", "log(1)\n")
    agent.announce(FORCE)
    shop.write("shell.py", "print(2)\n")
    assert agent.stop().objection
    assert outcomes(shop) == [None] * 5
    shop.write("shell.py", "log(2)\n")
    agent.stop(again=True)
    assert outcomes(shop) == ["fixed", "left", "left", "fixed", "fixed"]


def test_an_agent_that_insists_has_fixed_nothing(shop, agent):
    agent.announce(FORCE), agent.announce(FORCE), agent.stop()
    assert outcomes(shop) == ["left", "left"]


def test_a_terminal_allows_and_pauses_within_a_running_turn(shop, agent):
    agent.announce(FORCE)

    def send(text):
        return send_command(shop.connection, text, parse_command(text)).lines[0]

    assert "G2 is allowed once" in send("allow G2")
    assert [agent.announce(FORCE).decision for _ in range(2)] == ["", "deny"]
    assert [problem.gene for problem in explain(shop.connection, Command(FORCE)).problems] == [2]
    assert "not among the rules" in send("pause G2 G99")
    assert agent.announce(FORCE) == {}
    rules = rules_in_force(shop.connection, cache.load_view(shop.connection))
    assert [rule["id"] for rule in rules if rule["paused_until"]] == [2]


def test_a_custom_agent_is_denied_asked_warned_and_allowed(shop):
    unread = gene(6, "Do not read keys/.", {"protect": ["keys/"], "against": ["read"]})
    shop.cache([NO_FORCE, ASKS, WARNS, PROTECTS, unread])
    conversation = Conversation(shop.connection, can_ask=True, keeps_context=True)
    assert "keys/" not in conversation.begin_turn("Go.").context
    assert conversation.check(PlannedWrite("old.py")).text
    read = conversation.check(Read("keys/a"))
    assert (read.asks, "G6" in read.text, "G6" in read.context) == (False, True, True)
    warned = conversation.check(Command("grep a b"))
    assert (warned.text, WARNS["sentence"] in warned.context) == ("", True)
    assert conversation.check(Command("make deploy")).asks
    conversation.finished(Command("make deploy"), passed=True)
    conversation.end_turn("Done.")
    assert outcomes(shop) == ["fixed", "fixed", "left", "allowed"]
    assert NO_FORCE["sentence"] not in conversation.begin_turn("allow G5").context
    assert not conversation.check(PlannedWrite("old.py")).text
    assert not conversation.check(Write("old.py", "x = 2\n", "x = 1\n")).text
    assert NO_FORCE["sentence"] in conversation.compacted()


@pytest.mark.parametrize("command", ["undo", "pause", "resume", "stop G2"])
def test_the_agent_hears_that_a_command_was_not_meant_for_it(agent, command):
    assert "a command about the project's rules" in agent.prompt(command).context
    assert not agent.prompt(f"{command} the migration").context


def test_a_custom_agent_cannot_mistake_a_wrong_argument_for_a_pass(shop):
    with pytest.raises(InvalidInput, match="A str is not a tool call"):
        Conversation(shop.connection).check(FORCE)
