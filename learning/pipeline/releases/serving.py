"""Reading the live versions, which production does far more often than anything else."""

from typing import Any

from learning import sql
from learning.accounts.access import Actor, Via, get_project
from learning.errors import NotAllowed, NotFound
from learning.pipeline.models import Artifact, Target
from learning.pipeline.releases.registry import get_artifact
from learning.pipeline.releases.shares import is_in_share
from learning.pipeline.targets import get_target, is_name

# Each half has its own partial index.
_LIVE = " UNION ALL ".join(
    f"""SELECT state, version, digest, content_json, canary_share
    FROM pipeline_artifact JOIN pipeline_target t ON t.id = target_id
    WHERE t.project_id = %s AND t.name = %s AND state = '{state}'"""
    for state in ("active", "canary")
)


def readable_artifact(actor: Actor, target: Target, version: str) -> Artifact:
    """Production's token gets only what has been live, so a pin cannot skip the approval."""
    artifact = get_artifact(target, version)
    if artifact.state == Artifact.State.STAGED and actor.via == Via.AGENT_TOKEN:
        raise NotAllowed(f"{artifact} has never been live. Only a personal token can fetch it.")
    return artifact


def _fields(version: str, digest: str, content_json: str, *_: Any) -> tuple[str, str]:
    return f"{version}:{digest[:16]}", f'"version": "{version}", "content": {content_json}'


def served_as_json(actor: Actor, slug: str, name: str, pin: str, user: str) -> tuple[str, str]:
    """Its ETag and its JSON. Stored content is passed on without being parsed."""
    if pin:
        pinned = readable_artifact(actor, get_target(actor, slug, name), pin)
        tag, fields = _fields(pinned.version, pinned.digest, pinned.content_json)
        return f'"{tag}"', f"{{{fields}}}"
    live = _live_versions(get_project(actor, slug).pk, name) if is_name(name) else {}
    if Artifact.State.ACTIVE not in live:
        raise NotFound(f"{get_target(actor, slug, name)} has no active version.")
    tag, fields = _fields(*live[Artifact.State.ACTIVE])
    if canary := live.get(Artifact.State.CANARY):
        (canary_tag, canary_fields), share = _fields(*canary), canary[-1]
        if not user:
            tag += f":{canary_tag}:{share}"
            fields += f', "canary": {{{canary_fields}, "share": {share}}}'
        elif is_in_share(canary[0], user, share):
            tag, fields = canary_tag, canary_fields
    return f'"{tag}"', f"{{{fields}}}"


def _live_versions(project_id: int, name: str) -> dict[str, list[Any]]:
    rows = sql.rows(_LIVE, project_id, name, project_id, name)
    return {state: rest for state, *rest in rows}
