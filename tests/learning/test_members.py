"""Joining, leaving and groups."""

import re
from urllib.parse import urlsplit

import pytest
from axes.models import AccessAttempt
from django.contrib.auth.models import Group, User
from django.test import Client
from guardian.shortcuts import assign_perm

from learning import projects, signals
from learning.accounts.access import SYSTEM, people_with, role_of
from learning.errors import Conflict, NotAllowed
from learning.models import Role
from learning.projects import invitations
from tests.support.cast import settle
from tests.support.leftovers import tables_holding
from tests.support.tree import TreeDriver

NEWCOMER = {"username": "newcomer", "password1": "a long phrase", "password2": "a long phrase"}


def invitation(cast, role=Role.MEMBER):
    return urlsplit(invitations.create_join_link(cast.admin.actor, cast.project, role)).path


def removal(person):
    return f"/p/shop/settings/members/{person.user.pk}/remove/"


@pytest.fixture
def removed():
    sent = []

    def note(person, erase_words, **_):
        sent.append((person.username, erase_words))

    signals.member_removed.connect(note)
    yield sent
    signals.member_removed.disconnect(note)


@pytest.fixture
def group(cast):
    group = Group.objects.create(name="engineering")
    group.user_set.add(cast.outsider.user)
    return group


def test_guardians_grant_to_a_group_is_a_role(cast, group):
    assign_perm("teach_project", group, cast.project)
    assert role_of(cast.outsider.actor, cast.project) == Role.MEMBER
    assert [p["role"] for p in cast.outsider.api.get("/projects").json()["items"]] == ["member"]
    assert cast.outsider.user in people_with(cast.project, Role.VIEWER)
    assert cast.outsider.user not in people_with(cast.project, Role.ADMIN)
    assert "through a group" in cast.viewer.pages.get("/p/shop/settings/members/").text


@pytest.mark.parametrize("way", ["the person leaves the group", "the group loses its role"])
def test_losing_a_groups_role_is_leaving_the_project(cast, group, removed, way):
    projects.set_group_role(SYSTEM, cast.project, group, Role.MEMBER)
    agent = cast.outsider.agent
    TreeDriver(cast).say(cast.outsider, "what is canary77?")
    if way.startswith("the person"):
        projects.set_groups(SYSTEM, cast.outsider.user, [])
    else:
        cast.admin.pages.post("/p/shop/settings/members/", {"group": group.pk, "role": "none"})
    assert agent.get("/me").status_code == 401
    assert removed == [("outsider", False)]
    assert tables_holding("canary77") == {"Message"}, "It may be a slip, so nothing is erased."


def test_removing_someone_whom_a_group_keeps_in_is_refused_with_the_groups_name(cast, group):
    projects.set_group_role(SYSTEM, cast.project, group, Role.MEMBER)
    for role in None, Role.VIEWER:
        with pytest.raises(Conflict, match="engineering"):
            projects.set_role(cast.admin.actor, cast.project, cast.outsider.user, role)


def test_an_admin_adds_only_a_group_that_they_are_in(cast, group):
    with pytest.raises(NotAllowed):
        projects.set_group_role(cast.admin.actor, cast.project, group, Role.VIEWER)
    group.user_set.add(cast.admin.user)
    projects.set_group_role(cast.admin.actor, cast.project, group, Role.VIEWER)
    assert role_of(cast.outsider.actor, cast.project) == Role.VIEWER


def test_anyone_can_leave_but_only_an_admin_removes_another(cast, removed):
    assert cast.teacher.pages.post(removal(cast.viewer)).status_code == 403
    cast.viewer.pages.post(removal(cast.viewer), {"erase_words": "on"})
    assert cast.admin.pages.post(removal(cast.admin)).status_code == 409
    assert removed == [("viewer", True)]


def test_the_page_for_leaving_names_the_genes_that_will_stay(cast):
    tree = TreeDriver(cast)
    tree.approve(tree.teach(cast.teacher, "never call exec()"))
    tree.teach(cast.teacher, "never call eval()")
    page = cast.teacher.pages.get(removal(cast.teacher)).text
    assert ("exec()" in page, "eval()" in page) == (True, False)


def test_someone_who_was_removed_can_still_erase_their_words(cast):
    TreeDriver(cast).teach(cast.teacher, "never call canary77")
    cast.admin.pages.post(removal(cast.teacher))
    page = cast.teacher.pages.get("/settings/account/").text
    erase = {"departure": re.search(r'name="departure" value="(\d+)"', page)[1]}
    assert cast.teammate.pages.post("/settings/account/", erase).status_code == 404
    done = cast.teacher.pages.post("/settings/account/", erase, follow=True)
    settle()
    assert 'name="departure"' not in done.text
    assert tables_holding("canary77") == set()


def test_a_departed_admins_invitation_says_so_before_its_form(cast):
    url = invitation(cast)
    projects.set_role(SYSTEM, cast.project, cast.teacher.user, Role.ADMIN)
    cast.admin.pages.post(removal(cast.admin))
    page = Client().get(url)
    assert page.status_code == 404
    assert "no longer manages" in page.text


def test_a_member_who_opens_an_invitation_leaves_it_unused(cast):
    url = invitation(cast)
    for send in cast.teacher.pages.get, cast.admin.pages.post:
        assert "already in shop" in send(url, follow=True).text
    assert "You have joined" in Client().post(url, NEWCOMER, follow=True).text


def test_with_single_sign_on_an_invitation_adds_an_account_but_makes_none(cast, settings):
    settings.OIDC_ISSUER, url = "https://id.example.com", invitation(cast)
    refused = Client().post(url, NEWCOMER)
    assert (refused.status_code, "Use single sign-on" in refused.text) == (422, True)
    assert not User.objects.filter(username="newcomer").exists()
    cast.outsider.pages.post(url)
    assert role_of(cast.outsider.actor, cast.project) == Role.MEMBER


def test_someone_who_joins_a_further_project_is_told_to_connect_their_machine_again(cast):
    assert "connect --machine" in cast.outsider.pages.post(invitation(cast), follow=True).text


@pytest.mark.parametrize("first_answer_arrived", [True, False])
def test_a_second_tap_on_join_ends_signed_in(cast, first_answer_arrived):
    url, browser = invitation(cast), Client(enforce_csrf_checks=True)
    token = re.search(r'csrfmiddlewaretoken" value="(\w+)', browser.get(url).text)[1]
    form, cookies = NEWCOMER | {"csrfmiddlewaretoken": token}, browser.cookies.output(header="")
    browser.post(url, form)
    if not first_answer_arrived:
        browser.cookies.clear()
        browser.cookies.load(cookies)
    assert browser.post(url, form, follow=True).request["PATH_INFO"] == "/p/shop/"
    assert Client().post(url, NEWCOMER | {"password1": "a guess"}).status_code == 404
    assert "a long phrase" not in AccessAttempt.objects.get().post_data


def test_two_accounts_cannot_have_one_address(cast):
    taken = {"email": "Teacher@example.com"}
    answers = [
        Client().post(invitation(cast), NEWCOMER | taken),
        cast.viewer.pages.post("/settings/account/", taken | {"action": "email"}),
        cast.staff.pages.post(f"/admin/auth/user/{cast.viewer.user.pk}/change/", taken),
    ]
    assert all("Another account has this address" in answer.text for answer in answers)
    assert User.objects.filter(email__iexact=taken["email"]).count() == 1


def test_the_audit_trail_names_people_and_tokens_and_words_its_values(cast):
    Client().post(invitation(cast), NEWCOMER)
    cast.teacher.agent.delete("/me/token")
    cast.admin.pages.post(removal(cast.teacher))
    cast.viewer.pages.post(removal(cast.viewer))
    cast.set_mode("stage_only")
    projects.set_policy(cast.admin.actor, cast.project, projects.Policy(needs_second_person=True))
    page = cast.admin.pages.get("/p/shop/settings/audit/")
    assert {
        (what, subject, str(entry.person)) for entry, what, subject in page.context["rows"]
    } >= {
        ("Joined as member", "newcomer", "newcomer"),
        ("Token revoked", "Token “agent” of teacher", "teacher"),
        ("Removed", "teacher", "admin"),
        ("Left", "viewer", "viewer"),
        ("Mode changed: Require approval → Stage only", "shop", "admin"),
        ("Require a second person: No → Yes", "shop", "admin"),
    }
