"""Links that let one person join a project."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from learning import audit
from learning.accounts.access import (
    Actor,
    Via,
    people_with,
    require_role,
    require_signed_in,
    role_of,
)
from learning.accounts.links import EXPIRED, absolute_url, create_link, find_link, live_links
from learning.errors import NotFound
from learning.models import Link, Project, Role
from learning.projects.members import changing_roles, grant, only


@transaction.atomic
def create_join_link(actor: Actor, project: Project, role: Role, label: str = "") -> str:
    require_role(actor, project, Role.ADMIN)
    require_signed_in(actor, "invite people")
    link, secret = create_link(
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


def open_join_links(project: Project) -> QuerySet[Link]:
    """A link works only while the person who made it is an admin."""
    unused = live_links(Link.Purpose.JOIN).filter(project=project, used_by=None)
    return unused.filter(person__in=people_with(project, Role.ADMIN), project__deleting=False)


def require_open(link: Link) -> None:
    assert link.project
    if link.used_by_id:
        raise NotFound(EXPIRED)
    if not open_join_links(link.project).filter(pk=link.pk).exists():
        raise NotFound(
            "The person who made this link no longer manages the project. Ask for another."
        )


def adds_nothing(link: Link, person: User) -> bool:
    assert link.project
    return (role_of(Actor(person, Via.PAGE), link.project) or 0) >= link.role


def redeem_join_link(person: User, secret: str) -> Project:
    """Someone who already has its role leaves the link for the person whom it was meant for."""
    link = find_link(Link.Purpose.JOIN, secret)
    assert link.project
    reason = f"Invited by {link.person}"
    with changing_roles(Actor(person, Via.PAGE), link.project, only(person), reason) as project:
        link = find_link(Link.Purpose.JOIN, secret)
        require_open(link)
        if not adds_nothing(link, person):
            Link.objects.filter(pk=link.pk).update(used_by=person)
            grant(project, person, Role(link.role))
    return project
