"""Creating, configuring, staffing and deleting projects."""

import os
import re
from dataclasses import asdict, dataclass

from django.apps import apps
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from guardian.shortcuts import assign_perm

from learning import signals
from learning.accounts.access import (
    PERMISSION_OF,
    Actor,
    Via,
    locked,
    people_with,
    refuse_agent_token,
    require_role,
    require_signed_in,
    role_of,
)
from learning.errors import Conflict, InvalidInput, NotAllowed
from learning.jobs import enqueue, job
from learning.models import Mode, Project, ProjectRow, Role, strictest
from learning.privacy.scrubbing import scrub_after_commit
from learning.projects import audit

SLUG_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,63}$"
GIT_URL = re.compile(r"(https?|ssh|git|file)://\S+|\w[\w.-]*@[\w.-]+:\S+")
PURGE_BATCH = 500


def create_project(
    actor: Actor, slug: str, mode: Mode = Mode.REQUIRE_APPROVAL, *, is_sample: bool = False
) -> Project:
    refuse_agent_token(actor)
    if not re.fullmatch(SLUG_PATTERN, slug):
        raise InvalidInput("A project's name is 1 to 64 lower-case letters, digits, - and _.")
    try:
        with transaction.atomic():
            project = Project.objects.create(slug=slug, activation_mode=mode, is_sample=is_sample)
            _grant(project, actor.person, Role.ADMIN)
            audit.record(actor, project, project, "project created", to_state=mode)
    except IntegrityError:
        raise Conflict(f"The name {slug} is taken.") from None
    return project


def _grant(project: Project, person: User, role: Role | None) -> None:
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
        _grant(project, person, role)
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


def set_mode(actor: Actor, project: Project, mode: Mode) -> None:
    refuse_agent_token(actor)
    with locked(project) as project:
        require_role(actor, project, Role.ADMIN)
        before = project.activation_mode
        if mode == before:
            return
        if strictest(mode, before) != mode:
            require_signed_in(actor, "loosen a project's mode")
        project.activation_mode = mode
        project.save(update_fields=["activation_mode"])
        audit.record(actor, project, project, "mode changed", from_state=before, to_state=mode)
        signals.mode_changed.send(Project, actor=actor, project=project)


@dataclass(frozen=True)
class Policy:
    needs_second_person: bool
    retention_days: int
    daily_model_calls: int


def set_policy(actor: Actor, project: Project, policy: Policy) -> None:
    require_signed_in(actor, "change a project's policy")
    if not 1 <= policy.retention_days <= 3650:
        raise InvalidInput("Messages are kept for 1 to 3,650 days.")
    if not 0 <= policy.daily_model_calls <= 10_000_000:
        raise InvalidInput("The daily budget is 0 to 10,000,000 model calls.")
    with locked(project) as project:
        require_role(actor, project, Role.ADMIN)
        for name, value in asdict(policy).items():
            if (before := getattr(project, name)) != value:
                action = f"{name.replace('_', ' ')} changed"
                audit.record(actor, project, project, action, from_state=before, to_state=value)
        Project.objects.filter(pk=project.pk).update(**asdict(policy))


def set_repository(actor: Actor, project: Project, repository: str) -> None:
    """The server reads whatever this names, so a project's admins cannot choose it."""
    if not actor.oversees_all:
        raise NotAllowed("Only staff can set a project's repository.")
    is_path = os.path.isabs(repository)
    if is_path and not os.path.isdir(repository):
        raise InvalidInput(f"The server has no folder {repository}.")
    if repository and not is_path and not GIT_URL.fullmatch(repository):
        raise InvalidInput("A repository is a git URL, or the absolute path of a folder.")
    with locked(project) as project:
        project.repository = repository
        project.save(update_fields=["repository"])
        audit.record(actor, project, project, "repository changed")


def delete_project(actor: Actor, project: Project) -> None:
    """Hides the project at once; a job that can resume removes its rows."""
    require_signed_in(actor, "delete a project")
    with locked(project) as project:
        require_role(actor, project, Role.ADMIN)
        project.deleting = True
        project.save(update_fields=["deleting"])
        enqueue("purge_project", project.pk)


@job("purge_project", queue="long")
def purge_project(project_id: int) -> None:
    # Later models point at earlier ones, so in this order each batch cascades to few rows.
    for model in reversed(apps.get_models()):
        if issubclass(model, ProjectRow):
            rows = model._default_manager.filter(project_id=project_id).order_by("-pk")
            while batch := list(rows.values_list("pk", flat=True)[:PURGE_BATCH]):
                rows.filter(pk__in=batch).delete()
    with transaction.atomic():
        Project.objects.filter(pk=project_id).delete()
        scrub_after_commit()
