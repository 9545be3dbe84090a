"""The one call that a client makes once or twice a turn."""

from typing import Any

from ninja import Router
from pydantic import ValidationError

from genes.actions import events, notices
from genes.models import Conversation
from genes.protocol import VERSION
from genes.protocol.answers import Refusal, SyncOut, View
from genes.protocol.events import EVENT, SyncIn
from genes.queries import delivery
from genes.queries.agenda import agenda_for, entry_of
from genes.queries.reading import invitation_for
from learning.accounts.access import Actor, get_project
from learning.api import ApiRequest
from learning.errors import Conflict
from learning.models import Project

router = Router(tags=["clients"])


def _store(actor: Actor, project: Project, body: SyncIn) -> list[Refusal]:
    valid, refused = [], {}
    for raw in body.events:
        try:
            valid.append(EVENT.validate_python(raw))
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            refused[str(raw.get("id"))[:200]] = f"{where}: {problem['msg']}"
    refused |= events.store_events(actor, project, body.host, valid, body.checkout)
    return [Refusal(id=key, reason=reason) for key, reason in refused.items()]


def _require_same_protocol(theirs: int) -> None:
    if theirs != VERSION:
        older = "client" if theirs < VERSION else "server"
        raise Conflict(
            f"The client speaks version {theirs} of the sync protocol, and the server version "
            f"{VERSION}. Upgrade GeneTree on the {older}."
        )


@router.post("/projects/{slug}/sync", response=SyncOut)
def sync(request: ApiRequest, slug: str, body: SyncIn) -> dict[str, Any]:
    """Stores queued events, and answers with what changed for the caller."""
    actor, person = request.auth, request.auth.person
    project = get_project(actor, slug)
    _require_same_protocol(body.protocol)
    refused = _store(actor, project, body)
    # Asked before the view is read, so that "settled" always comes with the view that it made.
    settling = delivery.is_settling(project, person)
    is_current = delivery.head_of(project, person).etag == body.view
    view = None if is_current else delivery.view_for(project, person, body.checkout)
    generation = view["generation"] if view else body.generation
    events.note_checkout(actor, project, body.checkout, body.host, generation)
    own = Conversation.objects.filter(project=project, person=person, key=body.conversation)
    is_heard = body.moment != "other"
    conversation = own.first() if is_heard else None
    has_ended = body.moment == "end"
    invitation = invitation_for(conversation) if conversation and not has_ended else ""
    return {
        "protocol": VERSION,
        "refused": refused,
        "view": view,
        "settling": settling,
        "notices": notices.take_notices(project, person, conversation, turn_ended=has_ended)
        if is_heard
        else [],
        "confirmed_hits": notices.take_confirmed_hits(project, person) if is_heard else [],
        "propose": bool(invitation),
        "invitation": invitation,
        "agenda": list(map(entry_of, agenda_for(actor, project))) if body.moment == "start" else [],
    }


@router.get("/projects/{slug}/export", response=View)
def export(request: ApiRequest, slug: str) -> dict[str, Any]:
    """What is active for everyone, for CI."""
    return delivery.view_for(get_project(request.auth, slug), None)
