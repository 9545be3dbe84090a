from datetime import timedelta

import pytest
import time_machine
from django.db import IntegrityError
from django.utils import timezone

from learning import projects
from learning.accounts import links, tokens
from learning.accounts.access import SYSTEM, role_of
from learning.errors import Conflict, InvalidInput, NotAllowed, NotFound
from learning.models import AuditEntry, Mode, Project, Role, Token
from learning.projects import invitations
from tests.support.cast import Api, settle


def test_a_new_project_requires_approval_and_its_maker_is_admin(cast):
    answer = cast.outsider.api.post("/projects", {"slug": "my_app"})
    assert answer.status_code == 201
    assert answer.json() == {
        "slug": "my_app",
        "activation_mode": "require_approval",
        "role": "admin",
    }
    assert cast.outsider.api.post("/projects", {"slug": "my_app"}).status_code == 409
    assert cast.outsider.api.post("/projects", {"slug": "my-app"}).status_code == 201


def test_roles_are_guardian_permissions(cast):
    assert cast.admin.user.has_perm("govern_project", cast.project)
    assert cast.teacher.user.has_perm("teach_project", cast.project)
    assert not cast.viewer.user.has_perm("teach_project", cast.project)


def test_a_project_does_not_exist_for_outsiders_or_for_staff_outside_the_admin(cast):
    assert cast.viewer.api.get("/projects/shop").status_code == 200
    for person in cast.outsider, cast.staff:
        assert person.api.get("/projects/shop").status_code == 404
        assert person.api.get("/projects").json() == {"items": []}


def test_a_token_is_stored_hashed_and_can_be_revoked(cast):
    api = cast.teacher.api
    assert api.token not in str(list(Token.objects.values()))
    assert api.get("/me").json()["token_kind"] == "personal"
    assert api.delete("/me/token").status_code == 204
    assert api.get("/me").status_code == 401


def test_an_agents_token_covers_one_project_and_makes_nothing(cast):
    cast.admin.api.post("/projects", {"slug": "other"})
    agent = Api(cast.admin.api.post("agent-tokens").json()["token"], "shop")
    assert agent.get("/projects/shop").status_code == 200
    assert agent.get("/projects/other").status_code == 404
    assert agent.post("/projects", {"slug": "third"}).status_code == 403
    assert agent.post("agent-tokens").status_code == 403


def test_a_token_can_tighten_the_mode_but_not_loosen_it(cast):
    actor = tokens.authenticate(cast.admin.api.token)
    with pytest.raises(NotAllowed):
        projects.set_mode(actor, cast.project, Mode.TRUSTED_AUTOMATIC)
    with pytest.raises(NotAllowed):
        projects.set_policy(actor, cast.project, projects.Policy(False, 30, 10))
    projects.set_mode(actor, cast.project, Mode.STAGE_ONLY)
    entry = AuditEntry.objects.latest("id")
    assert (entry.person, entry.to_state) == (cast.admin.user, "stage_only")


def test_only_staff_set_the_repository(cast, tmp_path):
    with pytest.raises(NotAllowed):
        projects.set_repository(cast.admin.actor, cast.project, str(tmp_path))


def test_a_repository_folder_that_is_missing_is_named(cast, tmp_path):
    with pytest.raises(InvalidInput, match=r"no folder .*gone"):
        projects.set_repository(SYSTEM, cast.project, str(tmp_path / "gone"))


def test_the_last_admin_cannot_leave(cast):
    with pytest.raises(Conflict):
        projects.set_role(cast.admin.actor, cast.project, cast.admin.user, Role.MEMBER)


def test_removing_a_person_ends_their_agents_tokens(cast):
    agent = cast.teacher.agent
    projects.set_role(cast.admin.actor, cast.project, cast.teacher.user, None)
    assert agent.get("/me").status_code == 401


def test_the_audit_trail_is_frozen_until_its_project_is_deleted(cast):
    with pytest.raises(IntegrityError, match="immutable"):
        AuditEntry.objects.update(reason="rewritten")
    with pytest.raises(IntegrityError, match="immutable"):
        AuditEntry.objects.all().delete()
    projects.delete_project(cast.admin.actor, cast.project)
    assert cast.admin.api.get("/projects/shop").status_code == 404
    settle()
    assert not Project.objects.exists()
    assert not AuditEntry.objects.exists()


def secret_of(url):
    return url.rstrip("/").rsplit("/", 1)[1]


def test_a_sign_in_link_works_once_and_briefly(cast):
    first, second = (secret_of(links.create_sign_in_link(cast.admin.user)) for _ in range(2))
    assert links.redeem_sign_in_link(first) == cast.admin.user
    with pytest.raises(NotFound):
        links.redeem_sign_in_link(first)
    with time_machine.travel(timezone.now() + timedelta(minutes=16)), pytest.raises(NotFound):
        links.redeem_sign_in_link(second)


def test_an_invitation_link_gives_its_role_and_never_lowers_one(cast):
    for person, expected in (cast.outsider, Role.VIEWER), (cast.teacher, Role.MEMBER):
        url = invitations.create_join_link(cast.admin.actor, cast.project, Role.VIEWER)
        invitations.redeem_join_link(person.user, secret_of(url))
        assert role_of(person.actor, cast.project) == expected
