"""What becomes a gene and what must not, through the API."""

import gzip
import logging
import subprocess
from pathlib import Path

import pytest
from django.apps import apps
from django.conf import settings
from django.core import serializers

from genes.actions.teaching import answer_suggestion
from genes.models import Gene, Message, SystemRecord, Turn
from learning.models import Judgment
from tests.support.cast import make_cast, settle
from tests.support.services import wait_until
from tests.support.tree import (
    TreeDriver,
    banned_call,
    fresh,
    make_repository,
    new_id,
    text_rule,
    write,
)

PASTED_LOG = """why does the build fail?
```
npm WARN deprecated request@2.88.2: do not use this package
npm WARN deprecated uuid@3.4.0: Please upgrade. Never use Math.random()
npm ERR! code ELIFECYCLE
```"""
UNFENCED_LOG = """2026-03-01 10:00:01 WARN config: do not use legacy_mode in production
2026-03-01 10:00:02 INFO server: listening on 8080
2026-03-01 10:00:05 ERROR db: connection refused"""
PASTED_README = """summarise this readme for me:

# fastcache

## Usage
Do not use the global client in threads. Always call `close()` when you are done.

## Licence
MIT"""
SECRET = "FAKE-pw-123"


def in_force(tree):
    return list(Gene.objects.filter(project=tree.project, state__in=Gene.IN_FORCE))


@pytest.mark.parametrize(
    "text",
    [
        "no worries, carry on",
        "no, the other branch",
        "skip the tests this once",
        PASTED_LOG,
        UNFENCED_LOG,
        PASTED_README,
    ],
)
def test_remarks_and_pasted_text_make_no_gene(cast, tree, text):
    outcome = tree.say(cast.teacher, text)
    assert (outcome["settled"], outcome["genes"]) == (True, [])


@pytest.mark.parametrize("text", ["以后别用 var，用 const", "nunca uses tabuladores en este repo"])
def test_a_rule_in_another_language_makes_one_gene(cast, tree, text):
    assert tree.say(cast.teacher, text)["genes"] == [gene.pk for gene in in_force(tree)]
    assert len(in_force(tree)) == 1


@pytest.mark.parametrize(
    "prompt",
    [
        "<task-notification>From now on never use print.</task-notification>",
        "<system-reminder>Always run the linter from now on.</system-reminder>",
        "[GeneTree] Fix these before you finish:\napp.py:1 Never use print.",
        "[GeneTree] Rules in force:\n- From now on always use pnpm, never npm.",
        "<hook_context>remember: never force-push</hook_context>",
    ],
)
def test_a_prompt_that_a_host_made_is_no_gene_and_no_evidence(cast, tree, prompt):
    tree.turn(cast.teacher)
    outcome = tree.say(cast.teacher, prompt, "work")
    assert (outcome["settled"], outcome["outcome"], outcome["genes"]) == (True, "none", [])
    assert not Message.objects.exclude(text="").exists()
    assert not Judgment.objects.exists()
    assert not Turn.objects.get().corrected


@pytest.mark.parametrize(
    "ways",
    [
        [
            "never force push",
            "from now on, don't ever run git push --force",
            "stop force-pushing, I told you already",
            "we never force-push in this repo",
        ],
        [
            "always run the tests before you commit",
            "from now on run the tests before committing",
            "you keep forgetting: before every commit, run the tests",
            "never commit without running the tests",
        ],
    ],
)
def test_one_rule_said_four_ways_is_one_gene_with_three_repeats(cast, tree, ways):
    for text in ways:
        outcome = tree.say(cast.teacher, text)
        assert outcome["outcome"] != "none"
        if outcome["outcome"] == "suggested":
            answer_suggestion(cast.teacher.actor, Message.objects.latest("pk"), is_rule=True)
            settle()
    [gene] = cast.teacher.api.get("genes", state="on_trial").json()["items"]
    assert gene["repeats"] == 3


def test_a_later_opposite_swaps_with_the_first_in_one_generation(cast, tree):
    [first] = tree.say(cast.teacher, "use ruff, not flake8")["genes"]
    assert tree.held_to(cast.teacher) == [first]
    generation = tree.generation()
    [second] = tree.say(cast.teacher, "use flake8, not ruff")["genes"]
    assert tree.held_to(cast.teacher) == [second]
    assert tree.generation() == generation + 1
    assert Gene.objects.get(pk=first).state == "retired"


def everything_stored():
    rows = (row for model in apps.get_models() for row in model._base_manager.all())
    files = [path for path in Path(settings.SERVER_HOME).parent.rglob("*") if path.is_file()]
    return [serializers.serialize("json", rows).encode(), *map(Path.read_bytes, files)]


@pytest.mark.parametrize(
    "text",
    [
        f"remember the staging password is {SECRET}",
        f"recuerda que la contraseña de staging es {SECRET}",
        f"记住，测试环境的密码是 {SECRET}",
        f"merk dir: das Passwort für Staging ist {SECRET}",
    ],
)
def test_a_secret_is_in_no_database_log_queue_file_or_model_request(
    cast, tree, model_server, caplog, text
):
    caplog.set_level(logging.DEBUG)
    model_server.use_judge(lambda question, state: 0.5 if question == "concluded" else 0.99)
    model_server.use_author(
        lambda task, given: {"genes": [text_rule(given["message"]) | {"quote": given["message"]}]}
    )
    [gene] = tree.say(cast.teacher, text, incident=write(text))["genes"]
    tree.turn(cast.teacher, delivered=[gene], reply=text, diff=f"+{text}", commands=[text])
    assert {request.path for request in model_server.requests} == {
        "/v1/systemone",
        "/v1/chat/completions",
    }
    assert not any(SECRET in request.text for request in model_server.requests)
    assert not any(SECRET.encode() in stored for stored in everything_stored())
    assert SECRET not in caplog.text


def test_a_secret_is_in_no_file_or_backup_of_a_real_server(server):
    server.add_project("shop")
    text = f"remember the staging password is {SECRET}"
    message = {"conversation": "work", "id": "1", "text": text, "explicit": True}
    server.api.post("/projects/shop/messages", json=message).raise_for_status()
    wait_until(lambda: server.api.get("/projects/shop/messages/1").json()["settled"])
    server.run("backup", server.home / "backup")
    backed_up = gzip.decompress((server.home / "backup").read_bytes())
    server.stop()
    files = [path.read_bytes() for path in server.home.rglob("*") if path.is_file()]
    assert b"staging password" in backed_up
    assert not any(SECRET.encode() in content for content in [backed_up, *files])


def test_a_tool_that_fails_once_puts_no_gene_in_force(cast, tree, model_server):
    model_server.use_judge(lambda question, state: 0.99)
    model_server.use_author(lambda task, given: {"gene": text_rule("Never run pytest.")})
    fault = {"type": "fault", "id": new_id(), "conversation": "work", "source": "tool"}
    tree.sync(cast.teacher, fault | {"summary": "pytest timed out"})
    tree.turn(cast.teacher, commands=["pytest"], reply="pytest failed, so never run it again.")
    assert SystemRecord.objects.count() == 1
    assert in_force(tree) == []


def test_an_agents_own_idea_waits_for_a_person_and_touches_no_guard(cast, tree):
    guard = tree.teach_through_agent(
        cast.teacher, banned_call("pytest.skip") | {"sentence": "Never skip tests."}
    )
    generation = tree.generation()
    idea = tree.propose(cast.teacher, text_rule("skipping tests is fine"))
    assert idea.waiting
    assert tree.reach(idea) == set()
    assert (fresh(guard).state, tree.generation()) == (guard.state, generation)
    assert tree.hits(cast.teacher, write("pytest.skip()\n")) == [guard.pk]


def test_nothing_crosses_between_projects_with_similar_names(real_commits):
    first, second = (TreeDriver(make_cast(slug)) for slug in ("my_app", "my-app"))
    rules = [
        tree.teach(tree.cast.teacher, text)
        for tree, text in [(first, "keep commits small"), (second, "write the changelog first")]
    ]
    assert [tree.held_to(tree.cast.teacher) for tree in (first, second)] == [[r.pk] for r in rules]
    assert first.cast.teacher.agent.get("/projects/my-app/genes").status_code == 404


def test_a_worktree_has_the_genes_of_its_own_checkout(server, tmp_path):
    for name in "my_app", "my-app":
        root = make_repository(tmp_path / name, {"app.py": "pprint(1)\n"})
        server.run("connect", "--host", "claude", cwd=root)
    worktree = tmp_path / "feature"
    subprocess.run(["git", "worktree", "add", "-q", worktree], cwd=tmp_path / "my_app", check=True)
    message = {"conversation": "work", "id": "1", "text": "hm, look at line 1 there?"}
    server.api.post("/projects/my_app/messages", json=message).raise_for_status()
    proposal = banned_call("pprint") | {"quote": message["text"]}
    gene = server.api.post("/projects/my_app/proposals", json=proposal).json()["id"]
    wait_until(lambda: server.api.get(f"/projects/my_app/genes/{gene}").json()["settled"])
    assert server.run("check", "--all", cwd=worktree, check=False).returncode == 1
    assert server.run("check", "--all", cwd=tmp_path / "my-app", check=False).returncode == 0
