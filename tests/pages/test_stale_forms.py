"""Forms that were opened before someone else's change, and forms on a phone."""

from urllib.parse import urlsplit

from django.contrib.auth.models import Group, User
from playwright.sync_api import expect

from learning import projects
from learning.accounts.access import SYSTEM, role_of
from learning.models import Project, Role
from learning.projects import invitations
from tests.pages.browsing import PHONE


def test_saving_settings_changes_only_what_was_changed(cast, visit):
    page = visit(cast.admin, "/p/shop/settings/")
    projects.set_policy(cast.admin.actor, cast.project, projects.Policy(True, 365))
    page.get_by_label("Model calls a day").fill("77")
    page.get_by_role("button", name="Save the policy").click()
    expect(page.get_by_label("Days to keep messages")).to_have_value("365")
    cast.set_mode("stage_only")
    page.get_by_role("button", name="Save the mode").click()
    expect(page.get_by_label("Stage only")).to_be_checked()
    stored = Project.objects.values_list("needs_second_person", "daily_model_calls").get()
    assert stored == (True, 77)


def test_giving_a_role_in_the_admin_leaves_a_mode_that_changed_meanwhile(cast, visit):
    page = visit(cast.staff, f"/admin/learning/project/{cast.project.pk}/change/")
    cast.set_mode("stage_only")
    page.get_by_label("Person:").select_option(label="outsider")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    assert Project.objects.get().activation_mode == "stage_only"
    assert role_of(cast.outsider.actor, cast.project) == Role.MEMBER


def test_renaming_someone_in_the_admin_undoes_no_deactivation_or_group(cast, visit):
    person = cast.teacher.user
    page = visit(cast.staff, f"/admin/auth/user/{person.pk}/change/")
    User.objects.filter(pk=person.pk).update(is_active=False)
    projects.set_groups(SYSTEM, person, [Group.objects.create(name="alumni")])
    page.get_by_label("Username").fill("renamed")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("was changed successfully")).to_be_visible()
    assert User.objects.filter(username="renamed", is_active=False, groups__name="alumni").exists()


def test_removing_a_member_asks_first(cast, visit):
    page = visit(cast.admin, "/p/shop/settings/members/", viewport=PHONE)
    page.get_by_role("listitem").filter(has_text="viewer").last.get_by_text("Remove").click()
    expect(page.get_by_role("heading", name="Remove viewer from shop?")).to_be_visible()
    assert role_of(cast.viewer.actor, cast.project) == Role.VIEWER
    page.get_by_role("button", name="Remove viewer").click()
    expect(page.get_by_text("viewer is no longer in shop")).to_be_visible()


def test_a_failed_password_change_shows_why_without_scrolling(cast, visit):
    page = visit(cast.teacher, "/settings/account/", viewport=PHONE)
    for field in page.locator("input[type=password]").all():
        field.fill("short")
    page.get_by_role("button", name="Save the password").click()
    expect(page.get_by_text("entered incorrectly")).to_be_in_viewport()


def test_a_double_tap_on_join_signs_in_without_javascript(cast, visit):
    link = invitations.create_join_link(cast.admin.actor, cast.project, Role.MEMBER)
    page = visit(None, urlsplit(link).path, java_script_enabled=False)
    page.get_by_label("Username").fill("newcomer")
    for field in page.locator("input[type=password]").all():
        field.fill("a long enough phrase")
    page.get_by_role("button", name="Create the account and join").dblclick(delay=10)
    expect(page).to_have_url("/p/shop/")
    assert User.objects.filter(username="newcomer").count() == 1
