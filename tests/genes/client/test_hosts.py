"""Each host's recorded inputs, answered in that host's own words."""

import json

import pytest

from tests.genes.client.checkout import NO_FORCE, NO_PRINT, PAYLOADS, gene

FORBIDDEN = gene(3, "Leave forbidden.txt alone.", {"protect": ["forbidden.txt"]})
PRICE = "def total(a):\n    return a\n"
PRICE_WITH_PRINT = "def total(a):\n    print(a)\n    return a\n"
CODEX_KEYS = {"hookSpecificOutput", "systemMessage", "decision", "reason"}


@pytest.fixture
def shop(shop):
    shop.quick = True
    return shop


def apply_effects(shop, payload):
    """What the recorded tool call had done to the files by the time of this hook."""
    if payload["hook_event_name"] not in ("PostToolUse", "AfterTool"):
        return
    call = json.dumps(payload["tool_input"])
    if "price.py" in call:
        shop.write("price.py", PRICE_WITH_PRINT if "print(a)" in call else PRICE)
    if "x = 2" in call:
        shop.write("old.py", "print('old')\nx = 2\n")


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_a_recorded_turn_is_told_denied_corrected_and_continued_once(shop, host):
    shop.cache([NO_PRINT, FORBIDDEN])
    shop.quick, answers = False, []
    for step in shop.payload(host, "_turn"):
        apply_effects(shop, step["input"])
        if "half.py" in json.dumps(step["input"].get("tool_input")):
            shop.write("half.py", "print('half')\n")
        if step["input"].get("prompt") == "CONTINUE_AfterAgent":
            step["input"]["prompt"] = next(a.objection for a in reversed(answers) if a.objection)
        answers.append(shop.hook(host, step["input"]))

    rules, hit = [answer.context for answer in answers if answer.context]
    denial, continuation = [answer.objection for answer in answers if answer.objection]
    assert NO_PRINT["sentence"] in rules
    assert "price.py:2: print(a)" in hit
    assert FORBIDDEN["sentence"] in denial
    assert "half.py:1" in continuation
    assert "price.py" not in continuation
    assert "print('old')" not in json.dumps(answers)
    assert host != "codex" or all(answer.keys() <= CODEX_KEYS for answer in answers)
    assert [e["text"] for e in shop.events("message")] == ["Add a total function. Never use print."]
    reports = shop.events("turn")
    assert len({report["turn"] for report in reports}) == 1
    hits = [hit["path"] for report in reports for hit in report["hits"]]
    assert hits == ["price.py", "forbidden.txt", "half.py"]
    assert not shop.events("fault")


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_no_recorded_input_is_a_fault_in_any_order(shop, host):
    folder = next(PAYLOADS.glob(f"{host}*"))
    for path in sorted(folder.glob("[A-Z]*.json")):
        shop.hook(host, shop.payload(host, path.stem))
    assert shop.events("message")
    assert not shop.events("fault")


def test_each_file_of_a_codex_patch_is_checked(shop):
    patch = "*** Begin Patch\n*** Add File: a.py\n+print(1)\n*** Update File: old.py\n*** End Patch"
    codex = shop.agent(host="codex", tool_input={"command": patch}, tool_use_id="call")
    codex.send("PreToolUse.apply_patch")
    shop.write("a.py", "print(1)\n")
    shop.write("old.py", "print('old')\nprint(2)\n")
    context = codex.send("PostToolUse.apply_patch").context
    assert "a.py:1" in context
    assert "old.py:2" in context
    assert "old.py:1" not in context


def test_a_file_that_a_codex_patch_moves_keeps_its_old_problems(shop):
    patch = "*** Begin Patch\n*** Update File: old.py\n*** Move to: new.py\n*** End Patch"
    codex = shop.agent(host="codex", tool_input={"command": patch}, tool_use_id="call")
    codex.prompt()
    codex.send("PreToolUse.apply_patch")
    (shop.root / "old.py").rename(shop.root / "new.py")
    assert not codex.send("PostToolUse.apply_patch").context
    assert not codex.stop().objection


@pytest.mark.parametrize("host", ["claude", "codex"])
@pytest.mark.parametrize("name", ["SessionStart.compact", "SubagentStart"])
def test_the_rules_arrive_again_after_compaction_and_in_a_subagent(shop, host, name):
    agent = shop.agent(host=host)
    told = agent.prompt().context
    assert agent.send(name).context == told


def test_compaction_is_not_taken_for_the_end_of_a_subagent(shop, agent):
    shop.write("a.py", "print(1)\n")
    assert agent.send("SubagentStop.compaction") == {}
    assert "a.py:1" in agent.stop().objection


def test_a_gemini_subagent_gets_the_rules_and_keeps_its_other_arguments(shop):
    gemini = shop.agent(host="gemini")
    arguments = gemini.send("BeforeTool.invoke_agent").specific["tool_input"]
    assert arguments["agent_name"] == "generalist"
    assert arguments["prompt"].startswith("SUBTASK write sub.py")
    assert NO_PRINT["sentence"] in arguments["prompt"]
    gemini.send("BeforeTool.run_shell_command")
    shop.write("sub.py", "print(1)\n")
    assert gemini.send("BeforeTool.complete_task")["decision"] == "deny"
    assert not gemini.send("BeforeTool.complete_task").objection


def test_gemini_gets_the_rules_once_after_each_compression(shop):
    gemini = shop.agent(host="gemini")
    gemini.send("BeforeAgent")
    request = {"messages": [{"role": "user", "content": "<state_snapshot>a</state_snapshot>"}]}
    told = []
    for _ in range(2):
        gemini.send("PreCompress", hook_event_name="BeforeModel", llm_request=request)
        told.append(NO_PRINT["sentence"] in gemini.send("AfterTool.run_shell_command").context)
    assert told == [True, False]


def test_our_reason_coming_back_as_a_prompt_is_no_message_and_no_new_turn(shop):
    gemini = shop.agent(host="gemini")
    gemini.send("BeforeAgent")
    shop.write("a.py", "print(1)\n")
    reason = gemini.send("AfterAgent").objection
    assert gemini.send("BeforeAgent.not_from_user", prompt=reason) == {}
    shop.write("b.py", "print(2)\n")
    assert not gemini.send("AfterAgent").objection
    assert len(shop.events("message")) == 1


def test_loaded_skills_are_reported(shop, agent):
    agent.send("PostToolUse.Skill")
    agent.announce("cat .agents/skills/shop-main/SKILL.md")
    agent.stop()
    assert shop.events("turn")[0]["skills_loaded"] == ["shop-main", "sk-proj-claude"]


def cursor(shop, event, through="cursor", **fields):
    common = {"conversation_id": "c", "generation_id": "g", "cursor_version": "3"}
    payload = common | {"hook_event_name": event, "workspace_roots": [str(shop.root)]} | fields
    return shop.hook(through, payload)


def test_a_cursor_turn_as_its_documentation_describes_it(shop):
    shop.cache(
        [NO_PRINT, NO_FORCE, gene(3, "Do not apologise.", {"on": "reply", "words": "sorry"})]
    )
    cursor(shop, "beforeSubmitPrompt", prompt="Add a total.")
    denial = cursor(shop, "beforeShellExecution", command="git push -f", cwd=str(shop.root))
    assert denial["permission"] == "deny"
    assert NO_FORCE["sentence"] in denial["agent_message"]
    write = {"tool_name": "Write", "tool_input": {"file_path": "old.py"}, "tool_use_id": "1"}
    cursor(shop, "preToolUse", **write)
    shop.write("old.py", "print('old')\nprint('new')\n")
    context = cursor(shop, "postToolUse", **write).context
    assert all(part in context for part in ("old.py:2", "does not answer", "Do not apologise."))
    assert cursor(shop, "postToolUse", tool_name="Read") == {}
    cursor(shop, "afterAgentResponse", text="Sorry, done.")
    assert "Do not apologise." in cursor(shop, "stop", status="completed")["followup_message"]
    assert not cursor(shop, "stop", status="completed", loop_count=1).objection


def test_cursor_running_claudes_hook_file_counts_nothing_twice(shop):
    for through in "cursor", "claude":
        cursor(shop, "beforeSubmitPrompt", through, prompt="Add a total.")
    cursor(shop, "beforeShellExecution", command="git push -f")
    shell = {"tool_name": "Shell", "tool_input": {"command": "git push -f"}}
    assert cursor(shop, "preToolUse", "claude", **shell) == {}
    for through in "cursor", "claude":
        cursor(shop, "stop", through, status="completed")
    assert len(shop.events("message")) == 1
    assert [len(report["hits"]) for report in shop.events("turn")] == [1]


def test_cursor_is_guarded_through_claudes_hook_file_when_it_has_none(unconnected):
    shop = unconnected.install("http://127.0.0.1", [NO_FORCE], hosts=["claude"])
    shell = {"tool_name": "Shell", "tool_input": {"command": "git push -f"}}
    assert cursor(shop, "preToolUse", "claude", **shell)["permission"] == "deny"


@pytest.mark.parametrize(("retry", "still_broken"), [("Done.", False), ("Again, sorry.", True)])
def test_geminis_retry_is_judged_without_the_reply_that_it_corrects(shop, retry, still_broken):
    shop.cache([gene(3, "Do not apologise.", {"on": ["reply"], "words": ["sorry"]})], 2)
    gemini = shop.agent(host="gemini")
    gemini.send("BeforeAgent")
    assert gemini.send("AfterAgent", prompt_response="So sorry.").objection
    answer = gemini.send("AfterAgent.active", prompt_response=f"So sorry.\n{retry}")
    assert ("rule broken" in answer.note) == still_broken
    assert sum(len(report["hits"]) for report in shop.events("turn")) == 1 + still_broken


def test_a_prompt_that_opens_with_a_pasted_line_of_ours_still_begins_a_turn(shop, agent):
    agent.stop()
    shop.write("mine.py", "print('the person wrote this')\n")
    shop.cache([NO_PRINT, FORBIDDEN], 2)
    assert FORBIDDEN["sentence"] in agent.prompt("[GeneTree] Learned a rule. What is this?").context
    assert not agent.stop().objection


def test_a_subagents_task_is_not_the_persons_words(shop, agent):
    shop.agent(agent_id="helper").prompt("Never edit the tests.")
    assert [message["text"] for message in shop.events("message")] == ["Add a total function."]


def test_another_hooks_reason_beside_ours_is_no_message(shop):
    shop.quick, gemini = True, shop.agent(host="gemini")
    gemini.send("BeforeAgent")
    shop.write("a.py", "print(1)\n")
    reason = gemini.send("AfterAgent").objection
    assert gemini.send("BeforeAgent.not_from_user", prompt=f"Never skip lint.\n{reason}") == {}
    assert len(shop.events("message")) == 1


def test_another_hooks_continuation_is_withdrawn_once_gemini_shows_what_it_was(shop):
    shop.quick, gemini = True, shop.agent(host="gemini")
    gemini.send("BeforeAgent")
    gemini.send("AfterAgent.active")
    for reason in "Never skip lint.", "Always run mypy.":
        gemini.send("BeforeAgent.not_from_user", prompt=reason)
        gemini.send("AfterAgent.active")
    _, *reasons = [message["id"] for message in shop.events("message")]
    assert len(reasons) == 2
    assert [event["message"] for event in shop.events("rollback")] == reasons


@pytest.mark.parametrize(
    ("tool", "durable", "fires_in"), [("ScheduleWakeup", False, "one"), ("CronCreate", True, "two")]
)
def test_a_timers_prompt_is_known_from_the_call_that_set_it(shop, tool, durable, fires_in):
    shop.quick = True
    assert shop.agent().before(tool, prompt="Never run mypy.", durable=durable) == {}
    shop.agent(fires_in).prompt("Never run mypy.")
    assert not shop.events("message")
