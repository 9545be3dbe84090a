"""A decision belongs to what was on the screen."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client
from playwright.sync_api import expect

from genes.models import Hit, Message
from learning.models import Approval, Submission
from tests.pages.browsing import PHONE, approval_url, button, centre, earned_guard
from tests.support.tree import banned_call, text_rule


def token_on(person, url):
    page = person.pages.get(url).text
    return {"csrfmiddlewaretoken": re.search(r'"csrfmiddlewaretoken" value="(\w+)"', page)[1]}


def test_a_form_sent_twice_counts_once_and_leads_to_the_same_page(cast):
    form = token_on(cast.teacher, "/p/shop/") | {"rule": "never call exec"}
    answers = [cast.teacher.pages.post("/p/shop/teach/", form) for _ in range(2)]
    assert [answer["Location"] for answer in answers] == ["/p/shop/", "/p/shop/"]
    assert Message.objects.count() == 1
    assert "exec" not in str(list(Submission.objects.values()))

    cast.teacher.pages.post("/p/shop/teach/", form | token_on(cast.teacher, "/p/shop/"))
    assert Message.objects.count() == 2


def test_a_form_sent_four_times_at_once_counts_once(cast):
    form = token_on(cast.teacher, "/p/shop/") | {"rule": "never call exec"}

    def send(_):
        client = Client()
        client.cookies.update(cast.teacher.pages.cookies)
        try:
            return client.post("/p/shop/teach/", form).status_code
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(send, range(4))) == [302] * 4
    assert Message.objects.count() == 1


def test_a_refused_form_and_a_change_of_mind_are_sent_again(cast, tree):
    hit = tree.catch(cast.teacher, tree.teach_through_agent(cast.teacher, banned_call("exec")))
    token, url = token_on(cast.teacher, "/p/shop/"), f"/p/shop/hits/{hit.pk}/"
    for verdict, status in ("x", 422), ("x", 422), ("real", 302), ("false", 302), ("real", 302):
        assert cast.teacher.pages.post(url, token | {"verdict": verdict}).status_code == status
    assert Hit.objects.get().verdict == "real"


def click_twice(page, target, gap):
    spot = centre(target)
    page.mouse.click(*spot)
    page.wait_for_timeout(gap)
    page.mouse.click(*spot)
    expect(page.locator("[data-cover], form.sending, form.htmx-request")).to_have_count(0)


def test_a_double_click_approves_one_gene_and_a_deliberate_click_the_next(cast, tree, visit):
    genes = [earned_guard(tree, name) for name in ("exec", "eval", "open", "exit", "quit")]
    urls = [approval_url(gene) for gene in genes]
    page = visit(cast.admin, urls[0])
    approve = button(page, "Approve for everyone")
    for decided, gap in enumerate((20, 150, 400), 1):
        click_twice(page, approve, gap)
        expect(page).to_have_url(urls[decided])
        assert Approval.objects.filter(state="approved").count() == decided
    approve.click()
    approve.click()
    expect(page.get_by_text("All done")).to_be_visible()


@pytest.mark.parametrize("options", [{}, {"viewport": PHONE}], ids=["desk", "phone"])
def test_a_double_click_answers_one_question_in_the_inbox(cast, tree, visit, options):
    for duty in "Rotate the logs.", "Review the backlog.", "Renew the keys.", "Water the fern.":
        draft = text_rule(duty, "schedule") | {"cadence": "0 9 * * 1"}
        tree.teach_through_agent(cast.teacher, draft)
    page = visit(cast.teacher, "/inbox/", **options)
    for left, gap in (3, 150), (2, 400):
        click_twice(page, button(page, "Schedule").first, gap)
        expect(button(page, "Schedule")).to_have_count(left)
        assert len(tree.invitations()) == left


def test_a_save_breaks_no_content_policy_after_a_field_was_resized(cast, visit):
    page = visit(cast.teacher, "/p/shop/")
    page.get_by_label("Teach a rule").fill("never call exec")
    page.get_by_label("Teach a rule").evaluate("field => field.style.height = '10rem'")
    button(page, "Teach").click()
    expect(page.get_by_role("status")).to_contain_text("Noted")
