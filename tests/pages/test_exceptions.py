"""Exemptions, locks, exceptions and outcomes, on the pages."""

from playwright.sync_api import expect

from learning.models import Approval
from tests.pages.browsing import button
from tests.pages.test_figures import IMPACT, rows_behind
from tests.support.cast import settle
from tests.support.tree import banned_call, fresh, write


def test_a_line_and_a_file_are_exempted_from_their_hits(cast, tree, visit):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    tree.catch(cast.teacher, gene, "exec(plugin)", path="loader.py")
    page = visit(cast.teacher, gene.get_absolute_url())

    def is_hit(content):
        return bool(tree.hits(cast.teacher, write(content, "loader.py")))

    button(page, "Exempt this line").click()
    expect(page.locator(".node")).to_contain_text("Exempted a line")
    assert (is_hit("exec(plugin)\n"), is_hit("exec(other)\n")) == (False, True)
    button(page, "Exempt this file").click()
    expect(page.locator(".node")).to_contain_text("Exempted a file")
    assert not is_hit("exec(other)\n")


def test_a_members_exemption_from_an_approved_guard_waits_for_an_admin(cast, tree):
    gene = tree.approve(tree.teach_through_agent(cast.teacher, banned_call("exec")))
    hit = tree.catch(cast.teacher, gene, "exec(1)")
    page = cast.teacher.pages.post(f"/p/shop/hits/{hit.pk}/", {"exempt": "file"}, follow=True)
    assert "waits for an admin" in page.text
    assert tree.hits(cast.teacher, write("exec(1)")) == [gene.pk]
    assert Approval.objects.get(state="open").subject_kind == "revision"


def test_only_an_admin_locks_and_a_repeat_unlocks_nothing(cast, tree):
    gene = tree.approve(tree.teach_through_agent(cast.teacher, banned_call("exec")))
    url, form = gene.get_absolute_url(), {"action": "lock", "on": "true"}
    assert cast.teacher.pages.post(url, form).status_code == 403
    for _ in range(2):
        assert "Unlock" in cast.admin.pages.post(url, form, follow=True).text
    assert fresh(gene).locked


def test_exceptions_and_outcomes_show_on_the_node_with_an_edit_ready(cast, tree):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    for outcome in "fixed", "fixed", "allowed":
        hit = tree.catch(cast.teacher, gene, path=f"{outcome}.py")
        tree.turn(cast.teacher, turn=hit.turn.key, outcomes=[{"id": hit.key, "outcome": outcome}])
    tree.say(cast.teacher, f"pause {gene.label}", "work")
    url = gene.get_absolute_url()

    node = cast.teacher.pages.get(url).text
    for words in "Allowed by the person", "It is paused for your agents", "Exempt allowed.py.":
        assert words in node
    assert "paused for your agents" not in cast.teammate.pages.get(url).text
    assert [rows_behind(cast.viewer, IMPACT, n) for n in "321"] == [3, 2, 1]
    assert rows_behind(cast.viewer, "/settings/system-evolution/", "2 fixed") == 2
    assert "Too few catches for a percentage" in cast.viewer.pages.get(IMPACT).text

    form = {"action": "suggested_edit", "seen": 1}
    assert cast.teacher.pages.post(url, form | {"summary": "Only warn."}).status_code == 409
    cast.teacher.pages.post(url, form | {"summary": "Exempt allowed.py."})
    settle()
    assert fresh(gene).wording.definition["exempt"] == [{"path": "allowed.py"}]
