import pytest

from genes.actions import following
from genes.models import Gene
from genes.queries.figures import Scope
from genes.tasks.periodic import start_comparisons
from learning import projects
from learning.accounts import tokens
from learning.accounts.access import SYSTEM
from learning.errors import Conflict, InvalidInput, NotAllowed, NotFound
from tests.support.cast import make_cast, settle
from tests.support.tree import TreeDriver, fresh, new_id, text_rule, write

PRINT = write("print(1)\n")


@pytest.fixture
def company(cast):
    tree = TreeDriver(make_cast("company"))
    following.follow(cast.admin.actor, cast.project, tree.project)
    return tree


@pytest.fixture
def rule(company):
    return company.approve(company.teach(company.cast.teacher, "never call print()"))


def test_what_is_active_for_everyone_holds_in_a_follower_with_its_origin(cast, tree, rule):
    projects.set_role(SYSTEM, rule.project, cast.teammate.user, None)
    [gene] = tree.view(cast.teammate)["genes"]
    assert (gene["id"], gene["origin"]) == (rule.pk, "company")
    assert tree.hits(cast.teammate, PRINT) == [rule.pk]
    assert [gene["id"] for gene in cast.viewer.api.get("export").json()["genes"]] == [rule.pk]


def test_nothing_unapproved_or_personal_crosses(cast, tree, company):
    teacher = company.cast.teacher
    company.teach(teacher, "never call eval()")
    [personal] = Gene.objects.filter(pk__in=company.say(teacher, "never call exec()")["genes"])
    assert company.press(teacher, personal, "right_for_me").state == "active"
    assert (tree.held_to(cast.teacher), len(company.held_to(teacher))) == ([], 2)


def test_a_change_in_the_origin_outdates_a_followers_view(cast, tree, company, rule):
    etag = tree.view(cast.teacher)["etag"]
    assert tree.sync(cast.teacher, view=etag)["view"] is None
    company.press(company.cast.admin, rule, "erase")
    view = tree.sync(cast.teacher, view=etag)["view"]
    assert (view["genes"], view["erasures"] > 0, tree.hits(cast.teacher, PRINT)) == ([], True, [])


def test_an_admin_switches_one_off_for_their_project_and_those_behind_it(cast, tree, company, rule):
    behind = TreeDriver(make_cast("team"))
    following.follow(cast.admin.actor, behind.project, cast.project)

    def holds():
        return [bool(each.held_to(each.cast.teacher)) for each in (company, tree, behind)]

    assert holds() == [True, True, True]
    with pytest.raises(NotAllowed):
        following.switch_followed_gene(cast.teacher.actor, cast.project, rule.pk, on=False)
    before = tree.generation()
    following.switch_followed_gene(cast.admin.actor, cast.project, rule.pk, on=False)
    assert (holds(), tree.generation()) == ([True, False, False], before + 1)
    following.follow(cast.admin.actor, behind.project, company.project)
    assert holds() == [True, False, True]
    following.switch_followed_gene(cast.admin.actor, cast.project, rule.pk, on=True)
    assert holds() == [True, True, True]


def test_a_cycle_is_refused(cast, company):
    third = make_cast("third").project
    following.follow(cast.admin.actor, company.project, third)
    for follower in third, company.project, cast.project:
        with pytest.raises(InvalidInput, match="itself"):
            following.follow(cast.admin.actor, follower, cast.project)


def test_following_takes_a_signed_in_admin_who_sees_the_origin(cast):
    hidden = projects.create_project(cast.outsider.actor, "hidden")
    with pytest.raises(NotFound):
        following.follow(cast.admin.actor, cast.project, hidden)
    for actor in cast.teacher.actor, tokens.authenticate(cast.admin.api.token):
        with pytest.raises(NotAllowed):
            following.follow(actor, cast.project, make_cast(new_id()).project)


def test_unfollowing_or_deleting_the_origin_ends_its_rules(cast, tree, company, rule):
    following.unfollow(cast.admin.actor, cast.project, company.project)
    assert tree.hits(cast.teacher, PRINT) == []
    following.follow(cast.admin.actor, cast.project, company.project)
    tree.turn(cast.teacher, hits=[{"id": "hit", "gene": rule.pk}])
    projects.delete_project(cast.admin.actor, company.project)
    assert tree.hits(cast.teacher, PRINT) == []
    settle()


def test_a_followers_hits_and_exceptions_stay_in_its_own_project(cast, tree, company, rule):
    hit = {"id": "hit", "gene": rule.pk, "path": "canary4.py", "line": 1, "excerpt": "print(4)"}
    tree.turn(cast.teacher, ran=[rule.pk], hits=[hit])
    for _ in range(3):
        tree.say(cast.teacher, f"allow {rule.label}", "work")
    tree.say(cast.teacher, f"stop {rule.label}", "work")
    [stored] = Scope(cast.viewer.actor, [cast.project]).followed_hits()
    assert (stored.path, stored.outcome) == ("canary4.py", "allowed")
    assert (rule.hits.count(), fresh(rule).runs, company.invitations()) == (0, 0, [])
    assert "canary4" not in cast.admin.pages.get(rule.get_absolute_url()).text
    assert "switch it off" in tree.sync(cast.teacher, moment="end")["notices"][-1]


def test_a_person_keeps_a_personal_gene_for_all_their_projects(cast, tree):
    other = TreeDriver(make_cast("other"))
    [gene] = Gene.objects.filter(pk__in=tree.say(cast.teacher, "never call print()")["genes"])
    assert other.hits(other.cast.teacher, PRINT) == []
    following.keep_everywhere(cast.teacher.actor, gene, True)
    assert (other.hits(other.cast.teacher, PRINT), other.reach(gene)) == ([gene.pk], {"teacher"})
    assert other.cast.teacher.agent.get("export").json()["genes"] == []
    other.cast.set_mode("stage_only")
    assert other.hits(other.cast.teacher, PRINT) == []
    with pytest.raises(Conflict):
        following.keep_everywhere(
            cast.teacher.actor, tree.teach(cast.teacher, "never call f()"), True
        )


def test_a_gene_proposed_in_another_project_needs_that_projects_approval(cast, tree):
    other = TreeDriver(make_cast("other"))
    gene = tree.approve(tree.teach(cast.teacher, "never call print()"))
    copy, again = (
        following.propose_elsewhere(cast.teammate.actor, gene, other.project) for _ in range(2)
    )
    settle()
    assert (copy, fresh(copy).kind, other.reach(copy)) == (again, "guard", {"teammate"})
    with pytest.raises(NotAllowed):
        following.propose_elsewhere(cast.viewer.actor, gene, other.project)


def test_the_opposite_of_a_followed_gene_passes_only_once_that_is_off(cast, tree, company):
    followed = company.approve(company.teach(company.cast.teacher, "use pnpm, not npm"))
    refused = tree.teach(cast.teacher, "use npm, not pnpm")
    assert (refused.cause, tree.held_to(cast.teacher)) == ("conflict", [followed.pk])
    assert followed.label in refused.gates.get(number=2).detail
    following.switch_followed_gene(cast.admin.actor, cast.project, followed.pk, on=False)
    own = tree.teach(cast.teacher, "use npm, not pnpm")
    assert tree.held_to(cast.teacher) == [own.pk]


def test_the_api_lists_a_followed_gene_with_its_project_and_none_of_its_record(cast, rule):
    [listed] = cast.viewer.api.get("genes").json()["items"]
    assert (listed["id"], listed["project"]) == (rule.pk, "company")
    assert listed["url"].endswith(f"/p/shop/genes/{rule.pk}/")
    shown = cast.viewer.api.get(f"genes/{rule.pk}").json()
    assert (shown["definition"], shown["quotes"], shown["gates"]) == (
        rule.wording.definition,
        [],
        [],
    )


@pytest.mark.parametrize("way", ["revisions", "withdrawal"])
def test_a_followed_gene_is_not_changed_from_a_follower_and_the_refusal_says_why(cast, rule, way):
    answer = cast.admin.api.post(f"genes/{rule.pk}/{way}", {})
    assert (answer.status_code, "switch it off" in answer.text) == (409, True)


def test_a_reader_is_shown_followed_rules_and_a_repeat_of_one_adds_nothing(cast, tree, rule):
    words = "from now on no more print calls"
    tree.say(cast.teacher, words, "talk")
    assert rule.label in tree.sync(cast.teacher, moment="prompt", conversation="talk")["invitation"]
    named = tree.propose(cast.teacher, text_rule("Log instead."), quote=words, repeats=[rule.pk])
    plain = tree.teach(cast.teammate, "never call print()")
    assert [(each.cause, each.parent) for each in (named, plain)] == [("duplicate", None)] * 2
    assert (rule.label in plain.reason, tree.held_to(cast.teammate)) == (True, [rule.pk])


def test_a_rule_that_asks_more_than_a_followed_one_stays(cast, tree, rule):
    assert tree.teach(cast.teacher, "never call print() or eval()").in_force


def test_a_rule_that_is_said_to_replace_a_followed_one_does_not_pass(cast, tree, rule):
    gene = tree.teach_through_agent(
        cast.teacher, text_rule("Show output.") | {"replaces": [rule.pk]}
    )
    assert (gene.cause, tree.held_to(cast.teacher)) == ("conflict", [rule.pk])


def test_a_model_that_withdraws_a_followed_gene_changes_nothing(cast, tree, rule, model_server):
    model_server.use_author(lambda task, given: {"genes": [], "withdraw": [rule.pk]})
    assert tree.say(cast.teacher, "forget the print rule", explicit=True)["settled"]
    answer = tree.sync(cast.teacher, moment="end")
    assert (fresh(rule).state, "switch it off" in answer["notices"][-1]) == ("active", True)


def test_an_older_rule_that_a_followed_one_contradicts_is_questioned(cast, tree, company):
    own = tree.approve(tree.teach(cast.teacher, "use npm, not pnpm"))
    followed = company.approve(company.teach(company.cast.teacher, "use pnpm, not npm"))
    start_comparisons(0)
    settle()
    assert [(each.gene, each.cause) for each in tree.inbox(cast.admin)] == [
        (own, "opposes_followed")
    ]
    following.switch_followed_gene(cast.admin.actor, cast.project, followed.pk, on=False)
    settle()
    assert tree.invitations() == []


@pytest.mark.parametrize("explicit", [True, False])
def test_a_gene_kept_for_all_projects_gives_way_to_a_projects_opposite(cast, tree, explicit):
    other = TreeDriver(make_cast("other"))
    [kept] = Gene.objects.filter(pk__in=tree.say(cast.teacher, "use npm, not pnpm")["genes"])
    following.keep_everywhere(cast.teacher.actor, kept, True)
    there = other.say(other.cast.teacher, "use pnpm, not npm", explicit=explicit)["genes"]
    assert (other.held_to(other.cast.teacher), tree.held_to(cast.teacher)) == (there, [kept.pk])
