"""Secrets that work once: signing in, joining a project, and connecting a device."""

import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from learning import audit
from learning.accounts.access import SYSTEM, Actor, Via, require_role, require_signed_in, role_of
from learning.accounts.tokens import create_token, digest_of
from learning.errors import NotFound
from learning.jobs import periodic
from learning.models import Link, Project, Role
from learning.projects import set_role

LIFETIME = {
    Link.Purpose.SIGN_IN: timedelta(minutes=15),
    Link.Purpose.DEVICE: timedelta(minutes=10),
    Link.Purpose.JOIN: timedelta(days=7),
}
UNMISTAKABLE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ"


def absolute_url(path: str) -> str:
    """For links that leave the browser: the public URL, or where the local server listens."""
    if settings.PUBLIC_URL:
        return f"{settings.PUBLIC_URL}{path}"
    announced = settings.SERVER_HOME / "url"
    return (announced.read_text().strip() if announced.exists() else "http://127.0.0.1:8000") + path


def live_links(purpose: Link.Purpose) -> QuerySet[Link]:
    return Link.objects.filter(purpose=purpose, expires_at__gt=timezone.now())


def _create(purpose: Link.Purpose, **fields: Any) -> tuple[Link, str]:
    secret = secrets.token_urlsafe(32)
    expires_at = timezone.now() + LIFETIME[purpose]
    link = Link.objects.create(
        purpose=purpose, digest=digest_of(secret), expires_at=expires_at, **fields
    )
    return link, secret


def find_link(purpose: Link.Purpose, secret: str) -> Link:
    link = live_links(purpose).filter(digest=digest_of(secret)).first()
    if link is None:
        raise NotFound("This link has expired or was already used.")
    return link


def _use_up(link: Link) -> None:
    if not Link.objects.filter(pk=link.pk).delete()[0]:
        raise NotFound("This link was already used.")


def create_sign_in_link(person: User) -> str:
    _, secret = _create(Link.Purpose.SIGN_IN, person=person)
    return absolute_url(f"/login/{secret}/")


def redeem_sign_in_link(secret: str) -> User:
    link = find_link(Link.Purpose.SIGN_IN, secret)
    _use_up(link)
    if link.person is None or not link.person.is_active:
        raise NotFound("This account is switched off.")
    return link.person


@transaction.atomic
def create_join_link(actor: Actor, project: Project, role: Role, label: str = "") -> str:
    require_role(actor, project, Role.ADMIN)
    require_signed_in(actor, "invite people")
    link, secret = _create(
        Link.Purpose.JOIN, person=actor.user, project=project, role=role, label=label[:200]
    )
    audit.record(actor, project, link, "invitation link created", to_state=role.label)
    return absolute_url(f"/join/{secret}/")


@transaction.atomic
def revoke_join_link(actor: Actor, link: Link) -> None:
    assert link.project
    require_role(actor, link.project, Role.ADMIN)
    audit.record(actor, link.project, link, "invitation link revoked")
    link.delete()


@transaction.atomic
def redeem_join_link(person: User, secret: str) -> Project:
    link = find_link(Link.Purpose.JOIN, secret)
    assert link.project
    if role_of(Actor(link.person, Via.PAGE), link.project) != Role.ADMIN:
        raise NotFound("The person who made this link no longer manages the project.")
    _use_up(link)
    if (role_of(Actor(person, Via.PAGE), link.project) or 0) < link.role:
        set_role(SYSTEM, link.project, person, Role(link.role), f"Invited by {link.person}")
    return link.project


def start_device_login(label: str) -> tuple[str, str]:
    """The secret that the device keeps, and the code that its person confirms in the browser."""
    letters = "".join(secrets.choice(UNMISTAKABLE_LETTERS) for _ in range(8))
    link, secret = _create(Link.Purpose.DEVICE, label=label, code=f"{letters[:4]}-{letters[4:]}")
    return secret, link.code


def find_device_login(code: str) -> Link:
    link = live_links(Link.Purpose.DEVICE).filter(code=code, person=None).first()
    if link is None:
        raise NotFound("This code has expired or was already used. Run genetree connect again.")
    return link


def confirm_device_login(actor: Actor, code: str, project: Project) -> None:
    require_signed_in(actor, "connect a checkout")
    require_role(actor, project, Role.VIEWER)
    unconfirmed = Link.objects.filter(pk=find_device_login(code).pk, person=None)
    unconfirmed.update(person=actor.user, project=project)


@transaction.atomic
def claim_device_login(secret: str) -> tuple[str, Project, User] | None:
    """The agent's token with its project and person, or None while nobody has confirmed."""
    link = find_link(Link.Purpose.DEVICE, secret)
    if link.person is None or link.project is None:
        return None
    _use_up(link)
    token = create_token(Actor(link.person, Via.PAGE), link.label, link.project)
    return token, link.project, link.person


@periodic("forget_expired_links", timedelta(hours=1))
def forget_expired_links(_: int) -> None:
    Link.objects.filter(expires_at__lt=timezone.now()).delete()
