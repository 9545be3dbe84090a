"""Who has which role in a project."""

from django.contrib.auth.models import User
from guardian.shortcuts import assign_perm

from learning import audit, signals
from learning.accounts.access import (
    PERMISSION_OF,
    Actor,
    Via,
    locked,
    people_with,
    require_role,
    require_signed_in,
    role_of,
)
from learning.errors import Conflict
from learning.models import Project, Role


def grant(project: Project, person: User, role: Role | None) -> None:
    project.permissions.filter(user=person).delete()
    for included, codename in PERMISSION_OF.items():
        if role and included <= role:
            assign_perm(codename, person, project)


def set_role(
    actor: Actor,
    project: Project,
    person: User,
    role: Role | None,
    reason: str = "",
    *,
    erase_words: bool = False,
) -> None:
    """None removes the person, and their agents' tokens with them."""
    if not actor.oversees_all:
        require_signed_in(actor, "change roles")
    with locked(project) as project:
        require_role(actor, project, Role.ADMIN)
        before = role_of(Actor(person, Via.PAGE), project)
        other_admins = people_with(project, Role.ADMIN).exclude(pk=person.pk)
        if before == Role.ADMIN and role != Role.ADMIN and not other_admins.exists():
            raise Conflict("A project needs an admin. Make someone else one first.")
        grant(project, person, role)
        if role is None:
            person.tokens.filter(project=project).delete()
            signals.member_removed.send(
                Project, actor=actor, project=project, person=person, erase_words=erase_words
            )
        audit.record(
            actor,
            project,
            person,
            "role changed",
            from_state=before.label if before else "",
            to_state=role.label if role else "",
            reason=f"{person}: {reason}" if reason else str(person),
        )
