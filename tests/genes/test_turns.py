"""What the server keeps of a turn and of instruction files, and for how long."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import time_machine
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from genes.actions.notices import take_notices
from genes.models import Conversation, Gene, GeneSet, Instructions, Message, Receipt, Turn
from genes.tasks.periodic import keep_tree
from tests.support import storage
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


def test_an_empty_turn_takes_under_a_kilobyte_whatever_the_rules(cast):
    rules = storage.add_rules(cast.project, 2000)
    storage.report_turns(cast.teacher.actor, cast.project, rules, 1)
    before = storage.stored_bytes(compact=True)
    storage.report_turns(cast.teacher.actor, cast.project, rules, 200, per_conversation=50)
    assert (storage.stored_bytes(compact=True) - before) / 200 < 1000
    first, last = Gene.objects.filter(pk__in=[rules[0], rules[-1]]).order_by("pk")
    assert (first.deliveries, first.runs, last.omissions) == (5, 201, 5)


def test_expiry_frees_all_that_is_evidence_of_nothing(cast, tree, guard):
    def left():
        models = Turn, GeneSet, Receipt, Message, Conversation
        return [model.objects.count() for model in models]

    tree.say(cast.teacher, "Why does the checkout test fail?", "idle")
    tree.turn(cast.teacher, "idle", delivered=[guard.pk], ran=[guard.pk])
    caught = tree.catch(cast.teacher, guard)
    after_days(tree, 31)
    assert (list(Turn.objects.all()), left()) == ([caught.turn], [1, 0, 2, 2, 3])
    after_days(tree, 91)
    assert left() == [1, 0, 0, 1, 2]
    assert (fresh(guard).deliveries, fresh(guard).runs, guard.sources.count()) == (1, 2, 1)


def test_expiry_keeps_the_sets_that_a_newer_turn_shares(cast, tree, guard):
    tree.turn(cast.teacher, delivered=[guard.pk])
    with time_machine.travel(timezone.now() + timedelta(days=20)):
        tree.turn(cast.teacher)
    after_days(tree, 31)
    assert Turn.objects.get().genes_in("in_context") == {guard.pk}


def test_a_notice_is_told_once_to_conversations_that_ask_together(cast, tree, guard):
    def take():
        try:
            return take_notices(cast.project, cast.teacher.actor.person, None, turn_ended=True)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        asked = [pool.submit(take) for _ in range(4)]
    assert sorted(len(each.result()) for each in asked) == [0, 0, 0, 1]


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
    assert max(len(message), len(turn)) <= 12
