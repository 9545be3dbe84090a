"""What staff and the operator can do to people, and how those people learn of it."""

import re

import pytest
from django.core.management import call_command
from django.test import Client

from learning.accounts.access import role_of
from learning.models import Role, SecurityNotice
from tests.support.cast import settle

PHRASE = "a long enough phrase"


def change_person(cast, person, **fields):
    user = person.user
    form = {"username": user.username, "email": user.email, "is_active": "on"} | fields
    return cast.staff.pages.post(f"/admin/auth/user/{user.pk}/change/", form)


def change_project(cast, **fields):
    form = {"activation_mode": "require_approval"} | fields
    return cast.staff.pages.post(f"/admin/learning/project/{cast.project.pk}/change/", form)


def test_a_projects_admins_are_told_when_staff_give_themselves_a_role(cast):
    change_project(cast, person=cast.staff.user.pk, role=Role.ADMIN)
    assert "staff, as staff, gave staff the admin role in shop" in cast.admin.pages.get("/").text
    cast.admin.pages.get("/settings/account/")
    assert "as staff" not in cast.admin.pages.get("/").text


def test_whoever_sets_a_password_cannot_hide_that_from_its_owner(cast, settings, mailoutbox):
    settings.EMAIL_CONFIGURED = True
    form = {"password1": PHRASE, "password2": PHRASE, "usable_password": "true"}
    cast.staff.pages.post(f"/admin/auth/user/{cast.teacher.user.pk}/password/", form)
    intruder, owner = Client(), Client()
    for browser, path in (intruder, "/settings/account/"), (owner, "/"):
        browser.post("/login/", {"username": "teacher", "password": PHRASE})
        assert "set the password of your account" in browser.get(path).text
    settle()
    assert [mail.to for mail in mailoutbox] == [["teacher@example.com"]]


def test_a_changed_address_is_told_to_the_old_one(cast, settings, mailoutbox):
    settings.EMAIL_CONFIGURED = True
    change_person(cast, cast.teacher, email="elsewhere@example.com")
    settle()
    assert [mail.to for mail in mailoutbox] == [["teacher@example.com"]]


@pytest.fixture
def installed(monkeypatch):
    """The tests' database has its tables without having been migrated."""
    monkeypatch.setattr("genetree_site.schema.migrate", lambda upgrade: None)


@pytest.mark.parametrize("command", ["login_link", "token"])
def test_a_person_is_told_when_the_operator_makes_a_way_into_their_account(
    cast, installed, command
):
    call_command(command)
    call_command(command, user="teacher")
    assert [notice.person for notice in SecurityNotice.objects.all()] == [cast.teacher.user]


@pytest.mark.parametrize("way", ["admin", "command"])
def test_someone_who_is_deactivated_loses_their_tokens_for_good(cast, installed, way):
    held = cast.teacher.api, cast.teacher.agent
    if way == "admin":
        change_person(cast, cast.teacher, is_active="")
    else:
        call_command("deactivate", "teacher")
    assert cast.teacher.pages.get("/").status_code == 302
    change_person(cast, cast.teacher)
    assert [api.get("/me").status_code for api in held] == [401, 401]
    assert cast.admin.pages.get("/p/shop/settings/audit/").text.count("activated") == 2


def test_deactivating_a_projects_only_admin_takes_a_confirmation(cast):
    assert "only admin of shop" in change_person(cast, cast.admin, is_active="").text
    assert cast.admin.api.get("/me").status_code == 200
    change_person(cast, cast.admin, is_active="", confirmed="on")
    assert cast.admin.api.get("/me").status_code == 401


def test_demoting_the_last_admin_is_refused_on_the_form_and_saves_nothing(cast):
    page = change_project(cast, activation_mode="stage_only", person=cast.admin.user.pk, role=1)
    assert "needs an admin" in str(page.context["adminform"].form.errors)
    cast.project.refresh_from_db()
    assert cast.project.activation_mode == "require_approval"
    assert role_of(cast.admin.actor, cast.project) == Role.ADMIN


def test_a_reset_reaches_an_account_with_no_password_and_lifts_its_lock_out(
    cast, settings, mailoutbox
):
    settings.EMAIL_CONFIGURED, browser = True, Client()
    cast.teacher.user.set_unusable_password()
    cast.teacher.user.save()
    for guess in range(10):
        locked = browser.post("/login/", {"username": "teacher", "password": guess})
    assert locked.status_code == 429
    browser.post("/password-reset/", {"email": "Teacher@example.com"})
    settle()
    form_url = browser.get(re.search(r"/password-reset/\S+", mailoutbox[0].body)[0])["Location"]
    browser.post(form_url, {"new_password1": PHRASE, "new_password2": PHRASE})
    assert browser.post("/login/", {"username": "teacher", "password": PHRASE}).status_code == 302


def test_staff_cannot_delete_an_account(cast):
    url = f"/admin/auth/user/{cast.viewer.user.pk}/delete/"
    assert cast.staff.pages.post(url, {"post": "yes"}).status_code == 403
    assert role_of(cast.viewer.actor, cast.project) == Role.VIEWER
