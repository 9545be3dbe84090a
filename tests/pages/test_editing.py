"""Editing a gene on its page."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from genes.language.draft import Draft
from genes.views.edit_form import EditForm
from learning.models import Approval
from tests.support.cast import settle
from tests.support.tree import banned_call, fresh, make_repository, text_rule, write


def as_a_browser_sends(form, **changes):
    values = {field.name: field.value() for field in form if field.name != "lifted"}
    sent = {name: str("" if v is None else v) for name, v in (values | changes).items()}
    return {name: re.sub("\r?\n", "\r\n", text) for name, text in sent.items()}


def send(person, gene, action="save", **changes):
    url = f"{gene.get_absolute_url()}edit/"
    form = as_a_browser_sends(person.pages.get(url).context["form"], **changes)
    answer = person.pages.post(url, form | {"action": action})
    settle()
    return answer


DEFINITIONS = [
    None,
    {"calls": ["print"], "languages": ["python"]},
    {"commands": [{"run": "git commit", "without": ["-s"]}, "rm -rf"]},
    {"regex": [" padded ", "two\nlines"], "allow": ["x"]},
    {"any": [{"protect": [".env"]}, {"words": ["é"], "on": ["reply"]}]},
    {"paths": ["*.py"], "code": "def check(action):\n    return []\n"},
]


@pytest.mark.parametrize("definition", DEFINITIONS)
def test_a_form_sent_back_untouched_changes_nothing(definition):
    samples = (write("\n  a\r\nb\n", before="a"), write(None), {"type": "command", "command": "ls"})
    samples += ({"type": "mcp", "tool": "a"}, write("a\r\n"), write("x", context={"branch": "a"}))
    before = Draft(
        ("tool" if "code" in definition else "guard") if definition else "lesson",
        "",
        "A rule.",
        "Two\nlines",
        definition,
        samples if definition else (),
        ends_at=datetime(2031, 1, 3, 17, tzinfo=UTC),
    )
    form = EditForm(as_a_browser_sends(EditForm(None, before, 1, UTC)), before, 1, UTC)
    assert form.is_valid(), form.errors
    assert form.draft() == before


def test_a_guard_is_narrowed_with_no_json_and_its_effect_shows_while_typing(
    cast, tree, visit, tmp_path
):
    tree.set_repository(make_repository(tmp_path, {"scripts/a.py": "exec(1)", "b.py": "exec(2)"}))
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    page = visit(cast.teacher, gene.get_absolute_url())
    page.keyboard.press("e")
    expect(page.locator("#preview")).to_contain_text("2 of 2 matching files")
    page.get_by_label("Not in these files").fill("scripts/**")
    expect(page.locator("#preview")).to_contain_text("1 of 1 matching file")
    expect(page.locator("#preview div", has_text="No longer caught")).to_contain_text(
        "scripts/a.py"
    )
    assert fresh(gene).revision == 1
    page.keyboard.press("Control+Enter")
    expect(page).to_have_url(gene.get_absolute_url())
    settle()
    expect(page.locator(".node")).to_contain_text("scripts/**")
    assert tree.hits(cast.teacher, write("exec(1)", "scripts/a.py")) == []
    assert tree.hits(cast.teacher, write("exec(1)")) == [gene.pk]


def test_a_members_edit_of_an_approved_guard_shows_the_admin_what_it_loses(cast, tree):
    draft = banned_call("exec")
    draft["violating"].append(write("exec(2)", "tools/build.py"))
    gene = tree.approve(tree.teach_through_agent(cast.teacher, draft))
    send(cast.teammate, gene, **{"part-0-exclude": "tools/**"})
    assert "waits for an admin" in cast.viewer.pages.get(gene.get_absolute_url()).text
    assert "tools/**" in cast.admin.pages.get("/inbox/").text

    approval = Approval.objects.get(state="open")
    url = f"/inbox/approvals/{approval.pk}/"
    assert "tools/build.py" in cast.admin.pages.get(url).text.partition("No longer caught")[2]
    basis = {"revision": approval.revision, "baseline": approval.baseline}
    cast.admin.pages.post(url, {"action": "approve", **basis})
    assert fresh(gene).wording.definition["exclude"] == ["tools/**"]


def test_an_old_generation_shows_the_sentence_that_it_had(cast, tree):
    gene = tree.teach_through_agent(cast.teacher, text_rule("Keep commits small."))
    then = tree.generation()
    send(cast.teacher, gene, sentence="Keep commits tiny.")
    for url in f"/p/shop/?generation={then}", f"/p/shop/generations/compare/?from=0&to={then}":
        page = cast.viewer.pages.get(url).text
        assert ("commits small" in page, "commits tiny" in page) == (True, False)


def test_the_last_day_ends_in_the_browsers_time_zone(cast, tree):
    gene = tree.teach_through_agent(cast.teacher, text_rule("Deploy nothing."))
    cast.teacher.pages.cookies["time_zone"] = "Asia/Tokyo"
    day = datetime.now(UTC).date() + timedelta(days=3)
    send(cast.teacher, gene, ends_on=day)
    assert f"{fresh(gene).wording.ends_at:%F %H:%M}" == f"{day} 14:59"


def test_a_bad_or_outdated_edit_says_why_and_changes_nothing(cast, tree):
    gene = tree.teach_through_agent(cast.teacher, banned_call("exec"))
    for changes, status, cause in [
        ({"definition": "{"}, 422, "not JSON"),
        ({"definition": "[" * 100_000}, 422, "not JSON"),
        ({"definition": '{"calls": ["a"]}', "part-0-calls": "b"}, 422, "not both"),
        ({"part-0-languages": "klingon"}, 422, "klingon is not known"),
        ({"part-0-calls": ""}, 422, "at least one matcher"),
        ({"sample-2-text": "x", "sample-2-path": "/etc/a"}, 422, "path"),
        ({"ends_on": "2001-01-01"}, 422, "has passed"),
        ({"sentence": "Other words.", "seen": 7}, 409, "edited since you opened it"),
    ]:
        answer = send(cast.teacher, gene, **changes)
        assert (answer.status_code, cause in answer.text) == (status, True), cause
        assert send(cast.teacher, gene, "preview", **changes).status_code in (200, 409)
    assert fresh(gene).draft() == gene.draft()


def test_strength_changes_and_an_exemption_is_lifted_with_no_json(cast, tree):
    draft = banned_call("exec")
    draft["definition"]["exempt"] = [{"path": "a.py"}, {"path": "b.py", "line": "exec(1)"}]
    gene = tree.teach_through_agent(cast.teacher, draft)
    send(cast.teacher, gene, strength="warn", lifted='{"path": "a.py"}')
    definition = fresh(gene).wording.definition
    assert definition["strength"] == "warn"
    assert definition["exempt"] == [{"path": "b.py", "line": "exec(1)"}]


def test_an_older_form_does_not_take_back_ones_own_waiting_edit(cast, tree):
    gene = tree.approve(tree.teach_through_agent(cast.teacher, banned_call("exec")))
    url = f"{gene.get_absolute_url()}edit/"
    older = as_a_browser_sends(cast.teacher.pages.get(url).context["form"], strength="warn")
    send(cast.teacher, gene, **{"part-0-exclude": "tools/**"})
    assert cast.teacher.pages.post(url, older | {"action": "save"}).status_code == 409
    send(cast.teacher, gene, strength="warn")
    waiting = gene.revisions.get(state="waiting").draft().definition
    assert (waiting["exclude"], waiting["strength"]) == (["tools/**"], "warn")


def test_rescheduling_a_duty_keeps_what_someone_else_changed(cast, tree):
    draft = text_rule("Rotate the logs.", "schedule") | {"cadence": "0 9 * * 1"}
    gene = tree.teach_through_agent(cast.teacher, draft)
    tree.answer(cast.teacher, "accept", gene=gene)
    page = cast.teacher.pages.get("/p/shop/settings/duties/").text
    shown = dict(re.findall(r'name="([\w-]*(?:cadence|time_zone|duty))" value="([^"]+)"', page))
    for change in {"time_zone": "Asia/Tokyo"}, {"cadence": "0 8 * * 2"}:
        cast.teacher.pages.post("/p/shop/settings/duties/", shown | change)
    assert (fresh(gene).duty.cadence, fresh(gene).duty.time_zone) == ("0 8 * * 2", "Asia/Tokyo")
