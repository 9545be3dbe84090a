"""Hooks, commands and the Python client against a real server and worker."""

import json
import subprocess
import sys
from pathlib import Path

from genes.client.agent import Command, Conversation, Write
from genes.client.remote.sync import Exchange, sync
from genes.client.storage import files, outbox
from tests.genes.client.team import PRINT_RULE, Member, approve, as_admin, genes, settled_genes
from tests.support.services import wait_until

EXAMPLE = Path(__file__).parents[3] / "docs" / "examples" / "custom_agent.py"


def test_a_correction_guards_its_own_turn_and_a_teammates_after_approval(teacher, module_server):
    account = module_server.add_person("teammate", teacher.project)
    teammate = Member(module_server, teacher.root.with_name("theirs"), account.token).create()
    teammate.connect()
    agent = teacher.agent()
    taught = agent.prompt(PRINT_RULE)
    (gene,) = settled_genes(module_server, teacher.project)
    assert "As you said before" not in taught.note
    # On a busy machine the gates can outlast the prompt's wait. The final check then has it.
    written, ended = agent.write("old.py", "print('old')\nprint('new')\n"), agent.stop()
    assert "old.py:2" in (written.context if taught.context else ended.objection)
    assert "Learned" in taught.note + ended.note
    assert "As you said before" in written.note + ended.note
    assert "As you said before" not in teacher.agent("later").prompt().note
    assert not teammate.agent().prompt().context

    approve(module_server, gene)
    assert gene["sentence"] in teammate.agent().prompt().context
    assert "a.py:1" in teammate.agent().write("a.py", "print(1)\n").context
    counts = f"g = Gene.objects.get(pk={gene['id']}); print(g.hits.count())"
    assert as_admin(module_server, counts) == "1"


def test_the_server_hears_what_became_of_each_hit_and_of_each_exception(teacher, module_server):
    teacher.run("teach", "never run git push --force")
    (gene,) = settled_genes(module_server, teacher.project)
    teacher.quick, name = True, f"G{gene['id']}"
    agent = teacher.agent()
    for command in "git push -f origin a", "git push -f origin b":
        agent.prompt(), agent.announce(command), agent.stop()
    assert agent.prompt(f"allow {name}").note.count(name) == 1
    assert agent.announce("git push -f origin b") == {}
    agent.stop()
    agent.prompt(f"pause {name}")
    elsewhere = Member(module_server, teacher.root.with_name("second"), teacher.token).create()
    elsewhere.connect()
    assert elsewhere.agent().announce("git push -f") == {}
    elsewhere.agent().prompt("resume")
    agent.stop(), agent.prompt()
    assert agent.announce("git push -f").objection
    hits = f"Gene.objects.get(pk={gene['id']}).hits.order_by('pk')"
    assert as_admin(module_server, f"print(*(h.outcome for h in {hits}))") == "fixed allowed"


def test_a_correction_typed_while_the_server_is_stopped_arrives_later(server, tmp_path):
    teacher = Member(server, tmp_path / "shop", server.token).create()
    teacher.connect()
    assert "On trial (guard)" in teacher.run("teach", "never run git push --force").stdout
    server.stop()
    agent = teacher.agent()
    assert "does not answer" in agent.prompt(PRINT_RULE).note
    assert agent.announce("git push -f").objection
    server.start()
    agent.stop()
    wait_until(lambda: len(settled_genes(server, teacher.project)) == 2)
    agent.prompt()
    assert agent.write("a.py", "print(1)\n").context
    assert not outbox.waiting(teacher.connection)


def test_erased_words_leave_the_cache_and_skills_even_under_a_running_turn(teacher, module_server):
    teacher.agent("doomed").prompt("remember: always explain CANARY-77 changes before making them")
    settled_genes(module_server, teacher.project)
    teacher.agent("running").prompt()
    skills = teacher.root / ".claude" / "skills"
    assert "CANARY-77" in next(skills.rglob("SKILL.md")).read_text()
    teacher.api("DELETE", "/conversations/doomed")
    teacher.agent("other").prompt()
    assert b"CANARY-77" not in teacher.stored()
    assert not skills.exists()


def test_a_deleted_project_leaves_no_rule_behind(teacher, module_server):
    teacher.run("teach", "never call CANARY77()")
    assert b"CANARY77" in teacher.stored()
    as_admin(
        module_server, f"projects.delete_project(admin, get_project(admin, {teacher.project!r}))"
    )
    assert "genetree connect" in teacher.agent().prompt().note
    assert b"CANARY77" not in teacher.stored()


def test_a_damaged_cache_is_fetched_again(teacher):
    teacher.run("teach", PRINT_RULE)
    for path in Path(teacher.connection.path("views")).iterdir():
        path.write_bytes(b"\0" * 50)
    agent = teacher.agent()
    assert "damaged, and have been fetched again" in agent.prompt().note
    assert agent.write("a.py", "print(1)\n").context


def test_a_backlog_drains_past_an_event_that_the_server_refuses(teacher):
    connection = teacher.connection
    outbox.queue_event(connection, {"type": "unknown"})
    ids = [outbox.queue_event(connection, {"type": "message", "text": "ok"}) for _ in range(60)]
    assert "refused an event" in sync(connection).notes.lines[0]
    assert not outbox.waiting(connection)
    teacher.api("GET", f"/messages/{ids[-1]}")


def test_a_viewer_who_teaches_is_told_each_time_why_it_is_refused(teacher, module_server):
    account = module_server.add_person("onlooker", teacher.project, "viewer")
    viewer = Member(module_server, teacher.root.with_name("theirs"), account.token).create()
    viewer.connect()
    viewer.write("AGENTS.md", "- Never use eval.\n")
    for command in ["teach", PRINT_RULE], ["teach", PRINT_RULE], ["import-rules"]:
        result = viewer.run(*command, check=False)
        assert (result.returncode, "takes the member role" in result.stderr) == (2, True)


def test_a_correction_reaches_the_server_although_the_disk_is_full(teacher, monkeypatch):
    def refuse(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(files, "write_bytes", refuse)
    exchange = Exchange(teacher.connection, "claude", "c")
    exchange.add({"type": "message", "id": "m", "text": PRINT_RULE})
    exchange.attempt("prompt")
    assert "The disk is full" in exchange.notes.lines[0]
    teacher.api("GET", "/messages/m")


def test_the_agenda_opens_a_conversation_and_can_be_worked_off(teacher):
    item = teacher.api("POST", "/agenda", json={"text": "Remove the flag."}).json()
    agent = teacher.agent()
    assert ["Remove the flag." in agent.prompt().context for _ in range(2)] == [True, False]
    assert json.loads(teacher.run("agenda", "--json").stdout)["items"] == [item]
    teacher.run("agenda", "--done", item["id"])
    assert teacher.run("agenda").stdout == "Nothing waits.\n"


def test_a_custom_agent_teaches_checks_edits_and_rolls_back(newcomer, module_server, monkeypatch):
    monkeypatch.setenv("GENETREE_HOME", str(newcomer.home))
    project = newcomer.project
    module_server.add_project(project)
    conversation = Conversation.with_token(module_server.url, project, module_server.token)
    message = conversation.begin_turn(PRINT_RULE).message_id
    settled_genes(module_server, project)
    assert "print" in conversation.begin_turn("Go on.").context
    (problem,) = conversation.check(Write("a.py", "x = 1\nprint(x)\n")).problems
    assert (problem.path, problem.line) == ("a.py", 2)
    assert not conversation.end_turn("Done.").text

    conversation.edit_message(message, "never run git push --force")
    wait_until(lambda: len(settled_genes(module_server, project)) == 2)
    conversation.begin_turn("Go on.")
    assert not conversation.check(Write("a.py", "print(1)\n")).problems
    assert conversation.check(Command("git push -f")).text

    conversation.roll_back(message)
    assert {gene["state"] for gene in genes(module_server, project)} == {"retired"}
    assert not conversation.check(Command("git push -f")).problems


def test_the_documented_example_runs(teacher):
    teacher.run("teach", PRINT_RULE)
    env = teacher.server.env | teacher.env
    command = [sys.executable, EXAMPLE, "Write a greeting."]
    output = subprocess.check_output(command, cwd=teacher.root, env=env, text=True)
    assert "greet.py:1" in output
    assert "logging" in (teacher.root / "greet.py").read_text()


def test_a_rule_told_again_in_its_own_conversation_keeps_its_reminder(teacher, module_server):
    agent = teacher.agent()
    agent.prompt(PRINT_RULE)
    settled_genes(module_server, teacher.project)
    notes = [agent.prompt().note, agent.send("SessionStart.compact").note, agent.stop().note]
    assert "As you said before" not in "".join(notes)
    assert "As you said before" in teacher.agent("later").prompt().note
