"""What agents and people are told, and the skills that are written."""

from hypothesis import given
from hypothesis import strategies as st

from genes.client.hooks.delivery import Delivery
from genes.client.storage.notes import Notes
from genes.client.worktree.skill_files import write_skills
from tests.genes.client.checkout import NO_PRINT, gene

SKILL = {"name": "shop-main", "files": {"SKILL.md": "Count in cents.", "notes/a.md": "More."}}


def test_the_one_relevant_rule_of_300_arrives_and_omissions_are_visible(shop):
    filler = [
        gene(n, f"Widget number {n} keeps its 规则 colour in the gallery.") for n in range(299)
    ]
    shop.cache([*filler, gene(299, "Invoices are rounded half up.")])
    agent = shop.agent()
    answer = agent.prompt("Fix the invoice rounding.")
    assert answer.context.splitlines()[1] == "- Invoices are rounded half up."
    assert 9_000 < len(answer.context.encode()) <= 10_000
    assert agent.send("SessionStart.compact").context == answer.context
    agent.stop()
    report = shop.events("turn")[0]
    assert sorted(report["delivered"] + report["omitted"]) == list(range(300))
    assert f"{len(report['omitted'])} less relevant rules were left out" in answer.context
    assert "Not all rules fit" in answer.note


@given(st.lists(st.tuples(st.text(min_size=1), st.integers(0, 400))), st.integers(400, 3_000))
def test_a_delivery_never_exceeds_its_limit_and_accounts_for_every_rule(rules, limit):
    genes = [gene(n, sentence, text="é" * size) for n, (sentence, size) in enumerate(rules)]
    delivery = Delivery(genes, limit, "a prompt")
    assert len(delivery.text.encode()) <= limit
    assert sorted(delivery.delivered + delivery.omitted) == list(range(len(genes)))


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
