"""The one call that a client makes once or twice a turn."""

from typing import Any

from ninja import Router
from pydantic import ValidationError

from genes.actions.checkouts import note_checkout
from genes.actions.events import store_events
from genes.actions.notices import take_confirmed_hits, take_notices, take_replies
from genes.actions.teaching import find_conversation
from genes.protocol import VERSION
from genes.protocol.answers import Refusal, SyncOut, View
from genes.protocol.events import EVENT, SyncIn
from genes.queries import delivery
from genes.queries.agenda import agenda_for, entry_of
from genes.queries.pending import Pending, pending_for
from genes.queries.reading import invitation_for
from learning.accounts.access import Actor, get_project
from learning.api import ApiRequest
from learning.models import Project
from learning.validation import problems_in

router = Router(tags=["clients"])


def _store(actor: Actor, project: Project, body: SyncIn) -> list[Refusal]:
    valid, refused = [], {}
    for raw in body.events:
        if not delivery.reads_turns():
            raw |= {"reply": "", "diff": ""}  # Nothing keeps them, so they need no redacting.
        try:
            valid.append(EVENT.validate_python(raw))
        except ValidationError as error:
            problem = next(problems_in(error))
            where = ".".join(map(str, problem["loc"]))
            refused[str(raw.get("id"))[:200]] = f"{where}: {problem['msg']}"
    refused |= store_events(actor, project, body.host, valid, body.checkout)
    return [Refusal(id=key, reason=reason) for key, reason in refused.items()]


@router.post("/projects/{slug}/sync", response=SyncOut)
def sync(request: ApiRequest, slug: str, body: SyncIn) -> dict[str, Any]:
    """Stores queued events, and answers with what changed for the caller."""
    actor, person = request.auth, request.auth.person
    project = get_project(actor, slug)
    refused = _store(actor, project, body)
    pending = pending_for(project, person, body)
    is_current = pending.head.etag == body.view
    view = None if is_current else delivery.view_for(project, person, body.checkout, pending.head)
    generation = view["generation"] if view else body.generation
    if generation is None or generation != pending.noted_generation:
        note_checkout(actor, project, body.checkout, body.host, generation)
    answer = {"protocol": VERSION, "refused": refused, "view": view, "settling": pending.settling}
    news = _news(actor, project, body, pending)
    return answer | news | {"propose": bool(news["invitation"])}


def _news(actor: Actor, project: Project, body: SyncIn, pending: Pending) -> dict[str, Any]:
    """What is told once, and so only at a moment when someone hears it."""
    person, has_ended = actor.person, body.moment == "end"
    news: dict[str, Any] = {"notices": [], "confirmed_hits": [], "invitation": "", "agenda": []}
    if body.moment == "other":
        return news
    if body.moment == "command":
        asked_in = find_conversation(project, person, body.conversation or "")
        return news | {"notices": take_replies(project, person, asked_in) if asked_in else []}
    may_invite = pending.invitation and not has_ended
    if may_invite or pending.notices:
        conversation = find_conversation(project, person, body.conversation or "")
        if may_invite and conversation:
            news["invitation"] = invitation_for(conversation)
        if pending.notices:
            news["notices"] = take_notices(project, person, conversation, turn_ended=has_ended)
    if pending.confirmed_hits:
        news["confirmed_hits"] = take_confirmed_hits(project, person)
    if body.moment == "start":
        news["agenda"] = list(map(entry_of, agenda_for(actor, project)))
    return news


@router.get("/projects/{slug}/export", response=View)
def export(request: ApiRequest, slug: str) -> dict[str, Any]:
    """What is active for everyone, for CI."""
    return delivery.view_for(get_project(request.auth, slug), None)
