"""Immutable versions, and which of them is active."""

import json
from typing import Any

from django.db.models import QuerySet

from learning import audit, sql
from learning.accounts.access import Actor, locked, refuse_agent_token, require_role
from learning.errors import Conflict, InvalidInput, NotFound, TooLarge
from learning.models import Project, Role
from learning.pipeline.evidence.schemas import storable
from learning.pipeline.limits import MAX_ARTIFACT_BYTES
from learning.pipeline.models import Activation, Artifact, Target
from learning.pipeline.promotion import Version, digest_of
from learning.pipeline.releases.validation import require_stageable
from learning.pipeline.targets import ensure_target, is_name, require_name

# The state is written out, so that its partial index serves.
_ACTIVE = "SELECT * FROM pipeline_artifact WHERE target_id = %s AND state = 'active'"


def _of(target: Target, artifact: Artifact | None) -> Artifact | None:
    if artifact:
        artifact.target, artifact.project = target, target.project
    return artifact


def active_artifact(target: Target) -> Artifact | None:
    return _of(target, sql.first(Artifact, _ACTIVE, target.pk))


def find_artifact(target: Target, version: str) -> Artifact | None:
    if not is_name(version):
        return None
    return _of(target, sql.find(Artifact, target_id=target.pk, version=version))


def get_artifact(target: Target, version: str) -> Artifact:
    artifact = find_artifact(target, version)
    if artifact is None:
        raise NotFound(f"{target.name} has no such version.")
    return artifact


def as_version(artifact: Artifact, target: Target) -> Version:
    return Version(artifact.content, artifact.version, target.name)


def stage_version(
    actor: Actor, project: Project, version: Version, kind: str | None = None, **about: str
) -> tuple[Artifact, bool]:
    """The artifact, and whether it is new. A first version creates its target."""
    refuse_agent_token(actor)
    with locked(project) as project:
        require_role(actor, project, Role.MEMBER)
        return stage(actor, ensure_target(actor, project, version.target, kind), version, **about)


def stage(
    actor: Actor,
    target: Target,
    version: Version,
    optimizer: str = "",
    message: str = "",
    commit: str = "",
) -> tuple[Artifact, bool]:
    """Call it under the project's lock."""
    require_name(version.version, "version")
    content_json = serialised(version.content)
    digest = digest_of(version.content)
    if staged := find_artifact(target, version.version):
        if staged.digest != digest:
            raise Conflict(f"Version {staged} already holds other content. Use a new version.")
        return staged, False
    require_stageable(target, version.content)
    parent = find_artifact(target, version.parent) if version.parent else active_artifact(target)
    if version.parent and parent is None:
        raise InvalidInput(f"The parent is not a version of {target.name}.")
    artifact = Artifact.objects.create(
        project=target.project,
        target=target,
        version=version.version,
        content_json=content_json,
        digest=digest,
        parent=parent,
        author=actor.user,
        optimizer=optimizer,
        message=message,
        commit=commit,
    )
    audit.record(actor, target.project, artifact, "version staged", to_state=artifact.version)
    return artifact, True


def serialised(content: Any) -> str:
    if content is None:
        raise InvalidInput("A version needs content.")
    try:
        text = json.dumps(content, ensure_ascii=False)
        if len(text.encode()) > MAX_ARTIFACT_BYTES:
            raise TooLarge(f"A version's content is at most {MAX_ARTIFACT_BYTES:,} bytes as JSON.")
        storable(content)
    except (ValueError, TypeError, RecursionError) as error:
        raise InvalidInput(f"content: {error}.") from None
    return text


def make_active(
    actor: Actor, target: Target, artifact: Artifact, reason: str, *, is_rollback: bool = False
) -> Activation:
    """The one place where the active version changes. Call it under the project's lock."""
    previous = active_artifact(target)
    if target.canary_share:
        end_canary(actor, target, artifact, is_rollback)
    if previous:
        previous.state = Artifact.State.ROLLED_BACK if is_rollback else Artifact.State.SUPERSEDED
        previous.save(update_fields=["state"])
    artifact.state = Artifact.State.ACTIVE
    artifact.save(update_fields=["state"])
    activation = Activation.objects.create(
        project=target.project,
        target=target,
        artifact=artifact,
        previous=previous,
        is_rollback=is_rollback,
        person=actor.user,
        reason=reason,
    )
    audit.record(
        actor,
        target.project,
        target,
        "rolled back" if is_rollback else "version activated",
        from_state=previous.version if previous else "",
        to_state=artifact.version,
        reason=reason,
    )
    return activation


def canary_artifact(target: Target) -> Artifact | None:
    if not target.canary_share:
        return None
    return _of(target, target.artifact_set.filter(state=Artifact.State.CANARY).first())


def end_canary(actor: Actor, target: Target, successor: Artifact, is_rollback: bool) -> None:
    """Call it under the project's lock."""
    canary = canary_artifact(target)
    if canary and canary != successor:
        canary.state = Artifact.State.ROLLED_BACK if is_rollback else Artifact.State.SUPERSEDED
        canary.save(update_fields=["state"])
        states = {"from_state": canary.version, "to_state": successor.version}
        audit.record(
            actor, target.project, target, f"canary {canary.get_state_display().lower()}", **states
        )
    target.canary_share, target.canary_since = 0, None
    target.save(update_fields=["canary_share", "canary_since"])


def lineage(target: Target) -> QuerySet[Artifact]:
    """Newest first, and without their contents, which can be large."""
    rows = target.artifact_set.select_related("parent", "author")
    return rows.defer("content_json", "parent__content_json").order_by("-pk")


def history(target: Target) -> QuerySet[Activation]:
    rows = target.activation_set.select_related("artifact", "previous", "person")
    return rows.defer("artifact__content_json", "previous__content_json").order_by("-pk")
