"""The ways out of a rule, and the lock against them."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from genes.actions.exceptions import exempt, set_locked
from genes.models import Dispute, Gene, RuleException
from genes.queries.editing import suggested_edit
from genes.queries.exceptions import exceptions_to
from learning import approvals
from learning.accounts import tokens
from learning.errors import Conflict, NotAllowed
from tests.support.cast import settle
from tests.support.leftovers import tables_holding
from tests.support.tree import banned_call, fresh, new_id, write

PRINT = write("print(1)\n")


@pytest.fixture
def guard(cast, tree):
    return tree.teach(cast.teacher, "never call print()")


@pytest.fixture
def approved(tree, guard):
    return tree.approve(guard)


def command(tree, person, text):
    """The lines that the person sees afterwards."""
    tree.sync(person, moment="end")
    tree.say(person, text, "by the API")
    return " ".join(tree.sync(person, moment="end")["notices"])


def paused(tree, person):
    return [gene["id"] for gene in tree.view(person)["genes"] if gene["paused_until"]]


def test_a_pause_holds_for_its_person_alone_and_ends_by_itself(cast, tree, approved):
    command(tree, cast.teammate, f"pause {approved.label} 2h")
    assert (paused(tree, cast.teammate), paused(tree, cast.teacher)) == ([approved.pk], [])
    answer = cast.teammate.agent.post("checks", PRINT).json()
    assert (answer["hits"], list(answer["paused_until"])) == ([], [str(approved.pk)])
    assert tree.hits(cast.teacher, PRINT) == [approved.pk]
    assert cast.teammate.agent.get("export").json()["genes"][0]["paused_until"] is None
    with time_machine.travel(timezone.now() + timedelta(hours=2, seconds=1)):
        assert tree.hits(cast.teammate, PRINT) == [approved.pk]
    assert [each.person for each in exceptions_to(approved, cast.project)] == [cast.teammate.user]


def test_what_was_said_last_about_pausing_holds(cast, tree, guard):
    other = tree.teach(cast.teacher, "never call eval()")
    command(tree, cast.teacher, "pause")
    command(tree, cast.teacher, f"resume {guard.label}")
    assert paused(tree, cast.teacher) == [other.pk]
    command(tree, cast.teacher, "resume")
    offline = {"type": "message", "id": new_id(), "conversation": "work", "age": 600}
    tree.sync(cast.teacher, offline | {"text": "pause"})
    assert paused(tree, cast.teacher) == []


def test_an_allowance_is_recorded_on_the_hit_with_its_person(cast, tree, approved):
    hit = tree.catch(cast.teammate, approved)
    command(tree, cast.teammate, f"allow {approved.label}")
    hit.refresh_from_db()
    assert (hit.outcome, RuleException.objects.get().person) == ("allowed", cast.teammate.user)
    assert tree.hits(cast.teammate, PRINT) == [approved.pk]


@pytest.mark.parametrize("verb", ["allow", "pause"])
def test_a_locked_gene_takes_no_exception(cast, tree, approved, verb):
    command(tree, cast.teammate, "pause")
    set_locked(cast.admin.actor, approved, True)
    assert "locked" in command(tree, cast.teammate, f"{verb} {approved.label}")
    assert (tree.hits(cast.teammate, PRINT), paused(tree, cast.teammate)) == ([approved.pk], [])
    assert tree.view(cast.teammate)["genes"][0]["locked"]


def test_only_a_signed_in_admin_locks_or_changes_a_locked_gene(cast, tree, guard):
    cast.set_mode("trusted_automatic")
    for actor in cast.teacher.actor, tokens.authenticate(cast.admin.api.token):
        with pytest.raises(NotAllowed):
            set_locked(actor, guard, True)
    set_locked(cast.admin.actor, guard, True)
    assert "asked" in command(tree, cast.teacher, f"stop {guard.label}")
    assert exempt(cast.teacher.actor, tree.catch(cast.teacher, guard), "file").state == "waiting"
    assert tree.hits(cast.teacher, PRINT) == [guard.pk]


def test_a_command_about_a_gene_that_is_not_theirs_to_see_says_so(cast, tree):
    [personal] = tree.say(cast.teacher, "never call print()")["genes"]
    for verb in "allow", "stop", "share", "pause":
        assert "no such gene" in command(tree, cast.admin, f"{verb} G{personal}")
    assert tree.hits(cast.teacher, PRINT) == [personal]


def test_a_stop_can_be_undone(cast, tree, guard):
    command(tree, cast.teacher, f"stop {guard.label}")
    assert (fresh(guard).cause, tree.hits(cast.teacher, PRINT)) == ("stopped", [])
    assert guard.label in command(tree, cast.teacher, "undo")
    assert (fresh(guard).state, tree.reach(guard)) == ("on_trial", {"teacher"})
    assert approvals.open_approval(guard)


def test_stopping_an_approved_gene_asks_the_admins_until_it_is_undone(cast, tree, approved):
    command(tree, cast.teacher, f"stop {approved.label}")
    assert (len(tree.inbox(cast.admin)), fresh(approved).state) == (1, "active")
    command(tree, cast.teacher, "undo")
    assert tree.inbox(cast.admin) == []
    assert "not yours alone" in command(tree, cast.teacher, "undo")
    assert fresh(approved).state == "active"


def test_undoing_what_was_learned_restores_what_it_displaced(cast, tree):
    old = tree.teach(cast.teacher, "use pnpm, not npm")
    new = tree.teach(cast.teacher, "use npm, not pnpm")
    assert tree.held_to(cast.teacher) == [new.pk]
    before = tree.generation()
    command(tree, cast.teacher, "undo")
    assert (tree.held_to(cast.teacher), fresh(new).cause) == ([old.pk], "undone")
    assert tree.generation() == before + 1
    command(tree, cast.teacher, "undo")
    assert "Nothing was learned" in command(tree, cast.teacher, "undo")
    assert tree.held_to(cast.teacher) == []


def test_undo_takes_back_all_rules_of_one_message_and_nobody_elses(cast, tree, guard):
    tree.say(cast.teammate, "Never call eval().\nNever force push.", explicit=True)
    assert len(tree.held_to(cast.teammate)) == 2
    for _ in range(2):
        command(tree, cast.teammate, "undo")
    assert (tree.held_to(cast.teammate), tree.held_to(cast.teacher)) == ([], [guard.pk])


def test_undoing_a_repeat_leaves_the_first_rule_to_its_own_teacher(cast, tree, guard):
    tree.teach(cast.teammate, "never call print()")
    assert tree.reach(guard) == {"teacher", "teammate"}
    command(tree, cast.teammate, "undo")
    assert tree.reach(guard) == {"teacher"}


def test_an_edit_can_be_undone(cast, tree, guard):
    exempt(cast.teacher.actor, tree.catch(cast.teacher, guard), "file")
    assert tree.hits(cast.teacher, PRINT) == []
    command(tree, cast.teacher, "undo")
    assert (tree.hits(cast.teacher, PRINT), fresh(guard).revision) == ([guard.pk], 1)


def test_undoing_an_edit_of_an_approved_gene_takes_an_admin(cast, tree, approved):
    exempt(cast.admin.actor, tree.catch(cast.teacher, approved), "file")
    assert "admin decides" in command(tree, cast.admin, "undo")
    assert fresh(approved).revision == 2


@pytest.mark.parametrize("mode", ["require_approval", "trusted_automatic"])
def test_sharing_can_be_undone(cast, tree, mode):
    cast.set_mode(mode)
    [gene] = Gene.objects.filter(pk__in=tree.say(cast.teacher, "never call canary9()")["genes"])
    command(tree, cast.teacher, f"share {gene.label}")
    assert "canary9" in cast.viewer.api.get(f"genes/{gene.pk}").text
    assert not tree.view(cast.teacher)["genes"][0]["personal"]
    command(tree, cast.teacher, "undo")
    assert cast.viewer.api.get(f"genes/{gene.pk}").status_code == 404
    assert (tree.reach(gene), approvals.open_approval(gene)) == ({"teacher"}, None)
    assert "Experience" not in tables_holding("canary9")


@pytest.mark.parametrize(("scope", "others"), [("file", 0), ("line", 1)])
def test_an_exemption_holds_in_the_export_and_names_its_person(cast, tree, approved, scope, others):
    hit = tree.catch(cast.teacher, approved)
    for _ in range(2):
        assert exempt(cast.admin.actor, hit, scope).state == "current"
    assert tree.hits(cast.teacher, PRINT) == []
    assert len(tree.hits(cast.teacher, write("print(2)\n"))) == others
    assert tree.hits(cast.teacher, write("print(1)\n", "other.py")) == [approved.pk]
    assert "exempt" in str(cast.viewer.api.get("export").json()["genes"][0]["definition"])
    assert [each.person for each in exceptions_to(approved, cast.project)] == [cast.admin.user]


def test_a_members_exemptions_of_an_approved_gene_wait_together(cast, tree, approved):
    for path in "a.py", "b.py":
        revision = exempt(cast.teacher.actor, tree.catch(cast.teacher, approved, path=path), "file")
    assert tree.hits(cast.teacher, write("print(1)\n", "a.py")) == [approved.pk]
    basis = approvals.SUBJECTS["revision"].basis(revision.pk)
    approvals.approve(cast.admin.actor, approvals.open_approval(revision), basis)
    assert [tree.hits(cast.teacher, write("print(1)\n", p)) for p in ("a.py", "b.py")] == [[], []]


def test_a_line_that_was_not_kept_cannot_be_exempted(cast, tree, guard):
    with pytest.raises(Conflict, match="no line"):
        exempt(cast.teacher.actor, tree.catch(cast.teacher, guard, path=".env"), "line")


def dispute(person, gene, reason="It is a command-line tool."):
    answer = person.agent.post(f"genes/{gene.pk}/disputes", {"reason": reason})
    assert answer.status_code == 202, answer.content
    settle()


def test_disputes_and_exceptions_bring_a_guard_to_its_reviewers_with_an_edit(cast, tree, approved):
    for _ in range(2):
        tree.say(cast.teacher, "go on", "work")
        dispute(cast.teacher, approved)
        dispute(cast.teacher, approved)
        assert tree.catch(cast.teacher, approved, path="cli.py").outcome == "disputed"
    assert (tree.inbox(cast.admin), tree.hits(cast.teacher, PRINT)) == ([], [approved.pk])
    command(tree, cast.teammate, f"allow {approved.label}")
    assert [each.cause for each in tree.inbox(cast.admin)] == ["disputed"]
    assert suggested_edit(fresh(approved)).summary == "Exempt cli.py."
    exempt(cast.admin.actor, approved.hits.first(), "file")
    assert tree.inbox(cast.admin) == []


def test_a_command_guard_that_is_often_allowed_is_offered_to_ask_instead(cast, tree):
    draft = banned_call("x") | {"definition": {"commands": ["make deploy"]}, "compliant": []}
    draft["violating"] = [{"type": "command", "command": "make deploy"}]
    guard = tree.teach_through_agent(cast.teacher, draft)
    assert suggested_edit(guard) is None
    for _ in range(3):
        command(tree, cast.teacher, f"allow {guard.label}")
    assert suggested_edit(guard).draft.definition["strength"] == "ask"


def test_a_disputes_reason_goes_with_its_conversation(cast, tree, guard):
    tree.say(cast.teacher, "go on", "work")
    dispute(cast.teacher, guard, "It prints canary3.")
    cast.teacher.api.delete("conversations/work")
    assert (tables_holding("canary3"), Dispute.objects.count()) == (set(), 1)


def test_undo_brings_back_no_approved_gene_that_an_admin_stopped(cast, tree, approved):
    tree.press(cast.admin, approved, "stop")
    assert "new approval" in command(tree, cast.admin, "undo")
    assert tree.reach(approved) == set()


@pytest.mark.parametrize("verb", ["pause", "allow"])
def test_undo_right_after_an_exception_costs_no_rule(cast, tree, guard, verb):
    command(tree, cast.teacher, f"{verb} {guard.label}")
    assert "changed nothing" in command(tree, cast.teacher, "undo")
    assert fresh(guard).in_force
    assert f"Undone: {guard.label}" in command(tree, cast.teacher, "undo")


@pytest.mark.parametrize(("written", "hit", "undone"), [(1, 0, False), (1, 1, True), (0, 0, True)])
def test_undo_after_unrelated_edits_costs_no_rule(cast, tree, guard, written, hit, undone):
    message = {"type": "message", "id": "task", "conversation": "work", "text": "add a footer"}
    tree.sync(cast.teacher, message)
    hits = [{"id": "hit", "gene": guard.pk}] * hit
    tree.turn(cast.teacher, message="task", written=["footer.py"] * written, hits=hits)
    tree.say(cast.teacher, "undo", "work")
    line = tree.sync(cast.teacher, moment="end")["notices"][-1]
    assert (fresh(guard).ended, "genetree undo" in line) == (undone, not undone)
