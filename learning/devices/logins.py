"""Signing a checkout or a machine in: it shows a code, and its person confirms it in a browser."""

import secrets
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from learning.accounts.access import (
    Actor,
    Via,
    refuse_agent_token,
    require_role,
    require_signed_in,
    role_of,
)
from learning.accounts.tokens import create_token
from learning.devices.models import DeviceLogin
from learning.devices.remotes import add_remote, remotes_by_project
from learning.errors import NotFound
from learning.jobs import periodic
from learning.models import Project, Role
from learning.proof import digest_of

LIFETIME = timedelta(minutes=10)
UNMISTAKABLE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"
GONE = "This sign-in has expired, or was used or cancelled. Run `genetree connect` again."


class Grant(NamedTuple):
    project: str
    token: str
    remotes: list[str]


def grant_machine(actor: Actor, label: str) -> list[Grant]:
    """An agent's token for each of the person's projects that a git remote leads to."""
    refuse_agent_token(actor)
    return [
        Grant(project.slug, create_token(actor, label, project), addresses)
        for project, addresses in remotes_by_project(actor).items()
    ]


def start_login(label: str, **wishes: Any) -> tuple[str, str]:
    """The secret that the device keeps, and the code that its person confirms."""
    secret = secrets.token_urlsafe(32)
    letters = "".join(secrets.choice(UNMISTAKABLE_LETTERS) for _ in range(8))
    login = DeviceLogin.objects.create(
        digest=digest_of(secret),
        code=f"{letters[:4]}-{letters[4:]}",
        label=label,
        expires_at=timezone.now() + LIFETIME,
        **wishes,
    )
    return secret, login.code


def _live() -> QuerySet[DeviceLogin]:
    return DeviceLogin.objects.filter(expires_at__gt=timezone.now())


def find_login(code: str) -> DeviceLogin:
    login = _live().filter(code=code, person=None).first() if code.isprintable() else None
    if login is None:
        raise NotFound(GONE)
    return login


def confirm_login(actor: Actor, login: DeviceLogin, project: Project | None) -> None:
    """With no project, for a whole machine."""
    require_signed_in(actor, "connect a checkout")
    if project:
        require_role(actor, project, Role.VIEWER)
    if not _live().filter(pk=login.pk, person=None).update(person=actor.user, project=project):
        raise NotFound(GONE)
    if project and login.remotes and role_of(actor, project) == Role.ADMIN:
        add_remote(actor, project, login.remotes[0])


def cancel_login(login: DeviceLogin) -> None:
    DeviceLogin.objects.filter(pk=login.pk, person=None).delete()


@transaction.atomic
def claim_login(secret: str) -> tuple[str, list[Grant]] | None:
    """The person's name and tokens, once. None while nobody has confirmed."""
    login = _live().filter(digest=digest_of(secret)).first()
    if login and login.person is None:
        return None
    if login is None or not DeviceLogin.objects.filter(pk=login.pk).delete()[0]:
        raise NotFound(GONE)
    actor = Actor(login.person, Via.PAGE)
    if login.project is None:
        return actor.person.username, grant_machine(actor, login.label)
    token = create_token(actor, login.label, login.project)
    return actor.person.username, [Grant(login.project.slug, token, [])]


@periodic("forget_expired_logins", timedelta(hours=1))
def forget_expired_logins(_: int) -> None:
    DeviceLogin.objects.filter(expires_at__lt=timezone.now()).delete()
