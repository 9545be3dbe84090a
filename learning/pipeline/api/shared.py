from learning.accounts.access import refuse_agent_token
from learning.api import ApiRequest
from learning.pipeline.models import Target
from learning.pipeline.targets import get_target

TARGETS = "/projects/{slug}/targets"
TARGET = TARGETS + "/{name}"


def private_target(request: ApiRequest, slug: str, name: str) -> Target:
    """For what an agent has no need to read: other people's inputs, and the gate's cases."""
    target = get_target(request.auth, slug, name)
    refuse_agent_token(request.auth)
    return target
