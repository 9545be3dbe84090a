"""Reading the active version, which production does far more often than anything else."""

from learning.accounts.access import Actor
from learning.errors import NotFound
from learning.pipeline.releases.registry import active_artifact
from learning.pipeline.targets import get_target


def active_as_json(actor: Actor, slug: str, name: str) -> tuple[str, str]:
    """Its ETag and its JSON. Stored content is passed on without being parsed."""
    artifact = active_artifact(get_target(actor, slug, name))
    if artifact is None:
        raise NotFound(f"{name} has no active version.")
    body = f'{{"version": "{artifact.version}", "content": {artifact.content_json}}}'
    return f'"{artifact.version}:{artifact.digest[:16]}"', body
