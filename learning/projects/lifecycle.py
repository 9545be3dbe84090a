"""Creating and deleting projects."""

import re

from django.apps import apps
from django.db import IntegrityError, transaction

from learning import audit
from learning.accounts.access import (
    Actor,
    locked,
    refuse_agent_token,
    require_role,
    require_signed_in,
)
from learning.errors import Conflict, InvalidInput
from learning.jobs import enqueue, job
from learning.models import Mode, Project, ProjectRow, Role
from learning.privacy.scrubbing import scrub_after_commit
from learning.projects.members import grant

SLUG_PATTERN = r"^[a-z0-9][a-z0-9_-]{0,63}$"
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
            grant(project, actor.person, Role.ADMIN)
            audit.record(actor, project, project, "project created", to_state=mode)
    except IntegrityError:
        raise Conflict(f"The name {slug} is taken.") from None
    return project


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
