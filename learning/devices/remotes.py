"""Which git repositories belong to which project."""

from collections import defaultdict
from collections.abc import Sequence

from learning import audit
from learning.accounts.access import (
    Actor,
    locked,
    people_with,
    refuse_agent_token,
    require_role,
    visible_projects,
)
from learning.devices.models import Remote
from learning.errors import InvalidInput
from learning.git_remotes import remote_address
from learning.models import Project, Role

MAX_REMOTES = 100


def _require_permission(actor: Actor, project: Project) -> None:
    """A remote draws every member's checkouts of that repository in, so no agent decides it."""
    require_role(actor, project, Role.ADMIN)
    if people_with(project, Role.VIEWER).count() > 1:
        refuse_agent_token(actor)


def add_remote(actor: Actor, project: Project, location: str) -> None:
    address = remote_address(location)
    with locked(project) as project:
        _require_permission(actor, project)
        known = Remote.objects.filter(project=project)
        if known.filter(address=address).exists():
            return
        if known.count() >= MAX_REMOTES:
            raise InvalidInput(f"A project has at most {MAX_REMOTES} git remotes.")
        remote = Remote.objects.create(project=project, address=address)
        audit.record(actor, project, remote, "git remote added", reason=address)


def remove_remote(actor: Actor, project: Project, address: str) -> None:
    with locked(project) as project:
        _require_permission(actor, project)
        if remote := Remote.objects.filter(project=project, address=address).first():
            audit.record(actor, project, remote, "git remote removed", reason=address)
            remote.delete()


def remotes_by_project(actor: Actor) -> dict[Project, list[str]]:
    """The URL of the repository that the third gate reads counts as one."""
    projects = visible_projects(actor).order_by("slug")
    addresses = defaultdict(set)
    for remote in Remote.objects.filter(project__in=projects):
        addresses[remote.project_id].add(remote.address)
    for project in projects:
        if project.repository and not project.repository.startswith("/"):
            addresses[project.pk].add(remote_address(project.repository))
    return {project: sorted(addresses[project.pk]) for project in projects if addresses[project.pk]}


def projects_at(actor: Actor, addresses: Sequence[str]) -> list[str]:
    """The projects of the first address that has any."""
    known = remotes_by_project(actor)
    owners = ([p.slug for p in known if address in known[p]] for address in addresses)
    return next(filter(None, owners), [])
