"""A project's mode, policy and repository."""

import os
import re
from dataclasses import asdict, dataclass

from learning import audit, signals
from learning.accounts.access import (
    Actor,
    Via,
    locked,
    people_with,
    refuse_agent_token,
    require_role,
    require_signed_in,
)
from learning.accounts.notices import notify
from learning.errors import InvalidInput, NotAllowed
from learning.models import Mode, Project, Role, strictest

GIT_URL = re.compile(r"(https?|ssh|git|file)://\S+|\w[\w.-]*@[\w.-]+:\S+")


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
        if actor.via == Via.STAFF:
            change = f"set the mode of {project} to {mode.label.lower()}"
            notify(people_with(project, Role.ADMIN), f"{actor.person}, as staff, {change}.")
        signals.mode_changed.send(Project, actor=actor, project=project)


@dataclass(frozen=True)
class Policy:
    """None leaves a setting as it is."""

    needs_second_person: bool | None = None
    retention_days: int | None = None
    daily_model_calls: int | None = None


def set_policy(actor: Actor, project: Project, policy: Policy) -> None:
    require_signed_in(actor, "change a project's policy")
    changes = {name: value for name, value in asdict(policy).items() if value is not None}
    if not 1 <= changes.get("retention_days", 1) <= 3650:
        raise InvalidInput("Messages are kept for 1 to 3,650 days.")
    if not 0 <= changes.get("daily_model_calls", 0) <= 10_000_000:
        raise InvalidInput("The daily budget is 0 to 10,000,000 model calls.")
    with locked(project) as project:
        require_role(actor, project, Role.ADMIN)
        for name, value in changes.items():
            if (before := getattr(project, name)) != value:
                action = f"{name.replace('_', ' ')} changed"
                audit.record(actor, project, project, action, from_state=before, to_state=value)
        Project.objects.filter(pk=project.pk).update(**changes)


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
