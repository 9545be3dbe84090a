"""Signing a checkout or a machine in, and the remotes that lead to a project."""

import pytest
from django.test import Client

from learning import projects
from learning.accounts.access import SYSTEM
from learning.accounts.tokens import create_token
from learning.devices import remotes
from learning.git_remotes import remote_address
from learning.models import Project
from tests.support.cast import Api

SHOP = "git.example.com/team/shop"


class Device:
    def __init__(self, **wishes):
        self.login = self.post("", {"label": "laptop", **wishes}).json()
        self.page = f"/connect/{self.login['code']}/"

    def post(self, path, body):
        return Client().post(f"/api/v1/device-logins{path}", body, "application/json")

    def claim(self):
        return self.post("/claim", {"secret": self.login["secret"]})


def test_a_device_gets_an_agents_token_once_its_person_confirms_the_code(cast):
    device = Device(project="shop")
    assert device.login["code"] in cast.teacher.pages.get(device.page).text
    assert device.claim().status_code == 202
    cast.teacher.pages.post(device.page, {"project": "shop"})
    me = Api(device.claim().json()["token"], "shop").get("/me").json()
    assert me == {"person": "teacher", "token_kind": "agent", "project": "shop"}
    assert device.claim().status_code == 404


def test_a_project_that_does_not_exist_yet_is_offered_and_created(cast):
    device = Device(project="mill")
    page = cast.teacher.pages.get(device.page).text
    assert '<option value="+" selected>Create the project mill' in page
    assert page.count(" selected") == 1
    cast.teacher.pages.post(device.page, {"project": "+"})
    assert device.claim().json()["project"] == "mill"


def test_no_other_project_is_preselected_for_a_name_that_is_taken(cast):
    projects.create_project(cast.outsider.actor, "theirs")
    device = Device(project="theirs")
    assert " selected" not in cast.teacher.pages.get(device.page).text
    assert cast.teacher.pages.post(device.page, {"project": "+"}).status_code == 409
    assert device.claim().status_code == 202


def test_cancelling_ends_the_wait_and_creates_nothing(cast):
    device = Device(project="mill")
    cast.teacher.pages.post(device.page, {"project": "+", "cancel": "yes"})
    assert "cancelled" in device.claim().json()["detail"]
    assert Project.objects.count() == 1


def test_a_clones_remote_preselects_its_project(cast):
    remotes.add_remote(cast.admin.actor, cast.project, SHOP)
    device = Device(folder="renamed", remotes=["git.example.com/fork/shop", SHOP])
    assert "<option selected>shop" in cast.teacher.pages.get(device.page).text


def test_a_machine_gets_an_agents_token_for_each_of_its_persons_projects_with_a_remote(cast):
    projects.set_repository(SYSTEM, cast.project, f"https://made-up-token@{SHOP}.git")
    projects.create_project(cast.teacher.actor, "no-remote")
    theirs = projects.create_project(cast.outsider.actor, "theirs")
    remotes.add_remote(cast.outsider.actor, theirs, "git.example.com/theirs")
    device = Device(machine=True)
    assert SHOP in cast.teacher.pages.get(device.page).text
    cast.teacher.pages.post(device.page)
    (grant,) = device.claim().json()["grants"]
    assert (grant["project"], grant["remotes"]) == ("shop", [SHOP])
    assert Api(grant["token"], "shop").post("/machine-tokens", {}).status_code == 403


def test_an_admins_sign_in_gives_the_project_its_remote_and_a_members_does_not(cast):
    for person, expected in (cast.teacher, {}), (cast.admin, {cast.project: [SHOP]}):
        person.pages.post(Device(remotes=[SHOP]).page, {"project": "shop"})
        assert remotes.remotes_by_project(cast.viewer.actor) == expected


def test_an_agents_token_changes_no_remote_that_teammates_depend_on(cast):
    remotes.add_remote(cast.admin.actor, cast.project, SHOP)
    agent = Api(create_token(cast.admin.actor, "agent", cast.project), "shop")
    assert agent.post("/projects/shop/remotes", {"address": f"{SHOP}2"}).status_code == 403
    assert agent.delete(f"/projects/shop/remotes?address={SHOP}").status_code == 403


def test_only_an_admin_adds_or_removes_a_remote(cast):
    for person, expected in (cast.teacher, {}), (cast.admin, {cast.project: [SHOP]}):
        person.api.post("/projects/shop/remotes", {"address": f"ssh://git@{SHOP}"})
        assert remotes.remotes_by_project(cast.viewer.actor) == expected
    for person, left in (cast.teacher, 1), (cast.admin, 0):
        person.pages.post("/p/shop/agents/remotes/", {"address": SHOP, "remove": "yes"})
        assert len(remotes.remotes_by_project(cast.viewer.actor)) == left


@pytest.mark.parametrize(
    "location",
    [
        SHOP,
        "https://git.example.com/team/shop.git/",
        "https://user:made@up@Git.Example.com:8443/Team/Shop?token=made-up",
        "ssh://git@git.example.com:2222/team/shop.git",
        "git@git.example.com:team/shop.git",
        "git.example.com:/team/shop",
    ],
)
def test_every_spelling_of_a_remote_is_one_address_with_no_credentials(location):
    assert remote_address(location) == SHOP
