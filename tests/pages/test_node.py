"""A gene's node, open beside the tree."""

from playwright.sync_api import expect

from genes.models import Hit
from tests.pages.browsing import button
from tests.support.tree import banned_call, fresh, text_rule


def test_a_node_shows_its_challenger_and_takes_the_answer_to_its_question(cast, tree, visit):
    old = tree.approve(tree.teach(cast.teacher, "use ruff, not flake8"))
    new = tree.teach(cast.teammate, "use flake8, not ruff")
    assert "It waits for an admin" in cast.teacher.pages.get(old.get_absolute_url()).text
    page = visit(cast.admin, "/inbox/")
    page.get_by_role("link", name="see the evidence").click()
    expect(button(page, "Replace with the new one")).to_be_visible()

    page.goto(old.get_absolute_url())
    expect(page.locator(".node p", has_text="Challenged by")).to_contain_text("flake8")
    button(page, "Keep the old one").click()
    expect(page.locator(".node")).to_contain_text("Answered: Keep the old one")
    expect(page.locator(".node")).not_to_contain_text("Open questions")
    assert fresh(new).cause == "kept_old"


def test_an_open_node_follows_its_gene_and_keeps_a_draft(cast, tree, visit):
    guard = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    lesson = tree.teach_through_agent(cast.teacher, text_rule("The office is in Oslo.", "lesson"))
    page = visit(cast.teacher, guard.get_absolute_url())
    tree.catch(cast.teacher, guard, "exec(payload)")
    button(page, "Mark false").click()
    expect(page.locator(".node .badge.warn")).to_have_text("False alarm")
    assert Hit.objects.get().verdict == "false"
    expect(page).to_have_url(guard.get_absolute_url())

    page.locator(".leaf", has_text="Oslo").click()
    page.get_by_text("Not right").click()
    page.get_by_label("What is right instead?").fill("A draft")
    with page.expect_response(
        lambda answer: "/?seen=" in answer.url and answer.status == 200 and "genes/" in answer.url
    ):
        tree.press(cast.teammate, lesson, "right")
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(page.get_by_label("What is right instead?")).to_have_value("A draft")


def test_closing_a_node_keeps_a_search_made_while_it_was_open(cast, tree, visit):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    page = visit(cast.viewer, gene.get_absolute_url())
    page.get_by_label("Search the genes").fill("exec")
    page.wait_for_url("**/?q=exec*")
    page.get_by_label("Close", exact=True).click()
    expect(page).to_have_url("/p/shop/?q=exec")


def test_on_an_old_generation_a_node_says_that_it_shows_today(cast, tree):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    tree.press(cast.teacher, gene, "stop")
    for generation, then in (0, "not in force"), (1, "on trial for teacher only"):
        page = cast.viewer.pages.get(gene.get_absolute_url(), {"generation": generation}).text
        assert f"as it is now. In generation {generation} it was {then}." in page


def test_a_refused_example_takes_the_place_of_the_last_result(cast, tree, visit):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    page = visit(cast.viewer, gene.get_absolute_url())
    page.get_by_text("Try it on your own example").click()
    button(page, "Try it").click()
    expect(page.locator("#tried")).to_contain_text("Hit")
    page.get_by_label("The file's path").fill("")
    button(page, "Try it").click()
    expect(page.locator("#tried")).to_contain_text("Not tried")
    expect(page.locator("#tried")).not_to_contain_text("Hit")
