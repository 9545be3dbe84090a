import pytest
from playwright.sync_api import expect

from learning.jobs import run_due_jobs
from learning.judge import probing
from learning.models import Job, Project
from tests.support.cast import settle
from tests.support.model_server import JEV, KEY

PAGE = "/settings/models/"


def sensible(question, state):
    return 0.99 if question == "about_indentation" else 0.01


def page_of(person):
    return person.pages.get(PAGE).text


def say_something(person, key="1"):
    person.agent.post("messages", {"conversation": "c", "id": key, "text": "carry on"})
    run_due_jobs()


def test_with_no_model_the_page_says_what_is_left_to_people(cast):
    assert "whether a prose rule was followed" in page_of(cast.viewer)
    assert cast.staff.pages.post(PAGE).status_code == 409


def test_members_see_the_model_and_their_use_but_never_a_key(cast, model_server):
    model_server.use_judge(sensible)
    say_something(cast.teacher)
    page = page_of(cast.viewer)
    assert JEV in page
    assert '<td class="num">1</td>' in page
    assert KEY not in page
    assert "shop" not in page_of(cast.outsider)


def test_delayed_work_shows_its_cause_to_the_projects_people_only(cast, model_server):
    model_server.use_judge(sensible)
    model_server.fail(status=401)
    say_something(cast.teacher)
    Project.objects.update(daily_model_calls=0)
    say_something(cast.teacher, "2")
    for cause in "it refuses the API key", "The daily budget is spent":
        assert cause in page_of(cast.viewer)
        assert cause not in page_of(cast.outsider)


def test_only_staff_can_test_the_models(cast, model_server):
    model_server.use_judge(sensible)
    assert cast.admin.pages.post(PAGE).status_code == 403
    assert not Job.objects.exists()


def test_a_test_is_polled_until_a_worker_has_run_it(cast, model_server):
    model_server.use_judge(sensible)
    model_server.use_chat(lambda prompt, system: "ready")
    assert cast.staff.pages.post(PAGE).status_code == 302
    assert "every 1s" in page_of(cast.staff)
    assert model_server.requests == []
    settle()
    fragment = cast.staff.pages.get(PAGE, headers={"HX-Target": "models"}).text
    assert fragment.count("Works") == 2
    assert "every 1s" not in fragment


@pytest.mark.parametrize(
    ("status", "result"), [(401, "refuses the API key"), (None, "not rightly")]
)
def test_a_failed_test_says_why_and_is_not_retried(cast, model_server, status, result):
    model_server.use_judge(lambda question, state: 0.99)
    if status:
        model_server.fail(status=status)
    cast.staff.pages.post(PAGE)
    settle()
    assert result in page_of(cast.staff)
    assert not Job.objects.exists()


def test_a_result_does_not_vouch_for_a_model_configured_later(cast, model_server, settings):
    model_server.use_judge(sensible)
    cast.staff.pages.post(PAGE)
    settle()
    settings.JUDGE_MODEL = "typesafe:another"
    assert "Not tested" in page_of(cast.staff)


def test_a_worker_logs_a_missing_key_when_it_starts(model_server, monkeypatch, caplog):
    model_server.use_judge(sensible)
    monkeypatch.delenv("TYPESAFE_API_KEY")
    probing.load_models()
    assert "TYPESAFE_API_KEY" in caplog.text


def test_staff_test_a_real_servers_models_in_a_browser(make_server, model_server, open_page):
    model_server.use_judge(sensible)
    server = make_server(**model_server.environment, GENETREE_AUTHOR_MODEL="nobody:model")
    page = open_page(server.sign_in_link())
    page.goto(server.url + PAGE)
    page.get_by_role("button", name="Test the models").click()
    expect(page.get_by_text("jev-scripted-1 answered in")).to_be_visible()
    expect(page.get_by_text("nobody:model is not set up").first).to_be_visible()
    assert "nobody:model is not set up" in server.output()
