"""From what the provider says of someone to their account and groups."""

import itertools
import re
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import Group, User
from django.db import transaction
from django.utils import timezone

from learning import projects
from learning.accounts.access import Actor, Via
from learning.accounts.notices import notify
from learning.accounts.people import address_is_taken
from learning.accounts.tokens import revoke_all
from learning.errors import Conflict, NotAllowed, TooLarge
from learning.models import Identity, Link

# It keeps the provider's groups apart from staff's own, which can carry rights in the admin.
GROUP_PREFIX = "sso:"
MAX_GROUPS = 1000
MAX_NAME = 150
# How long the provider's last word holds when it is down, or cannot be asked again.
CONFIRMED_FOR = timedelta(days=7)


@dataclass(frozen=True)
class Profile:
    issuer: str
    subject: str
    name: str
    verified_email: str
    groups: frozenset[str]

    @classmethod
    def of(cls, claims: dict[str, Any]) -> "Profile":
        groups = claims.get(settings.OIDC_GROUPS_CLAIM) or []
        groups = groups if isinstance(groups, list) else [groups]
        # Microsoft Entra sends a pointer in place of a long list. That does not mean "no groups".
        if len(groups) > MAX_GROUPS or settings.OIDC_GROUPS_CLAIM in claims.get("_claim_names", ()):
            raise TooLarge("You are in too many groups. Have the provider send only GeneTree's.")
        email = str(claims.get("email") or "")
        is_verified = claims.get("email_verified") in (True, "true")
        name = str(claims.get("preferred_username") or email).partition("@")[0]
        return cls(
            claims["iss"],
            str(claims["sub"]),
            name,
            email if is_verified else "",
            frozenset(map(str, groups)),
        )

    @property
    def is_admitted(self) -> bool:
        domain = self.verified_email.rpartition("@")[2].lower()
        return domain in settings.OIDC_ALLOWED_DOMAINS or not self.groups.isdisjoint(
            settings.OIDC_ALLOWED_GROUPS
        )


def account_for(profile: Profile, grant: str, linking: User | None) -> User:
    """An address never finds an account: nobody has verified the ones that people typed here."""
    known = Identity.objects.filter(issuer=profile.issuer, subject=profile.subject).first()
    if not profile.is_admitted:
        if known:
            end_access(known.person)
        raise NotAllowed("You are not among those whom this server admits. Ask its operator.")
    if known and linking and known.person != linking:
        raise Conflict(f"That identity already signs in as {known.person}.")
    if known and not known.person.is_active:
        raise NotAllowed("This account is switched off.")
    with transaction.atomic():
        person = known.person if known else _link(linking or _new_account(profile), profile)
        # Some providers send a refresh token only once.
        if grant:
            Identity.objects.filter(person=person).update(grant=grant, asked_at=timezone.now())
        confirm(person, profile)
    return person


@transaction.atomic
def confirm(person: User, profile: Profile) -> None:
    Identity.objects.filter(person=person).update(valid_until=timezone.now() + CONFIRMED_FOR)
    address = profile.verified_email
    if address and address != person.email and not address_is_taken(address, person):
        person.email = address
        person.save(update_fields=["email"])
    _set_groups(person, profile.groups)


def suspend(person: User) -> None:
    """A grant also ends by expiry, so their tokens are kept for when they can sign in again."""
    Identity.objects.filter(person=person).update(grant="", valid_until=timezone.now())
    Link.objects.filter(person=person).delete()
    _end_sessions(person)


@transaction.atomic
def end_access(person: User) -> None:
    _set_groups(person, frozenset())
    revoke_all(person.tokens.all())
    suspend(person)


def _new_account(profile: Profile) -> User:
    if address_is_taken(profile.verified_email):
        raise Conflict(
            "An account here already has your address. If it is yours, sign in to it, and choose "
            "Use single sign-on under Account. Otherwise ask staff to clear the address."
        )
    stem = (
        re.sub(r"[^\w.+-]+", "-", User.normalize_username(profile.name))[:100].strip("-") or "user"
    )
    names = itertools.chain([stem], (f"{stem}{number}" for number in itertools.count(2)))
    return User.objects.create_user(
        next(n for n in names if not User.objects.filter(username__iexact=n).exists())
    )


def _link(person: User, profile: Profile) -> User:
    if person.last_login:
        notify([person], "Your account now signs in by single sign-on, and has no password.")
    Identity.objects.update_or_create(
        person=person, defaults={"issuer": profile.issuer, "subject": profile.subject, "grant": ""}
    )
    _end_sessions(person)
    return person


def _end_sessions(person: User) -> None:
    """A session is tied to the stored password, and each unusable one differs from the last."""
    person.set_unusable_password()
    person.save(update_fields=["password"])


def _set_groups(person: User, names: frozenset[str]) -> None:
    names = frozenset(GROUP_PREFIX + name for name in names if name.isprintable())
    storable = {name for name in names if len(name) <= MAX_NAME}
    # An insert that conflicts still uses up an id, and this runs for everyone all day.
    missing = storable - set(Group.objects.filter(name__in=storable).values_list("name", flat=True))
    Group.objects.bulk_create([Group(name=name) for name in sorted(missing)], ignore_conflicts=True)
    local = person.groups.exclude(name__startswith=GROUP_PREFIX)
    groups = [*local, *Group.objects.filter(name__in=storable)]
    projects.set_groups(Actor(person, Via.SIGN_ON), person, groups)
