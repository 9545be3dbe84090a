"""Who has which role in a project, in their own name or through a group."""

from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager

from django.contrib.auth.models import Group, User
from django.db import transaction
from django.db.models import QuerySet
from guardian.shortcuts import assign_perm

from learning import audit, signals
from learning.accounts.access import (
    CODENAME,
    PERMISSION_OF,
    Actor,
    Via,
    highest_roles,
    locked,
    people_with,
    require_role,
    require_signed_in,
    role_of,
    roles_in,
    visible_projects,
)
from learning.accounts.notices import notify
from learning.accounts.tokens import revoke_all
from learning.errors import Conflict, NotAllowed, NotFound
from learning.models import Departure, Project, Role


def only(person: User) -> QuerySet[User]:
    return User.objects.filter(pk=person.pk)


def grant(project: Project, holder: User | Group, role: Role | None) -> None:
    if isinstance(holder, Group):
        project.group_permissions.filter(group=holder).delete()
    else:
        project.permissions.filter(user=holder).delete()
    for included, codename in PERMISSION_OF.items():
        if role and included <= role:
            assign_perm(codename, holder, project)


def group_roles(project: Project) -> dict[int, Role]:
    return highest_roles(project.group_permissions.values_list("group", CODENAME))


@contextmanager
def changing_roles(
    actor: Actor,
    project: Project,
    people: QuerySet[User],
    reason: str = "",
    *,
    erase_words: bool = False,
    through_group: bool = False,
) -> Iterator[Project]:
    """Whatever the block does to these people's roles is recorded, and has its consequences."""
    with locked(project) as project:
        before = roles_in(project, people)
        yield project
        after = roles_in(project, people)
        changed = {pk for pk, _ in before.items() ^ after.items()}
        # The sign-on provider's word on a group stands, even if it leaves no admin.
        may_refuse = actor.via != Via.SIGN_ON and any(
            before.get(pk) == Role.ADMIN for pk in changed
        )
        if may_refuse and not people_with(project, Role.ADMIN).exists():
            raise Conflict(f"{project} needs an admin. Make someone else one first.")
        for person in User.objects.filter(pk__in=changed):
            _record(actor, project, person, before.get(person.pk), after.get(person.pk), reason)
            if person.pk in after:
                Departure.objects.filter(project=project, person=person).delete()
            else:
                _remove(actor, project, person, erase_words, through_group)


def _record(
    actor: Actor,
    project: Project,
    holder: User | Group,
    before: Role | None,
    after: Role | None,
    reason: str = "",
) -> None:
    old, new = (role.label if role else "" for role in (before, after))
    audit.record(
        actor, project, holder, "role changed", from_state=old, to_state=new, reason=reason
    )
    if actor.via == Via.STAFF:
        change = f"gave {holder} the {new.lower()} role in" if after else f"removed {holder} from"
        notify(people_with(project, Role.ADMIN), f"{actor.person}, as staff, {change} {project}.")


def _remove(
    actor: Actor, project: Project, person: User, erase_words: bool, through_group: bool = False
) -> None:
    revoke_all(person.tokens.filter(project=project))
    if erase_words:
        Departure.objects.filter(project=project, person=person).delete()
        audit.record(actor, project, person, "words erased")
    else:
        Departure.objects.get_or_create(project=project, person=person)
    signals.member_removed.send(
        Project,
        actor=actor,
        project=project,
        person=person,
        erase_words=erase_words,
        through_group=through_group,
    )


def _require_person_or_staff(actor: Actor) -> None:
    if not actor.oversees_all:
        require_signed_in(actor, "change roles")


def set_role(
    actor: Actor, project: Project, person: User, role: Role | None, *, erase_words: bool = False
) -> None:
    """None removes the person, which anyone may do to themselves."""
    _require_person_or_staff(actor)
    is_leaving = role is None and person == actor.user
    with changing_roles(actor, project, only(person), erase_words=erase_words) as project:
        require_role(actor, project, Role.VIEWER if is_leaving else Role.ADMIN)
        grant(project, person, role)
        if (held := role_of(Actor(person, Via.PAGE), project)) and held != role:
            groups = map(str, person.groups.filter(pk__in=group_roles(project)))
            raise Conflict(
                f"{person} has the {held.label.lower()} role through a group "
                f"({', '.join(groups)}). "
                "Change the group's role, or who is in it."
            )


def set_group_role(actor: Actor, project: Project, group: Group, role: Role | None) -> None:
    _require_person_or_staff(actor)
    with changing_roles(
        actor, project, group.user_set.all(), f"Group {group}", through_group=True
    ) as project:
        require_role(actor, project, Role.ADMIN)
        before = group_roles(project).get(group.pk)
        # Otherwise anyone could make a project to learn who is in any group.
        if not (before or actor.oversees_all or actor.person.groups.contains(group)):
            raise NotAllowed("You can add a group that you are in. Staff can add any.")
        if role != before:
            grant(project, group, role)
            _record(actor, project, group, before, role)


@transaction.atomic
def set_groups(actor: Actor, person: User, groups: Collection[Group]) -> None:
    if not (actor.oversees_all or actor.via == Via.SIGN_ON):
        raise NotAllowed("Only staff and the sign-on provider say who is in a group.")
    changed = set(person.groups.all()) ^ set(groups)
    concerned = Project.objects.filter(group_permissions__group__in=changed, deleting=False)
    with ExitStack() as stack:
        # Always in one order, so that two of these cannot wait for each other's locks.
        for project in concerned.distinct().order_by("pk"):
            stack.enter_context(
                changing_roles(
                    actor, project, only(person), "Their groups changed", through_group=True
                )
            )
        person.groups.set(groups)


def erase_words_left(actor: Actor, project: Project) -> None:
    """For someone who is no longer in the project."""
    require_signed_in(actor, "erase their words")
    with locked(project) as project:
        if not Departure.objects.filter(project=project, person=actor.person).exists():
            raise NotFound("You have no words left in that project.")
        _remove(actor, project, actor.person, erase_words=True)


def projects_with_sole_admin(person: User) -> list[Project]:
    managed = visible_projects(Actor(person, Via.PAGE), Role.ADMIN).order_by("slug")
    return [p for p in managed if not people_with(p, Role.ADMIN).exclude(pk=person.pk).exists()]
