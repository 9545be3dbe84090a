"""Who is acting, and what they may reach. Objects are fetched only through these helpers."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL
from django.http import HttpRequest
from django.utils import timezone

from learning import sql
from learning.errors import NotAllowed, NotFound
from learning.models import Identity, Project, Role, Token

# A role is its own permission and those of the roles below it.
PERMISSION_OF = {
    Role.VIEWER: "view_project",
    Role.MEMBER: "teach_project",
    Role.ADMIN: "govern_project",
}
ROLE_OF = {codename: role for role, codename in PERMISSION_OF.items()}
CODENAME = "permission__codename"
# Every request asks these, and the ORM takes longer to build them than they take to run.
_RANKS = " ".join(f"WHEN '{codename}' THEN {role:d}" for codename, role in ROLE_OF.items())
_HELD = f"""
SELECT MAX((SELECT CASE codename {_RANKS} END FROM auth_permission WHERE id = permission_id))
FROM (
    SELECT permission_id FROM learning_projectpermission
    WHERE content_object_id = learning_project.id AND user_id = %(person)s
    UNION ALL
    SELECT permission_id FROM learning_projectgrouppermission JOIN auth_user_groups USING (group_id)
    WHERE content_object_id = learning_project.id AND user_id = %(person)s
) AS grants"""
_ROLE = f"SELECT ({_HELD}) FROM learning_project WHERE id = %(project)s"
_PROJECT = f"SELECT *, ({_HELD}) AS held FROM learning_project WHERE slug = %(slug)s"
_GRANT_TABLES = (
    "learning_projectpermission",
    "learning_projectgrouppermission JOIN auth_user_groups USING (group_id)",
)
_LIVE_PROJECT = "SELECT * FROM learning_project WHERE id = %s AND NOT deleting"


class Via(StrEnum):
    PAGE = "page"
    STAFF = "staff"
    PERSONAL_TOKEN = "personal token"
    AGENT_TOKEN = "agent token"
    COMMAND = "command"
    SIGN_ON = "single sign-on"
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


def visible_projects(actor: Actor, role: Role = Role.VIEWER) -> QuerySet[Project]:
    projects = Project.objects.filter(deleting=False)
    if actor.token and actor.token.project_id:
        projects = projects.filter(pk=actor.token.project_id)
    if actor.oversees_all:
        return projects
    if actor.user is None:
        return projects.none()
    return projects.filter(pk__in=_granted("content_object_id", "user_id", actor.user.pk, role))


def people_with(project: Project, role: Role) -> QuerySet[User]:
    holders = _granted("user_id", "content_object_id", project.pk, role)
    return User.objects.filter(pk__in=holders, is_active=True)


def _granted(wanted: str, known: str, pk: int, role: Role) -> RawSQL:
    """A subquery over the grants of this role or a higher one, to people and through groups."""
    enough = f"SELECT id FROM auth_permission WHERE CASE codename {_RANKS} END >= {role:d}"
    own, shared = (
        f"SELECT {wanted} FROM {table} WHERE {known} = %s AND permission_id IN ({enough})"
        for table in _GRANT_TABLES
    )
    return RawSQL(f"{own} UNION {shared}", [pk, pk])


def suspended_people() -> QuerySet[Identity, Any]:
    """The ids of those whom the sign-on provider no longer confirms, for a subquery."""
    identities = Identity.objects.all() if settings.OIDC_ISSUER else Identity.objects.none()
    return identities.filter(valid_until__lte=timezone.now()).values("person")


def highest_roles(grants: Iterable[tuple[int | None, str]]) -> dict[int, Role]:
    """Each holder's role, from pairs of a holder's id and a permission's codename."""
    known = [(ROLE_OF[name], holder) for holder, name in grants if holder and name in ROLE_OF]
    return {holder: role for role, holder in sorted(known)}


def roles_in(project: Project, people: QuerySet[User] | None = None) -> dict[int, Role]:
    """By person's id, whether or not the account is active."""
    people = User.objects.all() if people is None else people
    own = project.permissions.filter(user__in=people).values_list("user", CODENAME)
    shared = project.group_permissions.filter(group__user__in=people)
    return highest_roles([*own, *shared.values_list("group__user", CODENAME)])


def role_of(actor: Actor, project: Project) -> Role | None:
    found = sql.rows(_ROLE, project=project.pk, person=actor.user and actor.user.pk)
    return _role(actor, project, found[0][0] if found else None)


def _role(actor: Actor, project: Project, granted: int | None) -> Role | None:
    if project.deleting or (actor.token and actor.token.project_id not in (None, project.pk)):
        return None
    if actor.oversees_all:
        return Role.ADMIN
    return Role(granted) if granted else None


def is_signed_in_admin(actor: Actor, project: Project) -> bool:
    return actor.signed_in and role_of(actor, project) == Role.ADMIN


def require_role(actor: Actor, project: Project, role: Role) -> None:
    _require(role_of(actor, project), project, role)


def _require(held: Role | None, project: Project, role: Role) -> None:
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
    person = actor.user and actor.user.pk
    project = sql.first(Project, _PROJECT, slug=slug, person=person) if slug.isprintable() else None
    if project is None:
        raise NotFound("There is no such project.")
    _require(_role(actor, project, vars(project).pop("held")), project, role)
    return project


@contextmanager
def locked(project: Project) -> Iterator[Project]:
    """A transaction that holds the project's lock, with the project read afresh.

    Every change to what is in force takes this one lock, so there is no lock order to get wrong.
    """
    with transaction.atomic():
        # On SQLite the transaction itself keeps other writers out.
        lock = " FOR NO KEY UPDATE" if connection.vendor == "postgresql" else ""
        fresh = sql.first(Project, _LIVE_PROJECT + lock, project.pk)
        if fresh is None:
            raise NotFound("There is no such project.")
        before = _locks_held.set(_locks_held.get() | {fresh.pk})
        try:
            yield fresh
        finally:
            _locks_held.reset(before)


@contextmanager
def step_lock(project: Project) -> Iterator[None]:
    """The lock for one step of long work.

    SQLite has one writer and no queue for it: others poll, so they need gaps to get in.
    """
    with locked(project):
        started = time.monotonic()
        yield
    if connection.vendor == "sqlite":
        time.sleep(min((time.monotonic() - started) / 3, 0.2))


def holds_lock(project_id: int) -> bool:
    """Whether this thread is inside `locked` for that project."""
    return project_id in _locks_held.get()
