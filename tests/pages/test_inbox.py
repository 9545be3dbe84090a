"""Review at the size of a real team."""

import re
from html import unescape
from urllib.parse import urlencode

from playwright.sync_api import expect

from genes.models import Gene, Hit
from learning.models import Approval
from tests.learning.pipeline.support import Bench
from tests.pages.browsing import approval_url, button, earned_guard
from tests.support.cast import make_cast, settle
from tests.support.tree import TreeDriver, banned_call, fresh, make_repository, text_rule


def checkboxes(person, url):
    page = person.pages.get(url).text
    return [unescape(value) for value in re.findall(r'name="item" value="([^"]+)"', page)]


def test_an_empty_tab_points_to_what_waits_in_the_others(cast, tree):
    earned_guard(tree, "exec")
    page = cast.admin.pages.get("/inbox/?show=questions").text
    assert "All done" not in page
    assert "See the 1 that waits in the others" in page


def test_the_inbox_and_its_queue_are_filtered_by_project(cast, tree):
    first = earned_guard(tree, "exec")
    earned_guard(TreeDriver(make_cast("warehouse")), "eval")
    page = cast.admin.pages.get("/inbox/?project=shop").text
    assert ("call exec" in page, "call eval" in page) == (True, False)
    assert "1 thing waits for your decision in shop" in page
    review = re.search(r'href="(/inbox/approvals/[^"]+)"', page)[1]
    answer = cast.admin.pages.post(review, {"action": "approve", **vars(tree.basis(first))})
    assert answer["Location"] == "/inbox/?project=shop"
    assert cast.outsider.pages.get("/inbox/?project=shop").status_code == 404


def test_each_selected_approval_is_decided_by_the_revision_that_was_shown(cast, tree):
    genes = [earned_guard(tree, name) for name in ("exec", "eval", "open")]
    items = checkboxes(cast.admin, "/inbox/")
    items[1] = re.sub(r"revision=\w+", "revision=0", items[1])
    form = {"item": items, "choice": "approve"}

    cast.teacher.pages.post("/inbox/decide/approvals/", form)
    assert not Approval.objects.filter(state="approved").exists()
    page = cast.admin.pages.post("/inbox/decide/approvals/", form, follow=True).text
    assert "2 approved." in page
    assert "1 not decided. This changed since you opened it" in page
    assert [fresh(gene).approved for gene in genes] == [True, False, True]


def test_what_a_row_cannot_show_in_full_is_approved_only_on_its_own_page(cast, tree):
    guard = tree.approve(earned_guard(tree, "exec"))
    narrower = banned_call("exec")["definition"] | {"exclude": ["tools/**"]}
    cast.teammate.api.post(f"genes/{guard.pk}/revisions", {"definition": narrower})
    long = text_rule("Keep commits small.") | {"text": "And more. " * 120}
    tree.press(cast.teacher, tree.teach_through_agent(cast.teacher, long), "right")
    bench = Bench(cast)
    bench.stage("v1")
    bench.activate("v1")
    waiting = Approval.objects.filter(state="open")
    assert (waiting.count(), checkboxes(cast.admin, "/inbox/")) == (3, [])

    items = [urlencode(row) for row in waiting.values("id", "revision", "baseline")]
    form = {"item": items, "choice": "approve"}
    page = cast.admin.pages.post("/inbox/decide/approvals/", form, follow=True).text
    assert (page.count("1 not decided. Open it"), waiting.count()) == (3, 3)


def test_a_bad_selection_decides_nothing(cast, tree):
    earned_guard(tree, "exec")
    [item] = checkboxes(cast.admin, "/inbox/")
    for items, choice, refusal in [
        ([], "approve", "Select at least one"),
        ([item] * 201, "approve", "at most 200"),
        ([item, "id=x"], "approve", "whole number"),
        ([item], "deny", "Say why"),
        ([item], "accept", "valid choice"),
    ]:
        answer = cast.admin.pages.post(
            "/inbox/decide/approvals/", {"item": items, "choice": choice}
        )
        assert (answer.status_code, refusal in answer.text) == (422, True), refusal
    assert Approval.objects.get().state == "open"


def test_questions_and_held_hits_are_decided_many_at_once(cast, tree):
    guard = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    for duty in "Rotate the logs.", "Review the backlog.":
        tree.teach_through_agent(
            cast.teacher, text_rule(duty, "schedule") | {"cadence": "0 9 * * 1"}
        )
        tree.catch(cast.teacher, guard, held=True)
    for kind, choice in ("questions", "accept"), ("hits", "false"):
        form = {"item": checkboxes(cast.teacher, f"/inbox/?show={kind}"), "choice": choice}
        cast.teacher.pages.post(f"/inbox/decide/{kind}/", form)
    assert Gene.objects.filter(duty__isnull=False).count() == 2
    assert Hit.objects.filter(verdict="false").count() == 2


def test_an_admin_selects_by_keyboard_and_approves_the_rest_at_once(cast, tree, visit):
    genes = [earned_guard(tree, name) for name in ("exec", "eval", "open")]
    page = visit(cast.admin, "/inbox/")
    expect(page.locator(".inbox")).to_contain_text("Catches a call to eval")
    expect(button(page, "Approve the selected")).to_be_hidden()
    for key in "jjx":
        page.keyboard.press(key)
    page.keyboard.press("d")
    page.keyboard.type("we need eval")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("1 denied")
    page.get_by_label("Select these 2").check()
    button(page, "Approve the selected").click()
    expect(page.get_by_text("All done")).to_be_visible()
    assert [fresh(gene).state for gene in genes] == ["active", "did_not_pass", "active"]


def test_an_approval_leads_with_plain_words_samples_and_the_replay(cast, tree, tmp_path):
    repository = make_repository(tmp_path, {"a.py": "x = 1\n"})
    for files in {"b.py": "exec(legacy)\n"}, {"c.py": "y = 2\n"}:
        make_repository(repository, files)
    tree.set_repository(repository)
    page = cast.admin.pages.get(approval_url(earned_guard(tree, "exec"))).text
    order = ["Catches a call to", "# exec(1)", "1 of the last 2 commits", "exec(legacy)", ">Why<"]
    assert [words for words in order if words not in page] == []
    places = [page.index(words) for words in order]
    assert places == sorted(places)
    assert "never matched" not in page
    idle = cast.admin.pages.get(approval_url(earned_guard(tree, "eval"))).text
    assert "never matched anything real" in idle


def test_imported_lines_wait_in_the_inbox_as_one_thing(cast):
    lines = [{"file": "AGENTS.md", "text": f"Never call {name}."} for name in ("exec", "eval")]
    cast.teacher.agent.post("rule-imports", {"lines": lines})
    settle()
    page = cast.admin.pages.get("/inbox/?project=shop").text
    assert ("1 thing waits" in page, "2 imported lines" in page) == (True, True)
    assert "imported lines" not in cast.teammate.pages.get("/inbox/").text


def test_a_members_stop_on_an_approved_rule_asks_the_admins_who_answer_in_the_inbox(cast, tree):
    gene = tree.approve(tree.teach_through_agent(cast.teacher, banned_call("exec")))
    answer = cast.teammate.pages.post(gene.get_absolute_url(), {"action": "stop"}, follow=True)
    assert "the admins have been asked" in answer.text
    assert "Switch off" not in cast.teammate.pages.get("/inbox/").text
    assert "Switch off" in cast.admin.pages.get("/inbox/").text
    cast.admin.pages.post(f"/inbox/invitations/{tree.invitations()[0].pk}/", {"choice": "accept"})
    assert fresh(gene).state == "retired"


def test_a_held_hit_waits_in_the_inbox_of_its_person_alone(cast, tree):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    hit = tree.catch(cast.teacher, gene, "exec(payload)", held=True)
    assert "exec(payload)" in cast.teacher.pages.get("/inbox/").text
    assert "exec(payload)" not in cast.admin.pages.get("/inbox/").text
    form = {"verdict": "real", "next": "/inbox/"}
    assert "All done" in cast.teacher.pages.post(f"/p/shop/hits/{hit.pk}/", form, follow=True).text
    assert Hit.objects.get().verdict == "real"


def test_a_suggestion_becomes_a_gene_in_one_click(cast, tree):
    tree.say(cast.teacher, "never call exec in this repo", imported=True)
    action = re.search(r"/inbox/suggestions/\d+/", cast.teacher.pages.get("/inbox/").text)[0]
    assert "exec" not in cast.admin.pages.get("/inbox/").text
    cast.teacher.pages.post(action, {"answer": "yes"})
    settle()
    assert Gene.objects.get().state == "on_trial"


def test_a_denial_needs_a_reason_and_own_work_may_need_a_second_person(cast, tree):
    gene = tree.teach_through_agent(cast.admin, banned_call("exec"))
    policy = {"needs_second_person": "on", "retention_days": 7, "daily_model_calls": 10}
    cast.admin.pages.post("/p/shop/settings/", policy)
    url = re.search(r"/inbox/approvals/\d+/", cast.admin.pages.get("/inbox/").text)[0]
    assert "another admin must approve" in cast.admin.pages.get(url).text
    for action, status in ("approve", 403), ("deny", 422):
        form = {"action": action, **vars(tree.basis(gene))}
        assert cast.admin.pages.post(url, form).status_code == status
    assert fresh(gene).state == "on_trial"
