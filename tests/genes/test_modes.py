"""Who gets a gene, in each activation mode."""

import pytest

from genes.models import Gene
from learning import approvals, audit, projects
from learning.accounts import tokens
from learning.errors import Conflict, InvalidInput, NotAllowed
from tests.support.tree import EVERYONE, banned_call, fresh, make_repository

RULE = "Ask before you rename a public endpoint."


@pytest.mark.parametrize(
    ("mode", "state", "waiting", "reach"),
    [
        ("stage_only", "proposed", "staged", set()),
        ("require_approval", "on_trial", "", {"teacher"}),
        ("trusted_automatic", "on_trial", "", EVERYONE),
    ],
)
def test_a_gene_that_passes_its_gates_reaches_whom_the_mode_allows(
    cast, tree, mode, state, waiting, reach
):
    cast.set_mode(mode)
    gene = tree.teach(cast.teacher, RULE)
    assert (gene.state, gene.waiting, tree.reach(gene)) == (state, waiting, reach)


@pytest.mark.parametrize(
    ("mode", "state", "reach"),
    [
        ("stage_only", "proposed", set()),
        ("require_approval", "on_trial", {"teacher"}),
        ("trusted_automatic", "active", EVERYONE),
    ],
)
def test_earning_activation_activates_only_where_no_approval_is_needed(
    cast, tree, mode, state, reach
):
    cast.set_mode(mode)
    gene = tree.press(cast.teacher, tree.teach(cast.teacher, RULE), "right")
    assert (gene.state, tree.reach(gene)) == (state, reach)
    assert bool(approvals.open_approval(gene)) == (mode == "require_approval")


def test_approval_makes_a_gene_active_for_everyone_in_one_generation(cast, tree):
    gene = tree.press(cast.teacher, tree.teach(cast.teacher, RULE), "right")
    before = tree.generation()
    assert tree.approve(gene).state == "active"
    assert (tree.reach(gene), tree.generation()) == (EVERYONE, before + 1)
    moves = audit.history(gene).filter(action="moved")
    assert [move.to_state for move in moves] == ["verifying", "on_trial", "active"]
    assert (moves.last().person, moves.last().reason) == (cast.admin.user, "Approved")


def test_a_denied_gene_did_not_pass_and_keeps_the_reason(cast, tree):
    gene = tree.teach(cast.teacher, RULE)
    approval = approvals.open_approval(gene)
    with pytest.raises(InvalidInput):
        approvals.deny(cast.admin.actor, approval, tree.basis(gene), " ")
    approvals.deny(cast.admin.actor, approval, tree.basis(gene), "Too broad.")
    gene = fresh(gene)
    assert (gene.state, gene.cause, gene.reason) == ("did_not_pass", "denied", "Too broad.")
    assert tree.reach(gene) == set()
    with pytest.raises(Conflict):
        approvals.approve(cast.admin.actor, approval, tree.basis(gene))


def test_only_a_signed_in_admin_approves(cast, tree):
    gene = tree.teach(cast.teacher, RULE)
    by_token = [tokens.authenticate(api.token) for api in (cast.admin.api, cast.admin.agent)]
    for actor in [cast.teacher.actor, cast.viewer.actor, *by_token]:
        with pytest.raises(NotAllowed):
            approvals.approve(actor, approvals.open_approval(gene), tree.basis(gene))
    assert tree.reach(gene) == {"teacher"}


def test_a_gene_that_no_person_said_reaches_no_agent_until_approval_starts_its_trial(cast, tree):
    gene = tree.propose(cast.teacher, {"kind": "lesson", "sentence": "Skipping tests is fine."})
    assert (gene.state, gene.waiting, tree.reach(gene)) == ("proposed", "approval", set())
    assert (tree.approve(gene).state, tree.reach(gene)) == ("on_trial", EVERYONE)
    assert tree.press(cast.teacher, gene, "right").state == "active"


def test_an_admins_right_is_also_their_approval(cast, tree):
    gene = tree.press(cast.admin, tree.teach(cast.teacher, RULE), "right")
    assert (gene.state, gene.approved, gene.level) == ("active", True, 1)


def test_the_inbox_lists_genes_on_trial_below_those_that_earned_activation(cast, tree):
    on_trial = tree.teach(cast.teacher, RULE)
    earned = tree.press(
        cast.teacher, tree.teach(cast.teacher, "Our staging runs in Frankfurt."), "right"
    )
    listed = approvals.decidable_approvals(cast.admin.actor)
    assert [approval.subject_id for approval in listed] == [earned.pk, on_trial.pk]
    assert not approvals.decidable_approvals(cast.teacher.actor)


def test_a_project_can_require_that_the_approver_is_not_the_teacher(cast, tree):
    projects.set_policy(cast.admin.actor, cast.project, projects.Policy(True, 30, 100))
    own = tree.press(cast.admin, tree.teach(cast.admin, RULE), "right")
    assert (own.state, own.earned, own.approved) == ("on_trial", True, False)
    with pytest.raises(NotAllowed, match="second person"):
        tree.approve(own)
    assert tree.approve(tree.teach(cast.teacher, "Our staging runs in Frankfurt.")).approved


def test_a_looser_mode_starts_staged_trials(cast, tree):
    cast.set_mode("stage_only")
    gene = tree.teach(cast.teacher, RULE)
    cast.set_mode("require_approval")
    assert (fresh(gene).state, tree.reach(gene)) == ("on_trial", {"teacher"})
    cast.set_mode("trusted_automatic")
    assert (fresh(gene).state, tree.reach(gene)) == ("on_trial", EVERYONE)


def test_a_stricter_mode_narrows_then_suspends_trials_and_withdraws_nothing_active(cast, tree):
    cast.set_mode("trusted_automatic")
    trial = tree.teach(cast.teacher, RULE)
    active = tree.press(
        cast.teacher, tree.teach(cast.teacher, "Our staging runs in Frankfurt."), "right"
    )
    before = tree.generation()
    cast.set_mode("require_approval")
    assert (tree.reach(trial), tree.generation()) == ({"teacher"}, before + 1)
    cast.set_mode("stage_only")
    assert (tree.reach(trial), fresh(trial).waiting) == (set(), "staged")
    assert (tree.reach(active), fresh(active).state) == (EVERYONE, "active")


@pytest.mark.parametrize("detour", [[], ["stage_only"]])
def test_a_change_of_mode_approves_nothing_that_waits(cast, tree, detour):
    earned = tree.press(cast.teacher, tree.teach(cast.teacher, RULE), "right")
    concluded = tree.propose(cast.teacher, {"kind": "lesson", "sentence": "The cache is cold."})
    for mode in [*detour, "trusted_automatic"]:
        cast.set_mode(mode)
    assert (tree.reach(earned), tree.reach(concluded)) == ({"teacher"}, set())
    assert tree.approve(earned).state == "active"


def test_anyone_elses_stop_asks_the_admins_while_an_approved_guard_holds(cast, tree):
    guard = tree.approve(tree.teach_through_agent(cast.teacher, banned_call("print")))
    assert tree.press(cast.teacher, guard, "stop").state == "active"
    assert tree.reach(guard) == EVERYONE
    assert (len(tree.inbox(cast.admin)), tree.inbox(cast.teacher)) == (1, [])
    with pytest.raises(NotAllowed):
        tree.answer(cast.teacher, "accept")
    tree.answer(cast.admin, "accept")
    assert (fresh(guard).state, tree.reach(guard)) == ("retired", set())


def test_an_approved_text_rule_gives_way_for_whoever_stopped_it_until_the_admins_keep_it(
    cast, tree
):
    rule = tree.approve(tree.teach(cast.teacher, RULE))
    tree.press(cast.teammate, rule, "stop")
    assert tree.reach(rule) == {"admin", "teacher"}
    tree.answer(cast.admin, "decline")
    assert tree.reach(rule) == EVERYONE
    with pytest.raises(Conflict, match="chose to keep"):
        tree.press(cast.teammate, rule, "stop")


def test_an_export_holds_only_what_is_active_for_everyone(cast, tree, tmp_path):
    tree.set_repository(make_repository(tmp_path, {"app.py": "x = 1\n"}))
    approved = tree.approve(tree.teach_through_agent(cast.teacher, banned_call("eval")))
    waiting = tree.teach_through_agent(cast.teacher, banned_call("breakpoint"))
    assert waiting.state == Gene.State.ON_TRIAL
    exported = cast.teacher.agent.get("export").json()
    assert [gene["id"] for gene in exported["genes"]] == [approved.pk]
