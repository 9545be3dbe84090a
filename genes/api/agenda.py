from typing import Annotated, Any

from ninja import Field, Query, Router, Status

from genes.actions import agenda
from genes.protocol.answers import AgendaEntry
from genes.protocol.events import KeyOrBlank
from genes.queries.agenda import agenda_for, entry_of
from learning.accounts.access import get_project
from learning.api import ApiRequest, Body, Id, Items, Text, Window
from learning.models import Role

router = Router(tags=["agenda"])


class Commitment(Body):
    text: Annotated[Text, Field(min_length=1, max_length=2000)]
    conversation: KeyOrBlank = ""


@router.get("/projects/{slug}/agenda", response=Items[AgendaEntry])
def list_agenda(request: ApiRequest, slug: str, window: Query[Window]) -> dict[str, Any]:
    items = agenda_for(request.auth, get_project(request.auth, slug))
    return window.of(list(map(entry_of, items)))


@router.post("/projects/{slug}/agenda", response={201: AgendaEntry})
def record_commitment(request: ApiRequest, slug: str, body: Commitment) -> Status[AgendaEntry]:
    project = get_project(request.auth, slug, Role.MEMBER)
    item = agenda.record_commitment(request.auth, project, body.conversation, body.text)
    return Status(201, entry_of(item))


@router.post("/projects/{slug}/agenda/{item_id}/done", response={204: None})
def finish_agenda_item(request: ApiRequest, slug: str, item_id: Id) -> Status[None]:
    agenda.finish_item(request.auth, get_project(request.auth, slug), item_id)
    return Status(204, None)
