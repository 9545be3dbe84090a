import pytest
from django.apps import apps
from django.contrib import admin
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from learning.pipeline.models import Artifact, Candidate, Case, Experience, Reward
from tests.support.cast import settle

MARKUP = "<script>x</script>"


@pytest.fixture
def pages(table):
    """Every page of a target that has something of everything, markup included."""
    batch = table.load(f"input,expected,reward,objective\n{MARKUP},{MARKUP},1,{MARKUP}\n")
    table.post("suite/draw", {"count": 1})
    table.configure(policy={"max_regressions": 1})
    run = table.offer({"a": MARKUP, "b": "2", "c": "3", "d": "4"})
    [candidate] = run["candidates"]
    paths = [
        *("", "activations/", "stage/", "settings/", "versions/v1/", "suite/", "rewards/"),
        *("suite/new/", f"suite/{Case.objects.last().pk}/", "suite/?tag=a"),
        *("experiences/", "experiences/?metadata=a=b", "imports/", "runs/"),
        f"experiences/{Experience.objects.get().pk}/",
        f"versions/{candidate['version']}/",
        f"imports/{batch.pk}/",
        f"runs/{run['id']}/",
        f"candidates/{candidate['id']}/",
    ]
    return ["/p/shop/targets/", *(table.page + path for path in paths)]


def test_every_page_shows_text_as_text_and_only_to_the_project(pages, cast):
    for page in pages:
        for person in cast.viewer, cast.admin:
            response = person.pages.get(page)
            assert response.status_code == 200, page
            assert MARKUP not in response.text
        assert cast.outsider.pages.get(page).status_code == 404
        assert cast.viewer.pages.post(page).status_code in (403, 405)


def test_only_an_admin_sees_the_signing_secret_and_addresses(table, cast, service):
    for person, is_shown in (cast.admin, True), (cast.teacher, False):
        text = person.pages.get(f"{table.page}settings/").text
        assert (table.target.signing_secret in text, service.url in text) == (is_shown, is_shown)


def test_no_page_asks_more_of_the_database_as_the_ledgers_grow(pages, table, cast):
    def queries():
        with CaptureQueriesContext(connection) as asked:
            for page in pages:
                cast.admin.pages.get(page)
        return len(asked)

    queries()
    before = queries()
    table.load("input,reward\n" + "more,1\n" * 120)
    assert queries() == before


def test_the_approver_sees_regressions_first_then_the_interval_and_the_words(pages, table, cast):
    text = cast.admin.pages.get(Candidate.objects.latest("pk").run.get_absolute_url()).text
    assert "Review auto-" in text
    text = cast.admin.pages.get(f"/inbox/approvals/{table.approval().pk}/").text
    marks = ["These pass on v1", "95% interval", "may be noise.", "<ins>"]
    assert sorted(marks, key=text.index) == marks


def test_the_approver_is_told_that_a_version_is_unevaluated(bench, cast):
    bench.stage("v1")
    page = cast.admin.pages.post(f"{bench.page}versions/v1/submit/", follow=True)
    assert "so no case was run" in page.text


def test_the_chart_marks_every_activation(bench, cast):
    bench.release("v1")
    bench.release("v2")
    bench.post("rewards", {"value": 1})
    chart = cast.viewer.pages.get(bench.page).text.split("<figure")[1].split("</figure>")[0]
    assert "Activated v1" in chart
    assert "Activated v2" in chart


def test_a_file_is_mapped_by_page(bench, cast):
    file = SimpleUploadedFile("feedback.csv", "Frage;label\ncafé;x\n".encode("cp1252"))
    page = cast.teacher.pages.post(f"{bench.page}imports/", {"ledger": "experiences", "file": file})
    assert "not utf-8" in cast.teacher.pages.get(page.url).text
    assert "café" in cast.teacher.pages.get(page.url, {"encoding": "cp1252"}).text
    form = {
        "columns.input": "Frage",
        "columns.expected": "(none)",
        "encoding": "cp1252",
        "decimal": "",
    }
    assert "<progress" in cast.teacher.pages.post(page.url, form, follow=True).text
    settle()
    assert [(row["input"], row["expected"]) for row in bench.items("experiences")] == [("café", "")]


def test_staff_can_search_everything_and_edit_nothing(pages, table, cast):
    models = [
        m for m in apps.get_app_config("pipeline").get_models() if admin.site.is_registered(m)
    ]
    assert {Artifact, Experience, Reward} <= set(models)
    for model in models:
        listing = f"/admin/pipeline/{model._meta.model_name}/"
        assert cast.staff.pages.get(listing, {"q": "table"}).status_code == 200
        assert cast.staff.pages.get(f"{listing}add/").status_code == 403
        if row := model.objects.first():
            assert cast.staff.pages.get(f"{listing}{row.pk}/change/").status_code == 200
            for action in "change", "delete":
                assert cast.staff.pages.post(f"{listing}{row.pk}/{action}/").status_code == 403
