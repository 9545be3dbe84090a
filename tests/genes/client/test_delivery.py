"""What agents and people are told, and the skills that are written."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genes.client.hooks.delivery import Delivery
from genes.client.storage.notes import Notes
from genes.client.worktree.skill_files import write_skills
from tests.genes.client.checkout import NO_FORCE, NO_PRINT, gene
from tests.genes.client.test_hosts import cursor

SKILL = {"name": "shop-main", "files": {"SKILL.md": "Count in cents.", "notes/a.md": "More."}}
RULES = [
    gene(n, f"Report number {n} lists its totals in cents, never in floats.") for n in range(40)
]
BY_FOLDER = [
    gene(n, f"Rule {n} of package {n % 30}.", paths=[f"packages/p{n % 30}/**"])
    if n % 2
    else gene(
        n, f"Rule {n} of package {n % 30}.", {"paths": [f"packages/p{n % 30}/"], "words": "zz"}
    )
    for n in range(300)
]


@pytest.fixture
def shop(shop):
    shop.quick = True
    return shop


def rules_in(answer):
    return [int(number) for number in re.findall(r"^- G(\d+)", answer.context, re.MULTILINE)]


def test_thirty_prompts_get_each_of_forty_rules_once(shop):
    shop.cache(RULES)
    agent, answers = shop.agent(), []
    for number in range(30):
        answers.append(agent.prompt(f"Fix the totals of report {number}."))
        agent.stop()
        if number == 10:
            agent.send("SessionEnd")  # Hosts keep the text when a conversation is resumed.
    assert rules_in(answers[0]) == list(range(40))
    assert not any(answer.context for answer in answers[1:])
    assert [len(report["delivered"]) for report in shop.events("turn")] == [40] + [0] * 29


def test_a_later_prompt_brings_only_what_is_new_changed_or_over(shop):
    shop.cache(RULES[:3])
    agent = shop.agent()
    agent.prompt()
    shop.cache([RULES[0], RULES[1] | {"sentence": "Use decimals."}, RULES[3]], 2)
    answer = agent.prompt()
    assert (rules_in(answer), answer.context.endswith("no longer apply: G2")) == ([1, 3], True)
    assert agent.prompt() == {}


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_a_rule_arrives_with_the_first_touch_of_its_folder_and_no_other_does(shop, host):
    shop.cache(BY_FOLDER)
    shop.write("packages/p3/a.py", "")
    agent = shop.agent(host=host)
    tool, arguments = "Read", {"file_path": "packages/p1/a.py"}
    if host == "codex":
        tool, arguments = "apply_patch", {"command": "*** Add File: packages/p1/a.py"}
    touches = [
        agent.prompt("Look at @packages/p0/a.py."),
        agent.before(tool, **arguments),
        agent.announce("sed -n 1,9p 'packages/p2/a.py' | head"),
        agent.announce("cd packages && ls p3"),
    ]
    assert list(map(rules_in, touches)) == [list(range(n, 300, 30)) for n in range(4)]
    assert agent.before(tool, **arguments) == agent.prompt() == {}
    assert sorted(rules_in(agent.send("SessionStart.compact"))) == [
        n for n in range(300) if n % 30 < 4
    ]
    helper = shop.agent(host=host, agent_id="helper")
    assert rules_in(helper.send("SubagentStart")) == []
    assert rules_in(helper.before(tool, **arguments)) == rules_in(touches[1])


def test_gemini_gets_a_folders_rules_with_the_result_also_after_a_subagent_did(shop):
    shop.cache(BY_FOLDER)
    gemini = shop.agent(host="gemini")
    gemini.send("BeforeAgent")
    read = {"tool_name": "read_file", "tool_input": {"file_path": "packages/p1/a.py"}}
    assert gemini.send("BeforeTool.replace", **read) == {}
    for boundary in "BeforeTool.invoke_agent", "BeforeTool.complete_task", "BeforeAgent":
        told = [len(rules_in(gemini.send("AfterTool.activate_skill", **read))) for _ in range(2)]
        assert told == [10, 0]
        gemini.send(boundary)


def test_parallel_reads_of_one_folder_bring_its_rules_once(shop):
    shop.cache(BY_FOLDER)
    agent, shop.quick = shop.agent(), False
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda n: agent.before("Read", file_path=f"packages/p1/{n}"), range(4))
    assert sorted(len(rules_in(answer)) for answer in answers) == [0, 0, 0, 10]


@pytest.mark.parametrize("calls_a_tool", [True, False])
@pytest.mark.parametrize(
    ("parent", "resets", "is_rewound"),
    [("reply 2", False, False), ("reply 1", False, True), ("reply 2", True, True)],
)
def test_the_rules_come_again_after_a_rewind(shop, calls_a_tool, parent, resets, is_rewound):
    transcript = shop.home / "transcript.jsonl"
    agent = shop.agent(transcript_path=str(transcript))

    def log(*entries):
        with transcript.open("a") as file:
            file.writelines(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)

    for number in 1, 2:
        assert bool(rules_in(agent.prompt())) == (number == 1)
        log({"parentUuid": f"reply {number - 1}", "type": "user"}, {"uuid": f"reply {number}"})
    assert agent.prompt() == agent.announce("ls") == {}
    log({"parentUuid": parent, "type": "user"}, *[{"leafUuid": "00000000-0000"}] * resets)
    answers = [agent.announce("ls") if calls_a_tool else agent.prompt(), agent.announce("ls")]
    assert list(map(rules_in, answers)) == [[1, 2] if is_rewound else [], []]


def test_cursor_gets_the_rules_when_a_conversation_starts_without_a_prompt(shop):
    assert rules_in(cursor(shop, "sessionStart")) == [1, 2]
    assert rules_in(cursor(shop, "beforeSubmitPrompt", prompt="Go.")) == []
    assert rules_in(cursor(shop, "postToolUse", tool_name="Read")) == []


def test_a_conversation_with_no_prompt_or_stop_is_reported_when_it_closes(shop):
    cursor(shop, "sessionStart")
    cursor(shop, "beforeShellExecution", command="git push -f")
    cursor(shop, "beforeShellExecution", command="curl -u me:FAKE-pw-123 localhost")
    cursor(shop, "sessionEnd")
    (report,) = shop.events("turn")
    assert (report["delivered"], len(report["hits"])) == ([1, 2], 1)
    assert b"FAKE-pw-123" not in shop.stored()


def test_a_rule_is_left_out_only_for_a_host_that_reads_it_in_this_checkout(shop):
    shop.cache([RULES[1] | {"stated_in": ["CLAUDE.md"]}, RULES[2] | {"stated_in": ["AGENTS.md"]}])

    def told(host):
        return rules_in(shop.agent(os.urandom(4).hex(), host).prompt())

    assert told("claude") == [1, 2]
    shop.write("CLAUDE.md", "Cents."), shop.write("AGENTS.md", "Cents.")
    assert (told("claude"), told("codex")) == ([2], [1])
    shop.write("CLAUDE.md", "Cents.\n@AGENTS.md\n")
    assert told("claude") == []


def test_the_one_relevant_rule_of_300_arrives_and_omissions_are_visible(shop):
    filler = [
        gene(n, f"Widget number {n} keeps its 规则 colour in the gallery.") for n in range(299)
    ]
    shop.cache([*filler, gene(299, "Invoices are rounded half up.")])
    agent = shop.agent()
    answer = agent.prompt("Fix the invoice rounding.")
    assert answer.context.splitlines()[1] == "- G299: Invoices are rounded half up."
    assert 9_000 < len(answer.context.encode()) <= 10_000
    assert agent.send("SessionStart.compact").context == answer.context
    agent.stop()
    report = shop.events("turn")[0]
    assert sorted(report["delivered"] + report["omitted"]) == list(range(300))
    assert f"{len(report['omitted'])} less relevant rules were left out" in answer.context
    assert "Not all rules fit" in answer.note
    assert agent.prompt("Commit it.") == {}
    later = agent.prompt(f"Paint widget {report['omitted'][0]}.")
    assert rules_in(later)
    assert set(rules_in(later)) <= set(report["omitted"])
    assert len(later.context) < 1_000


@given(st.lists(st.tuples(st.text(min_size=1), st.integers(0, 400))), st.integers(400, 3_000))
def test_a_delivery_never_exceeds_its_limit_and_accounts_for_every_rule(rules, limit):
    genes = [gene(n, sentence, text="é" * size) for n, (sentence, size) in enumerate(rules)]
    delivery = Delivery(genes, limit, "a prompt")
    assert len(delivery.text().encode()) <= limit
    assert sorted([*delivery.lines, *delivery.omitted]) == list(range(len(genes)))


def test_a_rule_that_agents_md_holds_is_enforced_but_not_restated(shop):
    shop.cache([NO_PRINT | {"told": False}])
    agent = shop.agent()
    assert not agent.prompt().context
    assert agent.write("a.py", "print(1)\n").context


def test_the_teacher_is_reminded_once(shop):
    shop.cache([NO_PRINT | {"reminder": "As you said before: “no print”"}])
    first, second = shop.agent("one").prompt(), shop.agent("two").prompt()
    assert "As you said before: “no print”" in first.note
    assert "As you said" not in first.context + second.note


def test_the_reminder_waits_for_a_later_conversation_or_a_catch(shop):
    shop.quick, agent = True, shop.agent()
    shop.cache([NO_PRINT | {"reminder": "As you said before: “no print”"}])
    notes = agent.prompt("Please, no print here.").note
    rules = [g | {"reminder": f"As you said before: “{g['id']}”"} for g in (NO_PRINT, NO_FORCE)]
    shop.cache(rules, 2)
    assert "As you said" not in notes + agent.prompt().note
    assert "“2”" in agent.announce("git push --force").note
    assert shop.agent("two").prompt().note == "[GeneTree] As you said before: “1”"


def test_instruction_files_are_sent_when_they_change(shop):
    agent = shop.agent()
    for text in "Use tabs.", "Use tabs.", "Use spaces.":
        shop.write("AGENTS.md", text)
        agent.prompt()
    sent = [event["files"] for event in shop.events("instructions")]
    assert sent == [{"AGENTS.md": "Use tabs."}, {"AGENTS.md": "Use spaces."}]


def test_skills_are_written_where_each_host_looks_and_stay_out_of_git_status(shop):
    shop.cache([], skills=[SKILL])
    shop.agent().prompt()
    for base in ".claude", ".agents":
        assert (shop.root / base / "skills/shop-main/SKILL.md").read_text() == "Count in cents."
    assert shop.git("status", "--porcelain") == ""


def test_a_skill_follows_its_generation_and_goes_with_it(shop):
    folder = shop.root / ".agents/skills/shop-main"
    write_skills(str(shop.root), ["codex"], [SKILL], Notes())
    write_skills(str(shop.root), ["codex"], [SKILL | {"files": {"SKILL.md": "New."}}], Notes())
    assert (folder / "SKILL.md").read_text() == "New."
    assert not (folder / "notes/a.md").exists()
    write_skills(str(shop.root), ["codex"], [], Notes())
    assert not (shop.root / ".agents").exists()


def test_a_skill_is_never_written_over_a_file_that_is_not_ours(shop):
    shop.write(".claude/skills/shop-main/SKILL.md", "Mine.")
    shop.cache([], skills=[SKILL])
    assert ".claude/skills/shop-main was not written" in shop.agent().prompt().note
    shop.cache([], generation=2)
    shop.agent().prompt()
    assert (shop.root / ".claude/skills/shop-main/SKILL.md").read_text() == "Mine."


def test_a_skill_is_never_written_outside_its_folder(shop, tmp_path):
    skills = [SKILL | {"name": "../../up"}, SKILL | {"files": {"../../../old.py": "gone"}}]
    shop.cache([], skills=skills)
    assert shop.agent().prompt().note.count("was not written") == 4
    assert shop.git("status", "--porcelain", "--ignored", "old.py", "up") == ""
