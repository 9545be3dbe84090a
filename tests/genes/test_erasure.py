from datetime import timedelta

import pytest
import time_machine
from django.apps import apps
from django.utils import timezone

from genes.models import Gene, Message
from genes.queries.generations import entries_as_of
from genes.tasks.messages import read_message
from genes.tasks.periodic import keep_tree
from genes.tasks.verification import admit_gene
from learning import projects
from learning.errors import NotAllowed
from learning.models import ProjectRow
from tests.support.cast import settle
from tests.support.leftovers import database_files_hold, tables_holding
from tests.support.tree import (
    banned_call,
    delete_conversation,
    fresh,
    make_repository,
    new_id,
    text_rule,
    write,
)

CANARY = "CANARY_77"
RULE = f"never call {CANARY}()"


@pytest.fixture
def gene(cast, tree, tmp_path):
    """A conversation that left the canary everywhere it can."""
    tree.set_repository(make_repository(tmp_path, {"app.py": f"{CANARY}()\n"}))
    gene = tree.teach(cast.teacher, RULE, "talk", incident=write(f"{CANARY}(1)\n"))
    hit = {"id": "hit", "gene": gene.pk, "excerpt": f"{CANARY}(2)", "path": f"{CANARY}.py"}
    work = {"reply": CANARY, "diff": CANARY, "commands": [CANARY], "hits": [hit]}
    tree.turn(cast.teacher, "talk", message=Message.objects.get().key, **work)
    cast.teacher.agent.post("agenda", {"text": f"Tidy up {CANARY}.", "conversation": "talk"})
    fault = {"type": "fault", "id": "fault", "conversation": "talk", "source": "tool"}
    tree.sync(cast.teacher, fault | {"summary": CANARY})
    assert len(tables_holding(CANARY)) >= 8
    return gene


def test_deleting_a_conversation_removes_its_words_from_every_table_and_file(cast, tree, gene):
    tree.propose(cast.teacher, text_rule(f"{CANARY} is flaky.", "lesson"), conversation="talk")
    stale = tree.view(cast.teacher)
    delete_conversation(cast.teacher)
    assert tables_holding(CANARY) == set()
    assert not database_files_hold(CANARY)
    assert (fresh(gene).state, fresh(gene).sentence, tree.invitations()) == (
        "retired",
        "(erased)",
        [],
    )
    assert [entry.gene for entry in entries_as_of(cast.project, 1)] == [gene]
    view = tree.sync(cast.teacher, view=stale["etag"])["view"]
    assert (view["genes"], view["erasures"] > stale["erasures"]) == ([], True)


@pytest.mark.parametrize("event", [{"type": "rollback"}, {"type": "edit", "text": "carry on"}])
def test_editing_or_rolling_back_a_message_erases_what_came_from_it(cast, tree, gene, event):
    other = tree.teach(cast.teacher, "Staging runs in Frankfurt.", "talk")
    key = gene.sources.get().message.key
    assert tree.sync(cast.teacher, event | {"id": "change", "message": key})["refused"] == []
    assert tables_holding(CANARY) == set()
    assert tree.held_to(cast.teacher) == [other.pk]


def test_an_edited_message_is_read_afresh_and_its_first_words_do_not_come_back(cast, tree):
    first = {"type": "message", "id": "m", "conversation": "talk", "text": f"remember: {RULE}"}
    edit = {"type": "edit", "id": "e", "message": "m", "text": "remember: never call eval()"}
    tree.sync(cast.teacher, first)
    tree.sync(cast.teacher, edit, first, edit)
    assert ["eval" in gene["sentence"] for gene in tree.view(cast.teacher)["genes"]] == [True]
    assert tables_holding(CANARY) == set()


@pytest.mark.parametrize("support", ["message", "right", "approval"])
def test_a_gene_that_stands_on_something_else_keeps_working_without_its_quote(cast, tree, support):
    rule = "never call eval()"
    gene = tree.teach(cast.teacher, f"Look into {CANARY} please. And {rule}", "talk")
    {
        "message": lambda: tree.teach(cast.teammate, rule),
        "right": lambda: tree.press(cast.teammate, gene, "right"),
        "approval": lambda: tree.approve(gene),
    }[support]()
    delete_conversation(cast.teacher)
    source = gene.sources.get(person=cast.teacher.user)
    assert (source.quote, source.erased, tables_holding(CANARY)) == ("", "deleted", set())
    assert tree.hits(cast.teacher, write("eval(x)\n")) == [gene.pk]


def test_an_admin_can_erase_a_surviving_genes_rule_too(cast, tree, gene):
    tree.approve(gene)
    delete_conversation(cast.teacher)
    assert "Wording" in tables_holding(CANARY)
    with pytest.raises(NotAllowed):
        tree.press(cast.teacher, gene, "erase")
    assert tree.press(cast.admin, gene, "erase").state == "retired"
    assert tables_holding(CANARY) == set()


def test_a_surviving_gene_loses_the_erased_words_once_it_retires(cast, tree, gene):
    tree.press(cast.teammate, gene, "right")
    delete_conversation(cast.teacher)
    assert tree.press(cast.teammate, gene, "stop").sentence == "(erased)"
    assert tables_holding(CANARY) == set()


@pytest.mark.parametrize("steps_done", range(3))
def test_deletion_never_gets_stuck_with_work_in_flight(cast, steps_done):
    message = {"conversation": "talk", "id": "m", "text": RULE, "explicit": True}
    cast.teacher.agent.post("messages", message)
    for work, model in [(read_message, Message), (admit_gene, Gene)][:steps_done]:
        work(model.objects.get().pk)
    delete_conversation(cast.teacher)
    assert tables_holding(CANARY) == set()
    assert cast.teacher.agent.get("messages/m").json()["settled"]


def test_words_that_were_still_queued_in_a_checkout_do_not_return(cast, tree, gene):
    key = Message.objects.get().key
    delete_conversation(cast.teacher)
    tree.sync(cast.teacher, {"type": "message", "id": key, "conversation": "talk", "text": RULE})
    hit = {"id": new_id(), "gene": gene.pk, "excerpt": CANARY}
    tree.turn(cast.teacher, "talk", reply=CANARY)
    tree.turn(cast.teacher, "elsewhere", hits=[hit])
    assert tables_holding(CANARY) == set()


def test_nobody_else_can_read_or_delete_a_persons_messages(cast, tree):
    gene = tree.teach(cast.teacher, f"Look into {CANARY} please. And never call eval()", "talk")
    assert cast.admin.api.get(f"messages/{Message.objects.get().key}").status_code == 404
    assert cast.admin.api.delete("conversations/talk").status_code == 404
    assert cast.teacher.agent.delete("conversations/talk").status_code == 403
    shown = cast.admin.api.get(f"genes/{gene.pk}").json()
    assert "eval" in shown["quotes"][0]
    assert CANARY not in str(shown)


def test_deleting_a_project_leaves_none_of_its_rows(cast, tree, gene):
    tree.approve(gene)
    cast.teacher.agent.post("messages", {"conversation": "talk", "id": "m", "text": RULE})
    projects.delete_project(cast.admin.actor, cast.project)
    settle()
    assert [m for m in apps.get_models() if issubclass(m, ProjectRow) and m.objects.exists()] == []
    assert not database_files_hold(CANARY)


@pytest.mark.parametrize(("days", "expired"), [(29, False), (31, True)])
def test_messages_and_excerpts_expire_but_counts_quotes_and_genes_stay(
    cast, tree, gene, days, expired
):
    with time_machine.travel(timezone.now() + timedelta(days=days)):
        keep_tree(cast.project.pk)
    assert ({"Message", "Turn"} & tables_holding(CANARY) == set()) == expired
    assert (gene.hits.get(key="hit").excerpt == "") == expired
    assert (fresh(gene).state, gene.sources.get().quote) == ("on_trial", RULE)


def test_nothing_more_is_filed_under_a_deleted_conversation(cast, tree, gene):
    delete_conversation(cast.teacher)
    late = {"conversation": "talk"}
    for path, body in ("agenda", {"text": CANARY}), ("proposals", text_rule(CANARY)):
        assert cast.teacher.agent.post(path, body | late).status_code == 409
    fault = {"type": "fault", "id": new_id(), "source": "tool", "summary": CANARY}
    tree.sync(cast.teacher, fault | late)
    assert tables_holding(CANARY) == set()
    assert cast.teacher.agent.post("agenda", {"text": "Tidy up."}).status_code == 201


def test_a_fault_that_arrives_before_its_conversation_is_deleted_with_it(cast, tree):
    fault = {"type": "fault", "id": "fault", "conversation": "talk", "source": "tool"}
    tree.sync(cast.teacher, fault | {"summary": CANARY})
    tree.say(cast.teacher, "carry on", "talk")
    delete_conversation(cast.teacher)
    assert tables_holding(CANARY) == set()


@pytest.mark.parametrize("way", ["erase", "expire"])
def test_the_incident_of_an_agents_conclusion_goes_too(cast, tree, way):
    gene = tree.propose(cast.teacher, banned_call("eval"), incident=write(f"eval({CANARY})\n"))
    assert tables_holding(CANARY) == {"Source"}
    if way == "erase":
        tree.press(cast.admin, gene, "erase")
    else:
        with time_machine.travel(timezone.now() + timedelta(days=31)):
            keep_tree(cast.project.pk)
    assert tables_holding(CANARY) == set()
