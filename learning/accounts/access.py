"""Who is acting, and what they may reach. Objects are fetched only through these helpers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest

from learning.errors import NotAllowed, NotFound
from learning.models import Project, ProjectPermission, Role, Token

# A role is its own permission and those of the roles below it.
PERMISSION_OF = {
    Role.VIEWER: "view_project",
    Role.MEMBER: "teach_project",
    Role.ADMIN: "govern_project",
}
ROLE_OF = {codename: role for role, codename in PERMISSION_OF.items()}


class Via(StrEnum):
    PAGE = "page"
    STAFF = "staff"
    PERSONAL_TOKEN = "personal token"
    AGENT_TOKEN = "agent token"
    COMMAND = "command"
    SYSTEM = "system"


@dataclass(frozen=True)
class Actor:
    user: User | None
    via: Via
    token: Token | None = None

    @classmethod
    def of(cls, request: HttpRequest, via: Via = Via.PAGE) -> "Actor":
        assert isinstance(request.user, User)
        return cls(request.user, via)

    @property
    def person(self) -> User:
        if self.user is None:
            raise NotAllowed("Only a person can do this.")
        return self.user

    @property
    def signed_in(self) -> bool:
        return self.via in (Via.PAGE, Via.STAFF)

    @property
    def oversees_all(self) -> bool:
        """GeneTree itself, the server's own command line, and staff inside the Django admin."""
        return self.via in (Via.SYSTEM, Via.COMMAND, Via.STAFF)


SYSTEM = Actor(None, Via.SYSTEM)


_locks_held: ContextVar[frozenset[int]] = ContextVar("locks held", default=frozenset())


def _grants(role: Role) -> QuerySet[ProjectPermission]:
    grants: QuerySet[ProjectPermission] = ProjectPermission.objects.all()
    return grants.filter(permission__codename=PERMISSION_OF[role])


def visible_projects(actor: Actor, role: Role = Role.VIEWER) -> QuerySet[Project]:
    projects = Project.objects.filter(deleting=False)
    if actor.token and actor.token.project_id:
        projects = projects.filter(pk=actor.token.project_id)
    if actor.oversees_all:
        return projects
    return projects.filter(pk__in=_grants(role).filter(user=actor.user).values("content_object"))


def people_with(project: Project, role: Role) -> QuerySet[User]:
    holders = _grants(role).filter(content_object=project).values("user")
    return User.objects.filter(pk__in=holders, is_active=True)


def role_of(actor: Actor, project: Project) -> Role | None:
    if project.deleting or (actor.token and actor.token.project_id not in (None, project.pk)):
        return None
    if actor.oversees_all:
        return Role.ADMIN
    held = project.permissions.filter(user=actor.user).values_list(
        "permission__codename", flat=True
    )
    return max((ROLE_OF[codename] for codename in held if codename in ROLE_OF), default=None)


def require_role(actor: Actor, project: Project, role: Role) -> None:
    held = role_of(actor, project)
    if held is None:
        raise NotFound("There is no such project.")
    if held < role:
        raise NotAllowed(f"This takes the {role.label.lower()} role in {project.slug}.")


def require_signed_in(actor: Actor, doing: str) -> None:
    if not actor.signed_in:
        raise NotAllowed(f"Only a signed-in person can {doing}; a token cannot.")


def refuse_agent_token(actor: Actor) -> None:
    if actor.via == Via.AGENT_TOKEN:
        raise NotAllowed("An agent's token can only teach, fetch and report.")


def get_project(actor: Actor, slug: str, role: Role = Role.VIEWER) -> Project:
    project = Project.objects.filter(slug=slug).first() if slug.isprintable() else None
    if project is None:
        raise NotFound("There is no such project.")
    require_role(actor, project, role)
    return project


@contextmanager
def locked(project: Project) -> Iterator[Project]:
    """A transaction that holds the project's lock, with the project read afresh.

    Every change to what is in force takes this one lock, so there is no lock order to get wrong.
    """
    with transaction.atomic():
        lockable = Project.objects.select_for_update(no_key=True)
        fresh = lockable.filter(pk=project.pk, deleting=False).first()
        if fresh is None:
            raise NotFound("There is no such project.")
        before = _locks_held.set(_locks_held.get() | {fresh.pk})
        try:
            yield fresh
        finally:
            _locks_held.reset(before)


def holds_lock(project_id: int) -> bool:
    """Whether this thread is inside `locked` for that project."""
    return project_id in _locks_held.get()
