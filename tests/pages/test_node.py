"""A gene's node, open beside the tree."""

from playwright.sync_api import expect

from genes.models import Gene, Hit, Skill
from tests.pages.browsing import approval_url, button
from tests.support.cast import settle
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


def test_a_stopped_rule_is_taught_again_in_one_click_and_needs_a_new_approval(cast, tree):
    gene = tree.approve(tree.teach_through_agent(cast.teacher, banned_call("exec")))
    url, form = gene.get_absolute_url(), {"target": "shop"}
    assert cast.teammate.pages.post(f"{url}propose/", form).status_code == 409
    assert "Teach it again" in cast.admin.pages.post(url, {"action": "stop"}, follow=True).text
    cast.teammate.pages.post(f"{url}propose/", form)
    settle()
    again = Gene.objects.live().get()
    assert (again.draft().definition, tree.reach(again)) == (gene.draft().definition, {"teammate"})


def test_a_node_says_what_it_cannot_know_and_why_an_action_is_disabled(cast, tree):
    rule = tree.teach_through_agent(cast.teacher, text_rule("Keep commits small."))
    guard = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    node = cast.teacher.pages.get(rule.get_absolute_url()).text
    assert "only Right can confirm a text rule" in node
    assert "Deep check: Only a model can tell" in node
    node = cast.viewer.pages.get(guard.get_absolute_url()).text
    assert "genetree repository shop" in node
    assert "Viewers can only read" in node


def test_an_admins_right_approves_only_the_revision_that_was_shown(cast, tree):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    url, shown = gene.get_absolute_url(), vars(tree.basis(gene))
    stale = cast.admin.pages.post(url, {"action": "right", **shown, "revision": "0"})
    assert (stale.status_code, fresh(gene).level, fresh(gene).approved) == (409, 0, False)
    cast.admin.pages.post(url, {"action": "right", **shown})
    assert fresh(gene).state == "active"


def test_not_right_rewrites_a_lesson_and_erasing_needs_confirmation(cast, tree):
    lesson = tree.teach_through_agent(cast.teacher, text_rule("The office is in Oslo.", "lesson"))
    url = lesson.get_absolute_url()
    cast.teacher.pages.post(url, {"action": "not_right", "text": "The office is in Bergen."})
    settle()
    assert fresh(lesson).children.get().state == "on_trial"
    assert cast.admin.pages.post(url, {"action": "erase"}).status_code == 422
    assert "Oslo" in cast.admin.pages.get(url).text
    erased = cast.admin.pages.post(url, {"action": "erase", "confirmed": "on"}, follow=True)
    assert "Oslo" not in erased.text


def test_a_rule_moves_to_another_skill_and_a_skill_is_imported(cast, tree, tmp_path):
    rule = tree.teach_through_agent(cast.teacher, text_rule("Tag each release."))
    pages, url = cast.admin.pages, "/p/shop/settings/skills/"
    pages.post(url, {"action": "create", "title": "Releases", "description": "For releases."})
    releases = Skill.objects.get(title="Releases")
    pages.post(rule.get_absolute_url(), {"action": "move", "skill": releases.pk})
    pages.post(url, {"action": "disable", "skill": releases.pk})
    assert fresh(rule).cause == "skill_disabled"
    (tmp_path / "SKILL.md").write_text("---\nname: pdf\ndescription: For PDFs.\n---\nBody")
    with (tmp_path / "SKILL.md").open("rb") as file:
        assert (
            "pdf is imported"
            in pages.post(url, {"action": "import", "file": file}, follow=True).text
        )


def test_look_alikes_are_shown_on_the_node_and_to_the_approver(cast, tree):
    first = tree.teach(cast.teacher, "run the unit tests before you commit")
    other = tree.teach(cast.teacher, "our prices are stored in cents")
    second = tree.teach(cast.teammate, "run the linter and the unit tests before you push")
    for url in second.get_absolute_url(), approval_url(second):
        similar = cast.admin.pages.get(url).text.partition("Similar rules")[2]
        assert (first.sentence in similar, other.sentence in similar) == (True, False)
