"""Personal and team genes, and words that stay private until they are shared."""

import pytest

from genes.actions.exceptions import set_locked
from genes.models import Checkout, Conversation, Gene
from genes.queries.erasure import genes_that_stay
from learning import approvals, projects
from learning.errors import NotFound
from learning.pipeline.models import Experience
from tests.support.leftovers import tables_holding
from tests.support.tree import EVERYONE, banned_call, delete_conversation, fresh, text_rule, write

MODES = ["require_approval", "trusted_automatic"]
NPM, PNPM = "use npm, not pnpm", "use pnpm, not npm"
YAML = "never call yaml.load"
BREACH = f"remember: {YAML} because customer CANARY_77 was breached"


def say_rule(tree, person, text, conversation=None):
    return Gene.objects.get(pk=max(tree.say(person, text, conversation)["genes"]))


def seen_by(person):
    listed = person.api.get("genes").json()["items"]
    details = [person.api.get(f"genes/{gene['id']}").json() for gene in listed]
    return str([details, person.api.get("invitations").json(), person.api.get("export").json()])


@pytest.mark.parametrize("mode", MODES)
def test_a_gene_in_a_persons_own_words_is_theirs_alone(cast, tree, mode):
    cast.set_mode(mode)
    gene = say_rule(tree, cast.teacher, "remember: never assign reviews to CANARY_77")
    assert (gene.owner, tree.reach(gene), approvals.open_approval(gene)) == (
        cast.teacher.user,
        {"teacher"},
        None,
    )
    assert "CANARY_77" in seen_by(cast.teacher)
    assert "CANARY_77" not in seen_by(cast.admin) + seen_by(cast.viewer)
    assert cast.admin.api.get(f"genes/{gene.pk}").status_code == 404
    assert not Experience.objects.exists()
    with pytest.raises(NotFound):
        tree.press(cast.admin, gene, "stop")


@pytest.mark.parametrize("mode", MODES)
def test_a_personal_gene_becomes_active_for_its_owner_with_no_approval(cast, tree, mode):
    cast.set_mode(mode)
    gene = tree.press(cast.teacher, say_rule(tree, cast.teacher, NPM), "right_for_me")
    assert (gene.state, tree.reach(gene)) == ("active", {"teacher"})
    assert cast.teacher.api.get("export").json()["genes"] == []


def test_a_personal_gene_is_staged_like_any_other(cast, tree):
    cast.set_mode("stage_only")
    gene = say_rule(tree, cast.teacher, NPM)
    assert (gene.waiting, tree.reach(gene)) == ("staged", set())


def test_right_shares_it_and_approval_gives_it_to_everyone(cast, tree):
    gene = tree.press(cast.teacher, say_rule(tree, cast.teacher, NPM), "right")
    assert (gene.owner, gene.state, tree.reach(gene)) == (None, "on_trial", {"teacher"})
    assert NPM in seen_by(cast.viewer)
    assert Experience.objects.filter(input=NPM).count() == 1
    assert tree.reach(tree.approve(gene)) == EVERYONE


def test_sharing_an_active_personal_gene_does_not_skip_approval(cast, tree):
    gene = tree.press(cast.teacher, say_rule(tree, cast.teacher, NPM), "right_for_me")
    gene = tree.press(cast.teacher, gene, "share")
    assert (gene.state, tree.reach(gene), approvals.open_approval(gene).earned) == (
        "on_trial",
        {"teacher"},
        True,
    )


def test_an_admins_right_shares_and_approves_their_own(cast, tree):
    assert tree.reach(tree.press(cast.admin, say_rule(tree, cast.admin, NPM), "right")) == EVERYONE


def test_the_team_sees_an_agents_sentence_but_not_the_words_behind_it(cast, tree):
    words = "CANARY_77 keeps breaking prod with that"
    tree.say(cast.teacher, words)
    gene = tree.propose(cast.teacher, banned_call("eval"), quote=words)
    tree.approve(tree.press(cast.teacher, gene, "right"))
    assert "Never call eval" in seen_by(cast.viewer)
    assert "CANARY_77" not in seen_by(cast.viewer)
    tree.press(cast.teacher, gene, "share")
    assert "CANARY_77" in seen_by(cast.viewer)


def test_an_agent_can_keep_a_taste_personal_but_only_on_the_persons_words(cast, tree):
    taste = text_rule("Answer tersely.", "lesson") | {"audience": "personal"}
    assert cast.teacher.agent.post("proposals", taste).status_code == 422
    assert tree.teach_through_agent(cast.teacher, taste).owner == cast.teacher.user


@pytest.mark.parametrize("mode", MODES)
def test_a_personal_gene_never_loosens_the_teams(cast, tree, mode):
    cast.set_mode(mode)
    team = tree.press(cast.admin, tree.teach(cast.teacher, NPM), "right")
    own = say_rule(tree, cast.teacher, PNPM)
    assert (own.waiting, tree.reach(team), tree.invitations()) == ("team_rule", EVERYONE, [])


def test_sharing_a_contrary_gene_asks_the_admins(cast, tree):
    team = tree.approve(tree.teach(cast.teacher, NPM))
    own = tree.press(cast.teammate, say_rule(tree, cast.teammate, PNPM), "share")
    tree.answer(cast.admin, "accept")
    assert (tree.reach(team), tree.reach(own)) == (set(), EVERYONE)


def test_two_peoples_personal_genes_know_nothing_of_each_other_until_shared(cast, tree):
    first, second = (say_rule(tree, person, NPM) for person in (cast.teacher, cast.teammate))
    assert (tree.reach(first), tree.reach(second)) == ({"teacher"}, {"teammate"})
    tree.press(cast.teacher, first, "share")
    assert tree.press(cast.teammate, second, "share").cause == "duplicate"
    assert tree.reach(first) == {"teacher", "teammate"}


def test_saying_ones_personal_rule_to_the_team_replaces_it(cast, tree):
    say_rule(tree, cast.teacher, NPM)
    team = tree.teach(cast.teacher, NPM)
    assert (team.owner, tree.held_to(cast.teacher)) == (None, [team.pk])


def test_a_question_about_a_personal_gene_is_its_owners_alone(cast, tree):
    own = say_rule(tree, cast.teacher, "never call CANARY_77()")
    tree.teach_through_agent(cast.teacher, text_rule("Call anything.") | {"replaces": [own.pk]})
    assert (len(tree.inbox(cast.teacher)), tree.inbox(cast.admin)) == (1, [])
    assert "CANARY_77" not in seen_by(cast.admin)


def test_a_teammates_unapproved_rule_is_not_quoted_in_the_conversation(cast, tree):
    tree.teach(cast.teacher, NPM), tree.teach(cast.teammate, PNPM)
    lines = " ".join(tree.sync(cast.teacher, moment="prompt", conversation="talk")["notices"])
    assert "Replace it?" in lines
    assert "Use pnpm" not in lines


def test_a_member_keeps_their_rule_until_its_replacement_reaches_them_and_is_told(cast, tree):
    old, new = tree.teach(cast.teacher, NPM), tree.teach(cast.teammate, PNPM)
    tree.answer(cast.teammate, "accept")
    assert (tree.held_to(cast.teacher), tree.held_to(cast.teammate)) == ([old.pk], [new.pk])
    tree.approve(new)
    assert tree.held_to(cast.teacher) == [new.pk]
    lines = tree.sync(cast.teacher, moment="prompt", conversation="talk")["notices"]
    assert any(line.startswith(f"Retired: {old.label}") for line in lines)


def test_an_open_question_goes_to_the_admins_once_either_rule_is_approved(cast, tree, judge):
    judge.relate("pytest", "unittest", "unsure")
    tree.teach(cast.teacher, "Tests are written for pytest.")
    tree.approve(tree.teach(cast.teammate, "Tests are written for unittest."))
    assert (tree.inbox(cast.teacher), len(tree.inbox(cast.admin))) == ([], 1)


@pytest.mark.parametrize("explicit", [True, False])
def test_a_gene_that_another_person_also_taught_goes_on_in_their_words(cast, tree, explicit):
    gene = tree.teach(cast.teacher, BREACH, "talk")
    tree.say(cast.teammate, YAML, explicit=explicit)
    assert genes_that_stay(Conversation.objects.get(key="talk")) == [gene]
    delete_conversation(cast.teacher)
    assert tables_holding("CANARY_77") == set()
    assert tree.hits(cast.teammate, write("import yaml\nyaml.load(text)\n")) == [gene.pk]
    assert ("yaml" in seen_by(cast.viewer)) == explicit


def test_its_teachers_own_right_does_not_keep_erased_words(cast, tree):
    tree.press(cast.teacher, tree.teach(cast.teacher, BREACH, "talk"), "right")
    assert genes_that_stay(Conversation.objects.get(key="talk")) == []
    delete_conversation(cast.teacher)
    assert tables_holding("CANARY_77") == set()


def test_someone_who_is_removed_leaves_no_private_word_and_no_gene_on_trial(cast, tree):
    say_rule(tree, cast.teacher, "never call CANARY_77()", "talk")
    tree.turn(cast.teacher, "talk", commands=["echo CANARY_77"])
    tree.sync(
        cast.teacher,
        {"type": "instructions", "id": "i", "files": {"CLAUDE.md": "- Never CANARY_77."}},
    )
    tree.say(cast.teacher, "CANARY_77 is at it again")
    approved = tree.approve(
        tree.propose(cast.teacher, banned_call("eval"), quote="CANARY_77 is at it")
    )
    on_trial = tree.teach(cast.teacher, NPM)
    projects.set_role(cast.admin.actor, cast.project, cast.teacher.user, None)
    assert (tables_holding("CANARY_77"), Checkout.objects.exists()) == (set(), False)
    assert (fresh(on_trial).cause, tree.held_to(cast.teammate)) == ("teacher_left", [approved.pk])


def test_a_gene_that_is_personal_again_leaves_its_approval_page(cast, tree):
    gene = say_rule(tree, cast.teacher, BREACH, "talk")
    tree.say(cast.teacher, f"share {gene.label}", "talk")
    page = f"/inbox/approvals/{approvals.open_approval(gene).pk}/"
    assert "CANARY_77" in cast.viewer.pages.get(page).text
    etag = tree.view(cast.teacher)["etag"]
    tree.say(cast.teacher, "undo", "talk")
    assert [each.pages.get(page).status_code for each in (cast.viewer, cast.admin)] == [404, 404]
    assert tree.sync(cast.teacher, view=etag)["view"]["genes"][0]["personal"]


def test_an_approved_gene_takes_no_end_date_from_a_repeat(cast, tree):
    gene = tree.approve(tree.teach(cast.teacher, "never run terraform destroy", "talk"))
    assert tree.teach(cast.teacher, "never run terraform destroy until Friday").parent == gene
    delete_conversation(cast.teacher)
    assert (fresh(gene).wording.ends_at, tree.reach(gene)) == (None, EVERYONE)


@pytest.mark.parametrize("personal_first", [True, False])
def test_a_personal_gene_gives_way_just_while_the_teams_reaches_its_owner(
    cast, tree, personal_first
):
    if not personal_first:
        team = tree.teach(cast.teacher, PNPM)
    own = tree.press(cast.teammate, say_rule(tree, cast.teammate, NPM), "right_for_me")
    if personal_first:
        team = tree.teach(cast.teacher, PNPM)
    assert (tree.held_to(cast.teammate), fresh(own).state) == ([own.pk], "active")
    tree.sync(cast.teammate, moment="end")
    tree.approve(team)
    answer = tree.sync(cast.teammate, moment="end")
    assert [gene["id"] for gene in answer["view"]["genes"]] == [team.pk]
    assert "contradicts a team rule" in answer["notices"][0]
    assert tree.invitations() == []
    assert own.sentence not in cast.admin.pages.get(team.get_absolute_url()).text
    tree.press(cast.admin, team, "stop")
    assert (tree.held_to(cast.teammate), fresh(own).state) == ([own.pk], "active")


def test_the_rival_of_a_locked_text_rule_waits(cast, tree):
    rule = tree.approve(tree.teach_through_agent(cast.teacher, text_rule("Reply in French.")))
    set_locked(cast.admin.actor, rule, True)
    words = "from now on always reply in German"
    tree.say(cast.teammate, words)
    rival = text_rule("Reply in German.") | {"replaces": [rule.pk]}
    rival = tree.propose(cast.teammate, rival, quote=words)
    assert (rival.waiting, tree.reach(rule)) == ("rival", EVERYONE)
