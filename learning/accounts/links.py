"""Secrets that work once: signing in, and joining a project."""

import secrets
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from learning.errors import NotFound
from learning.jobs import periodic
from learning.models import Link
from learning.proof import digest_of

EXPIRED = "This link has expired or was already used."
LIFETIME = {
    Link.Purpose.SIGN_IN: timedelta(minutes=15),
    Link.Purpose.JOIN: timedelta(days=7),
}


def absolute_url(path: str) -> str:
    """For links that leave the browser: the public URL, or where the local server listens."""
    if settings.PUBLIC_URL:
        return f"{settings.PUBLIC_URL}{path}"
    announced = settings.SERVER_HOME / "url"
    return (announced.read_text().strip() if announced.exists() else "http://127.0.0.1:8000") + path


def live_links(purpose: Link.Purpose) -> QuerySet[Link]:
    return Link.objects.filter(purpose=purpose, expires_at__gt=timezone.now())


def create_link(purpose: Link.Purpose, **fields: Any) -> tuple[Link, str]:
    secret = secrets.token_urlsafe(32)
    expires_at = timezone.now() + LIFETIME[purpose]
    link = Link.objects.create(
        purpose=purpose, digest=digest_of(secret), expires_at=expires_at, **fields
    )
    return link, secret


def find_link(purpose: Link.Purpose, secret: str) -> Link:
    link = live_links(purpose).filter(digest=digest_of(secret)).first()
    if link is None:
        raise NotFound(EXPIRED)
    return link


def create_sign_in_link(person: User) -> str:
    _, secret = create_link(Link.Purpose.SIGN_IN, person=person)
    return absolute_url(f"/login/{secret}/")


def redeem_sign_in_link(secret: str) -> User:
    link = find_link(Link.Purpose.SIGN_IN, secret)
    if not Link.objects.filter(pk=link.pk).delete()[0]:
        raise NotFound(EXPIRED)
    if link.person is None or not link.person.is_active:
        raise NotFound("This account is switched off.")
    return link.person


@periodic("forget_expired_links", timedelta(hours=1))
def forget_expired_links(_: int) -> None:
    Link.objects.filter(expires_at__lt=timezone.now()).delete()
