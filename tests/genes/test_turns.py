"""What the server keeps of a turn and of instruction files, and for how long."""

import json
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from genes.models import Entry, Gene, GeneSet, Instructions, Receipt, Turn
from genes.tasks.periodic import keep_tree
from tests.support.leftovers import tables_holding
from tests.support.tree import fresh, new_id

TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


@pytest.fixture
def guard(cast, tree):
    return tree.teach(cast.teacher, "never call print()")


def after_days(tree, days):
    with time_machine.travel(timezone.now() + timedelta(days=days)):
        keep_tree(tree.project.pk)


@pytest.mark.parametrize(
    "hit",
    [
        {"excerpt": "echo 'STAGING canary6' >> .env"},
        {"path": "k8s/secret.yaml", "line": 3, "excerpt": "canary6"},
        {"path": "app.py", "line": 3, "excerpt": f"{'x ' * 490}ghp_canary6{TOKEN[4:-7]}"},
    ],
)
def test_a_reported_excerpt_is_filtered_before_it_is_trimmed(cast, tree, guard, hit):
    command = [] if "path" in hit else [hit["excerpt"]]
    tree.turn(cast.teacher, hits=[hit | {"id": "hit", "gene": guard.pk}], commands=command)
    assert (guard.hits.count(), tables_holding("canary6")) == (1, set())


def test_no_diff_or_reply_is_kept_that_no_model_will_read(cast, tree):
    tree.turn(cast.teacher, reply="canary6", diff="+canary6")
    assert (tree.view(cast.teacher)["reads_turns"], tables_holding("canary6")) == (False, set())


def test_a_diff_is_kept_for_a_model_without_its_credential_files(cast, tree, judge):
    files = {"kubeconfig": "+canary6", "app.py": "+total = 1"}
    diff = "\n".join(f"--- a/{path}\n+++ b/{path}\n@@\n{line}" for path, line in files.items())
    tree.turn(cast.teacher, diff=diff)
    assert Turn.objects.get().diff.endswith("--- a/app.py\n+++ b/app.py\n@@\n+total = 1")
    assert tables_holding("canary6") == set()


def stored_bytes():
    rows = [row for model in (Turn, GeneSet, Receipt) for row in model.objects.values_list()]
    return len(json.dumps(rows, default=str))


def test_an_empty_turn_costs_little_whatever_the_rules_and_is_freed(cast, tree, guard):
    genes = Gene.objects.bulk_create(
        Gene(project=cast.project, kind="lesson", origin="person") for _ in range(400)
    )
    entries = Entry.objects.bulk_create(
        Entry(project=cast.project, gene=gene, generation=guard.entry.generation, everyone=True)
        for gene in genes
    )
    for gene, entry in zip(genes, entries, strict=True):
        gene.entry = entry
    Gene.objects.bulk_update(genes, ["entry"])
    ids = [gene.pk for gene in genes]
    report = {"delivered": ids[:200], "omitted": ids[200:], "ran": ids}
    tree.turn(cast.teacher, **report)
    for conversation in "work", "another":
        before = stored_bytes()
        tree.turn(cast.teacher, conversation, **report)
        assert stored_bytes() - before < 400
    caught = tree.catch(cast.teacher, guard)
    after_days(tree, 31)
    assert (list(Turn.objects.all()), GeneSet.objects.count()) == ([caught.turn], 0)
    assert (fresh(genes[0]).deliveries, fresh(genes[-1]).omissions) == (3, 3)


def send_instructions(tree, person, files, **more):
    tree.sync(person, {"type": "instructions", "id": new_id(), "files": files}, **more)


def test_a_rule_is_stated_in_just_the_files_that_hold_it(cast, tree, guard):
    files = {"CLAUDE.md": "- Never call print().\n", "AGENTS.md": "- Reply in French.\n"}
    send_instructions(tree, cast.teacher, files)
    assert tree.view(cast.teacher)["genes"][0]["stated_in"] == ["CLAUDE.md"]
    cast.teacher.api.post(f"genes/{guard.pk}/revisions", {"sentence": "Write to the log only."})
    tree.sync(cast.teacher)
    assert tree.view(cast.teacher)["genes"][0]["stated_in"] == []


@pytest.mark.parametrize("end", ["disconnect", "no files", "silence"])
def test_an_instruction_file_is_forgotten_with_its_checkout(cast, tree, end):
    send_instructions(tree, cast.teacher, {"CLAUDE.md": "- Never mention canary6.\n"})
    send_instructions(tree, cast.teacher, {"CLAUDE.md": "- Never shout.\n"}, checkout="desktop")
    assert tables_holding("canary6") == {"Instructions"}
    if end == "disconnect":
        assert cast.teacher.agent.delete("checkouts/laptop").status_code == 204
    elif end == "no files":
        send_instructions(tree, cast.teacher, {})
    else:
        with time_machine.travel(timezone.now() + timedelta(days=20)):
            tree.sync(cast.teacher, checkout="desktop")
        after_days(tree, 31)
    assert (tables_holding("canary6"), Instructions.objects.get().checkout) == (set(), "desktop")


def test_an_ordinary_sync_is_one_commit_and_few_queries(cast, tree, guard):
    def sync(**event):
        body = {"host": "claude", "checkout": "laptop", "conversation": "work", "moment": "prompt"}
        held = {"view": view["etag"], "generation": view["generation"]}
        events = [event | {"id": new_id(), "conversation": "work"}]
        with CaptureQueriesContext(connection) as captured:
            cast.teacher.agent.post("sync", body | held | {"events": events})
        return [query["sql"] for query in captured]

    tree.turn(cast.teacher, ran=[guard.pk])
    view = tree.sync(cast.teacher, moment="end")["view"]
    message = sync(type="message", text="Why does the checkout test fail?")
    turn = sync(type="turn", turn="next", ran=[guard.pk])
    assert [queries.count("COMMIT") for queries in (message, turn)] == [1, 1]
    assert max(len(message), len(turn)) <= 16
