import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from genes.models import Gene
from learning.models import Approval
from tests.learning.pipeline.support import Bench
from tests.pages.browsing import PHONE, PHONE_FAULTS, approval_url, button, earned_guard
from tests.pages.world import page_urls
from tests.support.cast import settle
from tests.support.tree import banned_call, fresh, text_rule


def test_a_member_teaches_watches_it_verify_tries_it_and_reviews_it(cast, tree, visit):
    page = visit(cast.teacher, "/p/shop/")
    expect(page.locator("#tree")).to_contain_text(re.compile(r"genetree connect .* --project shop"))
    tree.sync(cast.teacher)
    expect(page.locator("#tree")).to_contain_text("The first event has arrived")
    expect(page.locator("#checkouts")).to_contain_text("on claude")

    page.get_by_label("Teach a rule").fill("never call print")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_role("status")).to_contain_text("Noted")
    page.get_by_label("Teach a rule").fill("a draft that must survive")
    settle()
    leaf = page.locator(".leaf")
    expect(leaf).to_contain_text("On trial")
    expect(page.get_by_label("Teach a rule")).to_have_value("a draft that must survive")

    leaf.click()
    gene = Gene.objects.get()
    expect(page).to_have_url(gene.get_absolute_url())
    expect(leaf).to_have_attribute("aria-current", "true")
    page.get_by_text("Try it on your own example").click()
    for sample, verdict in ("print(2)", "Hit on line 1"), ("# print(2)", "It passes"):
        page.get_by_label("Its text").fill(sample)
        button(page, "Try it").click()
        expect(page.locator("#tried")).to_contain_text(verdict)

    button(page, "Right").click()
    expect(page.locator(".node")).to_contain_text("waits for an admin's approval")
    expect(button(page, "Right")).to_be_disabled()
    button(page, "Stop using").click()
    expect(leaf).to_contain_text("Retired")
    assert tree.reach(gene) == set()

    page.go_back()
    expect(page.get_by_label("Teach a rule")).to_be_visible()
    page.go_forward()
    expect(page.locator(".node")).to_contain_text("Someone stopped using it")


def test_an_admin_approves_and_denies_down_the_queue_by_keyboard_alone(cast, tree, visit):
    first, second = earned_guard(tree, "exec"), earned_guard(tree, "breakpoint")
    page = visit(cast.admin, "/")
    expect(page.locator("#inbox-count")).to_have_text("2")
    page.keyboard.press("i")
    page.wait_for_url("/inbox/")
    for key in "j", "j", "k", "Enter":
        page.keyboard.press(key)
    page.wait_for_url(approval_url(first))
    expect(page.get_by_label("Queue")).to_contain_text("1 of 2")

    following = approval_url(second)
    page.keyboard.press("a")
    expect(button(page, "Approve for everyone")).to_be_focused()
    assert not fresh(first).approved
    page.keyboard.press("Enter")
    page.wait_for_url(following)
    page.keyboard.press("d")
    page.keyboard.type("a debugger is fine")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("All done")).to_be_visible()

    assert tree.reach(first) == {"admin", "teacher", "teammate"}
    assert (fresh(second).state, fresh(second).reason) == ("did_not_pass", "a debugger is fine")


def test_the_tree_is_searched_folded_opened_and_closed_by_keyboard_alone(cast, tree, visit):
    wanted = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    tree.teach_through_agent(cast.teacher, text_rule("Keep commits small."))
    page = visit(cast.viewer, "/p/shop/")
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page.locator(".node")).to_be_focused()
    expect(page).to_have_url(wanted.get_absolute_url())
    page.keyboard.press("Escape")
    expect(page.locator(".leaf").first).to_be_focused()
    expect(page).to_have_url("/p/shop/")

    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    tree.teach_through_agent(cast.teacher, text_rule("The office is in Oslo.", "lesson"))
    expect(page.get_by_text("The office is in Oslo.")).to_be_visible()
    expect(page.locator(".leaf").first).to_be_hidden()

    page.keyboard.press("/")
    page.keyboard.type("COMMITS")
    expect(page.locator(".leaf")).to_have_text([re.compile("Keep commits small")])
    page.reload()
    expect(page.locator(".leaf")).to_have_count(1)

    page.keyboard.press("?")
    page.get_by_label("Use single-key shortcuts").uncheck()
    page.keyboard.press("Escape")
    page.keyboard.press("/")
    expect(page.get_by_label("Search the genes")).not_to_be_focused()


def test_a_stale_approval_is_refused_and_shows_the_fresh_difference(cast, visit):
    bench = Bench(cast)
    bench.release("v1", "Answer briefly.")
    for version, content in ("v2", "Answer kindly."), ("v3", "Answer in French."):
        bench.stage(version, content)
        bench.activate(version)
    page = visit(cast.admin, f"/inbox/approvals/{bench.approval('v2').pk}/")
    expect(page.locator(".diff del")).to_have_text("briefly")
    bench.approve("v3")

    page.get_by_role("button", name="Approve").click()
    expect(page.get_by_role("status")).to_contain_text("This changed since you opened it")
    expect(page.locator(".diff")).to_contain_text("French")
    assert bench.active() == "v3"


def test_an_admin_rolls_back_to_an_earlier_version(cast, visit):
    bench = Bench(cast)
    bench.release("v1")
    bench.release("v2")
    page = visit(cast.admin, f"{bench.page}versions/v1/")
    button(page, "Roll back to v1").click()
    expect(page.get_by_role("status")).to_contain_text("v1 is active")
    assert bench.states() == {"v1": "active", "v2": "rolled_back"}


def test_staff_find_a_gene_on_the_admins_tree_and_stop_it(cast, tree, visit):
    gene = tree.approve(earned_guard(tree, "exec"))
    page = visit(cast.staff, "/admin/")
    page.get_by_role("link", name="System evolution").click()
    expect(page.get_by_text("Signals per project")).to_be_visible()
    page.get_by_role("link", name="Projects", exact=True).click()
    page.get_by_role("link", name="Show the tree").click()
    page.locator(".leaf").click()
    expect(page.locator(".field-sentence")).to_contain_text("Never call exec")

    page.goto("/admin/genes/gene/?q=exec")
    page.locator(".action-select").check()
    page.get_by_label("Action:").select_option("stop")
    button(page, "Go").click()
    expect(page.locator(".messagelist")).to_contain_text("done")
    assert (fresh(gene).state, tree.reach(gene)) == ("retired", set())


def test_a_failed_request_says_why_and_keeps_what_was_typed(cast, visit):
    page = visit(cast.admin, "/")
    page.get_by_label("Name").fill("shop")
    button(page, "Create project").click()
    expect(page.get_by_role("alert")).to_contain_text("The name shop is taken")
    page.context.set_offline(True)
    button(page, "Create project").click()
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    expect(page.get_by_label("Name")).to_have_value("shop")


def test_reviewing_works_on_a_phone_without_javascript(cast, tree, visit):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    page = visit(cast.admin, "/p/shop/", java_script_enabled=False, viewport=PHONE)
    page.get_by_label("Search the genes").fill("exec")
    button(page, "Filter").click()
    page.locator(".leaf").click()
    page.get_by_text("Try it on your own example").click()
    button(page, "Try it").click()
    expect(page.locator("#tried")).to_contain_text("Hit")
    button(page, "Right").click()
    expect(page.get_by_text("Marked right.")).to_be_visible()
    assert Approval.objects.get(subject_id=gene.pk).state == "approved"


def serious_violations(page, **options):
    page.wait_for_function("() => !document.getAnimations().some(a => a.transitionProperty)")
    # Preloading copies imported stylesheets into the page, which its security policy forbids.
    options |= {"resultTypes": ["violations"], "preload": False}
    found = page.evaluate("options => axe.run(options)", options)
    return [
        (page.url, violation["id"], violation["nodes"][0]["html"][:200])
        for violation in found["violations"]
        if violation["impact"] in ("serious", "critical")
    ]


@pytest.mark.timeout(1200)
def test_every_page_passes_axe_in_both_themes_and_fits_a_phone(cast, world, visit):
    downloads = {world["export-ledger"].url}
    staff_pages = ["/admin/", "/admin/genes/gene/", "/admin/genes/gene/tree/shop/"]
    tours = [
        (cast.admin, [url for url in page_urls(world) if url not in downloads] + ["/missing/"]),
        (cast.staff, [*staff_pages, "/admin/genes/systemrecord/evolution/", "/", "/inbox/"]),
        (None, [world["join"].url]),
    ]
    faults, axe = [], Axe().axe_script
    for person, urls in tours:
        page = visit(person, urls[0])
        wide = page.viewport_size
        for url in urls:
            page.emulate_media(color_scheme="light")
            page.set_viewport_size(wide)
            page.goto(url)
            page.evaluate("document.querySelectorAll('main details').forEach(d => d.open = true)")
            page.evaluate(axe)
            faults += serious_violations(page)
            # A theme changes nothing but colours.
            page.emulate_media(color_scheme="dark")
            page.set_viewport_size(PHONE)
            faults += serious_violations(page, runOnly=["color-contrast", "link-in-text-block"])
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                faults.append((url, "wider than a phone"))
            if not url.startswith("/admin/"):
                faults += [(url, fault) for fault in page.evaluate(PHONE_FAULTS)]
    assert not faults, "\n".join(map(str, faults))
