"""Rules that cross projects, on the pages."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from genes.models import Gene
from learning import projects
from learning.accounts.access import SYSTEM
from learning.models import Approval
from tests.pages.browsing import button
from tests.support.cast import make_cast, settle
from tests.support.tree import TreeDriver, banned_call, fresh, new_id, text_rule, write

FOLLOWING = "/p/shop/settings/following/"


@pytest.fixture
def company(cast):
    """The viewer of the shop has no role here."""
    company = make_cast("company")
    projects.set_role(SYSTEM, company.project, company.viewer.user, None)
    return TreeDriver(company)


@pytest.fixture
def rule(company):
    return company.approve(company.teach(company.cast.teacher, "never call exec"))


def follow(cast):
    return cast.admin.pages.post(FOLLOWING, {"action": "follow", "origin": "company"})


def test_an_admin_follows_a_project_and_switches_one_of_its_genes_off(cast, tree, rule, visit):
    page = visit(cast.admin, FOLLOWING)
    page.get_by_label("Project to follow").select_option("company")
    button(page, "Follow").click()
    expect(page.get_by_text("from company")).to_be_visible()
    assert tree.hits(cast.teammate, write("exec(1)")) == [rule.pk]

    page.get_by_role("link", name="Tree", exact=True).click()
    page.locator(".leaf", has_text="from company").click()
    button(page, "Switch off in shop").click()
    expect(page.locator(".node")).to_contain_text("Switched off here")
    assert tree.hits(cast.teammate, write("exec(1)")) == []

    page.goto(FOLLOWING)
    button(page, "Switch on").click()
    expect(button(page, "Switch off")).to_be_visible()
    button(page, "Stop following").click()
    expect(page.get_by_text("It follows no project")).to_be_visible()
    assert tree.hits(cast.teammate, write("exec(1)")) == []


def test_only_the_rule_crosses_and_hits_stay_where_they_happened(cast, tree, company, rule):
    unapproved = company.teach_through_agent(company.cast.teacher, banned_call("eval"))
    company.catch(company.cast.teacher, rule, "exec(payroll)")
    follow(cast)
    tree.turn(cast.teacher, hits=[{"id": new_id(), "gene": rule.pk, "excerpt": "exec(cart)"}])

    node = cast.viewer.pages.get(f"/p/shop/genes/{rule.pk}/").text
    assert [word in node for word in (rule.sentence, "exec(cart)")] == [True, True]
    assert [word in node for word in ("payroll", "<blockquote", "/p/company/")] == [False] * 3
    assert cast.admin.pages.post(f"/p/shop/genes/{rule.pk}/", {"action": "stop"}).status_code == 403
    assert "exec(cart)" not in cast.admin.pages.get(rule.get_absolute_url()).text
    assert "1 more" in cast.viewer.pages.get("/p/shop/impact/").text
    assert cast.viewer.pages.get(f"/p/shop/genes/{unapproved.pk}/").status_code == 404

    hits = "/p/shop/hits/?show=followed"
    assert rule.sentence in cast.viewer.pages.get(hits).text
    cast.admin.pages.post(FOLLOWING, {"action": "unfollow", "origin": "company"})
    assert rule.sentence not in cast.viewer.pages.get(hits).text


def test_a_cycle_is_refused_with_its_cause(cast, company):
    follow(cast)
    form = {"action": "follow", "origin": "shop"}
    answer = cast.admin.pages.post("/p/company/settings/following/", form)
    assert (answer.status_code, "would follow itself" in answer.text) == (422, True)


def test_a_personal_gene_is_kept_for_all_of_ones_projects(cast, tree, company):
    taste = tree.propose(
        cast.teacher, text_rule("Answer briefly.", "lesson"), **said(tree), audience="personal"
    )
    cast.teacher.pages.post(taste.get_absolute_url(), {"action": "everywhere", "on": "true"})
    for url in "/p/company/", f"/p/company/genes/{taste.pk}/":
        assert "Answer briefly" in cast.teacher.pages.get(url).text
        assert "Answer briefly" not in cast.admin.pages.get(url).text


def said(tree):
    tree.say(tree.cast.teacher, "hm, that was a long answer?")
    return {"quote": "that was a long answer?"}


def test_a_recurring_problem_leads_to_proposing_its_gene_elsewhere(cast, tree, company, visit):
    for _ in range(2):
        tree.teach(cast.teacher, "never call exec")
    page = visit(cast.teacher, "/settings/system-evolution/")
    page.get_by_role("link", name="Propose it elsewhere").click()
    page.get_by_role("combobox").select_option("company")
    button(page, "Propose it").click()
    expect(page.get_by_role("status").first).to_contain_text("Proposed in company")
    settle()
    assert company.reach(Gene.objects.get(project=company.project)) == {"teacher"}


def test_an_old_generation_shows_the_followed_genes_that_held_in_it(cast, tree, company, rule):
    def held_in(generation):
        page = cast.viewer.pages.get("/p/shop/", {"generation": generation}).text
        return {name for name in ("exec", "eval", "payroll") if name in page}

    follow(cast)
    company.approve(company.teach(company.cast.teacher, "never call eval"))
    for on in "false", "true":
        cast.admin.pages.post(f"/p/shop/genes/{rule.pk}/switch/", {"on": on})
    cast.admin.pages.post(FOLLOWING, {"action": "unfollow", "origin": "company"})
    company.cast.admin.api.post(f"genes/{rule.pk}/revisions", {"sentence": "Mind the payroll."})
    settle()
    [edit] = Approval.objects.filter(state="open").values("id", "revision", "baseline")
    form = {"item": urlencode(edit), "choice": "approve"}
    cast.admin.pages.post("/inbox/decide/approvals/", form)
    assert fresh(rule).sentence == "Mind the payroll."

    both = {"exec", "eval"}
    assert [held_in(number) for number in range(5)] == [set(), both, {"eval"}, both, set()]
    compared = cast.viewer.pages.get("/p/shop/generations/compare/?from=3").text
    assert ("0 added, 2 removed" in compared, "payroll" in compared) == (True, False)
    node = cast.viewer.pages.get(f"/p/shop/genes/{rule.pk}/?generation=3").text
    assert ("It no longer does" in node, "payroll" in node) == (True, False)
    assert cast.viewer.pages.get(f"/p/shop/genes/{rule.pk}/?generation=4").status_code == 404
