from ninja import Router, Status

from genes.actions.checkouts import forget_checkout
from genes.protocol.events import Key
from learning.accounts.access import get_project
from learning.api import ApiRequest

router = Router(tags=["clients"])


@router.delete("/projects/{slug}/checkouts/{key}", response={204: None})
def disconnect_checkout(request: ApiRequest, slug: str, key: Key) -> Status[None]:
    """Takes one of the caller's checkouts off the Agents page."""
    forget_checkout(request.auth, get_project(request.auth, slug), key)
    return Status(204, None)
