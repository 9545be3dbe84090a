from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from genes.actions import editing, following
from genes.language.author import draft_genes
from genes.models import Message, Revision, Source
from genes.queries.editing import preview
from learning import approvals
from learning.accounts import tokens
from learning.errors import Conflict, NotAllowed
from learning.jobs import sweep
from tests.support.cast import make_cast, settle
from tests.support.leftovers import tables_holding
from tests.support.tree import banned_call, fresh, make_repository, write

NARROW = {"languages": ["python"], "calls": ["print"], "exclude": ["scripts/**"]}
IN_SCRIPT, IN_APP = write("print(1)\n", "scripts/run.py"), write("print(1)\n")


@pytest.fixture
def guard(cast, tree):
    samples = {"violating": [IN_APP, IN_SCRIPT]}
    return tree.teach_through_agent(cast.teacher, banned_call("print") | samples)


def edit(api, gene, **changes):
    answer = api.post(f"genes/{gene.pk}/revisions", changes)
    assert answer.status_code == 202, answer.content
    assert answer.json()["id"] == gene.pk
    settle()
    return gene.revisions.get(number=answer.json()["revision"])


def edit_on_the_page(person, gene, seen=None, **changes):
    gene = fresh(gene)
    revision = editing.revise_gene(person.actor, gene, replace(gene.draft(), **changes), seen=seen)
    settle()
    return Revision.objects.get(pk=revision.pk)


def edit_on_words(tree, person, gene, words, **changes):
    tree.say(person, words, "talk")
    said = Message.objects.order_by("pk").last()
    source = Source(person=person.user, conversation=said.conversation, message=said, quote=words)
    agent, gene = tokens.authenticate(person.agent.token), fresh(gene)
    revision = editing.revise_gene(agent, gene, replace(gene.draft(), **changes), source=source)
    settle()
    return Revision.objects.get(pk=revision.pk)


def decide(cast, revision, decision=approvals.approve):
    basis = approvals.SUBJECTS["revision"].basis(revision.pk)
    decision(cast.admin.actor, approvals.open_approval(revision), basis, "Because.")
    settle()


def test_an_edit_keeps_the_genes_id_and_level_and_makes_one_generation(cast, tree, guard):
    tree.press(cast.teacher, guard, "right")
    before = tree.generation()
    assert edit(cast.teacher.api, guard, definition=NARROW).state == "current"
    assert [tree.hits(cast.teacher, each) for each in (IN_APP, IN_SCRIPT)] == [[guard.pk], []]
    assert (fresh(guard).level, fresh(guard).revision, tree.generation()) == (1, 2, before + 1)
    listed = cast.viewer.api.get(f"genes/{guard.pk}/revisions").json()["items"]
    assert [each["state"] for each in listed] == ["replaced", "current"]


@pytest.mark.parametrize(
    "definition", [{"calls": ["eval"]}, {"regex": ["print"]}, {"nonsense": True}]
)
def test_the_old_revision_holds_when_the_new_one_fails_a_gate(cast, tree, guard, definition):
    revision = edit(cast.teacher.api, guard, definition=definition)
    assert (revision.state, bool(revision.detail)) == ("did_not_pass", True)
    assert (fresh(guard).revision, tree.hits(cast.teacher, IN_APP)) == (1, [guard.pk])


@pytest.mark.parametrize("mode", ["require_approval", "trusted_automatic", "stage_only"])
@pytest.mark.parametrize("editor", ["teacher.api", "teacher.agent", "admin.api", "admin.agent"])
def test_an_approved_gene_changes_only_once_an_admin_agrees(cast, tree, guard, mode, editor):
    tree.approve(guard)
    cast.set_mode(mode)
    name, token = editor.split(".")
    revision = edit(getattr(getattr(cast, name), token), guard, definition=NARROW)
    assert (revision.state, tree.hits(cast.teacher, IN_SCRIPT)) == ("waiting", [guard.pk])
    shown = approvals.SUBJECTS["revision"].context(approvals.open_approval(revision))["preview"]
    assert shown.lost_samples == [IN_SCRIPT]
    decide(cast, revision)
    assert (fresh(guard).state, tree.hits(cast.teammate, IN_SCRIPT)) == ("active", [])


def test_a_denied_edit_leaves_the_gene_as_it_was(cast, tree, guard):
    decide(cast, edit(cast.teacher.api, tree.approve(guard), definition=NARROW), approvals.deny)
    assert (fresh(guard).state, tree.hits(cast.teacher, IN_SCRIPT)) == ("active", [guard.pk])
    assert "did not pass" in tree.sync(cast.teacher, moment="end")["notices"][-1]


def test_a_signed_in_admins_edit_is_approved_unless_a_second_person_must(cast, tree, guard):
    assert edit_on_the_page(cast.admin, tree.approve(guard), text="Log.").state == "current"
    type(cast.project).objects.update(needs_second_person=True)
    revision = edit_on_the_page(cast.admin, guard, definition=NARROW)
    with pytest.raises(NotAllowed, match="second person"):
        decide(cast, revision)


def test_a_gene_that_is_approved_while_its_edit_is_verified_waits(cast, tree, guard):
    cast.teacher.api.post(f"genes/{guard.pk}/revisions", {"definition": NARROW})
    tree.approve(guard)
    assert guard.revisions.get(number=2).state == "waiting"


def test_nobody_edits_what_holds_a_teammate_unasked(cast, tree, guard):
    assert edit_on_the_page(cast.teammate, guard, definition=NARROW).state == "waiting"
    assert tree.hits(cast.teacher, IN_SCRIPT) == [guard.pk]
    assert cast.viewer.api.post(f"genes/{guard.pk}/revisions", {"text": "x"}).status_code == 403


def test_an_agent_loosens_its_persons_rule_only_on_their_words(cast, tree, guard):
    assert edit(cast.teacher.agent, guard, definition=NARROW).state == "waiting"
    aside = edit_on_words(tree, cast.teacher, guard, "and the login test?", text="Optional.")
    assert (aside.state, tree.hits(cast.teacher, IN_SCRIPT)) == ("waiting", [guard.pk])
    asked = edit_on_words(tree, cast.teacher, guard, f"{guard.label} ok?", definition=NARROW)
    assert (asked.state, tree.hits(cast.teacher, IN_SCRIPT)) == ("current", [])


def test_an_agent_may_give_its_persons_text_rule_a_guard(cast, tree):
    rule = tree.teach(cast.teacher, "Ask before you rename a public endpoint.")
    changes = {"definition": {"calls": ["rename"]}, "violating": [write("rename()")]}
    assert edit(cast.teacher.agent, rule, **changes).state == "current"
    assert (fresh(rule).kind, tree.hits(cast.teacher, write("rename()"))) == ("guard", [rule.pk])


def test_a_second_submit_is_harmless_and_an_old_form_is_refused(cast, guard):
    first, again = (edit_on_the_page(cast.teacher, guard, seen=1, text="Log.") for _ in range(2))
    assert first == again
    with pytest.raises(Conflict, match="edited since"):
        edit_on_the_page(cast.teacher, guard, seen=1, text="Other.")


def test_an_edit_builds_on_its_persons_edit_that_still_waits(cast, tree, guard):
    edit(cast.teacher.api, tree.approve(guard), definition=NARROW)
    decide(cast, edit(cast.teacher.api, guard, sentence="Never print outside scripts."))
    assert fresh(guard).sentence == "Never print outside scripts."
    assert (tree.hits(cast.teacher, IN_SCRIPT), tree.inbox(cast.admin)) == ([], [])


def test_an_open_question_is_asked_afresh_after_an_edit(cast, tree, guard):
    tree.press(cast.teammate, tree.approve(guard), "stop")
    [before] = tree.invitations()
    edit_on_the_page(cast.admin, guard, sentence="Never print.")
    [after] = tree.invitations()
    assert (after != before, after.cause) == (True, "stop_requested")


def test_a_temporary_rule_ends_by_itself(cast, tree, guard):
    friday = timezone.now() + timedelta(days=3)
    edit(cast.teacher.api, guard, ends_at=friday.isoformat())
    assert tree.hits(cast.teacher, IN_APP) == [guard.pk]
    with time_machine.travel(friday + timedelta(seconds=1)):
        assert (tree.hits(cast.teacher, IN_APP), tree.held_to(cast.teacher)) == ([], [])
        sweep()
        settle()
    assert (fresh(guard).state, fresh(guard).cause) == ("retired", "expired")


@pytest.mark.parametrize(
    "body", [{"ends_at": "2001-01-01T00:00:00Z"}, {"kind": "schedule"}, {"sentense": "x"}]
)
def test_an_edit_that_cannot_be_meant_is_refused(cast, guard, body):
    assert cast.teacher.api.post(f"genes/{guard.pk}/revisions", body).status_code == 422


def test_deleting_the_words_of_an_edit_takes_the_edit_back(cast, tree, guard):
    edit_on_words(tree, cast.teacher, guard, f"{guard.label} and canary7?", sentence="No canary7.")
    assert fresh(guard).sentence == "No canary7."
    cast.teacher.api.delete("conversations/talk")
    assert (fresh(guard).sentence, tables_holding("canary7")) == ("Never call print().", set())


def test_deleting_a_genes_words_reaches_its_earlier_revisions(cast, tree):
    rule = tree.teach(cast.teacher, "Ask before you rename canary8.", "talk")
    edit_on_the_page(cast.admin, tree.approve(rule), sentence="Ask before any renaming.", text="")
    cast.teacher.api.delete("conversations/talk")
    assert (fresh(rule).state, tables_holding("canary8")) == ("active", set())


def test_a_preview_shows_samples_and_hits_and_stores_nothing(cast, tree, guard, tmp_path):
    files = {"scripts/a.py": "print(1)\n", "b.py": "print(2)\n"}
    tree.set_repository(make_repository(tmp_path, files))
    lost = tree.catch(cast.teacher, guard, path="scripts/a.py")
    shown = preview(fresh(guard), replace(guard.draft(), definition=NARROW))
    assert (shown.objections, shown.violating, shown.lost_hits) == ([], [(IN_APP, True)], [lost])
    assert [finding.path for finding in shown.repository.findings] == ["b.py"]
    assert (guard.revisions.count(), guard.hits.count()) == (0, 1)


@pytest.mark.parametrize("glob", ["src/**", "src/", "src", "src/**/*.py", "src/{app,lib}/*"])
def test_samples_follow_a_guard_into_its_new_scope(cast, tree, guard, glob):
    definition = {"languages": ["python"], "calls": ["print"], "paths": [glob]}
    assert edit(cast.teacher.api, guard, definition=definition).state == "current"
    inside = write("print(1)\n", "src/app/a.py")
    assert [tree.hits(cast.teacher, each) for each in (inside, IN_APP)] == [[guard.pk], []]


def test_an_edit_that_contradicts_another_rule_does_not_pass(cast, tree):
    other = tree.teach(cast.teacher, "use pnpm, not npm")
    [opposite] = draft_genes("use npm, not pnpm", explicit=True, now=timezone.now())
    gene = tree.teach(cast.teacher, "never force push")
    revision = editing.revise_gene(cast.teacher.actor, gene, opposite)
    settle()
    revision.refresh_from_db()
    assert (revision.state, other.label in revision.detail) == ("did_not_pass", True)


def test_deleting_a_repeat_leaves_the_genes_edits(cast, tree):
    gene = tree.approve(tree.teach(cast.teacher, "never call eval"))
    edit_on_the_page(cast.admin, gene, sentence="Never call eval().")
    edit(cast.teacher.api, gene, sentence="Never call eval() at all.")
    assert gene.pk in tree.say(cast.teammate, "never call eval", "talk")["genes"]
    cast.teammate.api.delete("conversations/talk")
    kept = [(each.state, bool(each.draft())) for each in gene.revisions.order_by("number")]
    assert kept == [("replaced", True), ("current", True), ("waiting", True)]


def in_and_outside_src(tree, person):
    return [bool(tree.hits(person, write("eval(a)\n", path))) for path in ("src/a.py", "b.py")]


IN_SRC = {"violating": [write("eval(1)\n", "src/app.py")]}


def test_paths_narrow_a_guard_when_it_is_edited(cast, tree):
    gene = tree.teach(cast.teacher, "never call eval")
    assert edit(cast.teacher.api, gene, paths=["lib/**"]).state == "current"
    assert edit(cast.teacher.api, gene, paths=["src/**"]).state == "current"
    assert in_and_outside_src(tree, cast.teacher) == [True, False]


def test_paths_narrow_a_guard_when_it_is_proposed(cast, tree):
    tree.teach_through_agent(cast.teacher, banned_call("eval") | IN_SRC | {"paths": ["src/**"]})
    assert in_and_outside_src(tree, cast.teacher) == [True, False]


def test_a_text_rule_keeps_its_paths_when_it_gains_a_guard(cast, tree):
    rule = {"kind": "skill", "sentence": "Avoid eval.", "paths": ["src/**"]}
    gene = tree.teach_through_agent(cast.teacher, rule)
    edit(cast.teacher.api, gene, definition={"calls": ["eval"]}, **IN_SRC)
    assert in_and_outside_src(tree, cast.teacher) == [True, False]


def test_paths_that_a_guard_cannot_take_are_refused(cast, tree):
    gene = tree.teach(cast.teacher, "never run helm uninstall")
    answer = cast.teacher.api.post(f"genes/{gene.pk}/revisions", {"paths": ["src/**"]})
    assert (answer.status_code, "no effect" in answer.text) == (422, True)


def test_a_guard_against_secrets_can_be_edited_and_taken_elsewhere(cast, tree):
    definition, key = {"regex": ["AKIA[0-9A-Z]{16}"]}, write("AKIA" + "QWERTYUIOPASDFGH")
    draft = {"kind": "guard", "sentence": "No AWS keys.", "definition": definition}
    gene = tree.teach_through_agent(cast.teacher, draft | {"violating": [key]})
    assert "REDACTED" in str(gene.wording.violating)
    narrower = definition | {"exclude": ["fixtures/**"]}
    assert edit(cast.teacher.api, gene, definition=narrower).state == "current"
    copy = following.propose_elsewhere(cast.teacher.actor, gene, make_cast("other").project)
    settle()
    assert (tree.hits(cast.teacher, key), fresh(copy).state) == ([gene.pk], "on_trial")


def test_a_proposal_that_has_already_ended_is_refused(cast):
    answer = cast.teacher.agent.post("proposals", banned_call("eval") | {"ends_at": "2020-01-31"})
    assert (answer.status_code, "has passed" in answer.text) == (422, True)
