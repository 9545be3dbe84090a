from typing import Annotated, Any

from ninja import Field, Query, Router, Schema, Status

from genes.actions import agenda
from genes.actions.teaching import conversation_at_hand
from genes.api.schemas import KeyOrBlank
from genes.models import AgendaItem
from learning.accounts.access import get_project
from learning.api import ApiRequest, Id, Items, Text, Window
from learning.models import Role

router = Router(tags=["agenda"])


class AgendaItemOut(Schema):
    id: int
    kind: AgendaItem.Kind
    text: str
    duty: int | None = Field(None, validation_alias="duty_id")


class Commitment(Schema):
    text: Annotated[Text, Field(min_length=1, max_length=2000)]
    conversation: KeyOrBlank = ""


@router.get("/projects/{slug}/agenda", response=Items[AgendaItemOut])
def list_agenda(request: ApiRequest, slug: str, window: Query[Window]) -> dict[str, Any]:
    return window.of(agenda.agenda_for(request.auth, get_project(request.auth, slug)))


@router.post("/projects/{slug}/agenda", response={201: AgendaItemOut})
def record_commitment(request: ApiRequest, slug: str, body: Commitment) -> Status[AgendaItem]:
    project = get_project(request.auth, slug, Role.MEMBER)
    conversation = conversation_at_hand(project, request.auth.person, body.conversation)
    return Status(201, agenda.record_commitment(request.auth, conversation, body.text))


@router.post("/projects/{slug}/agenda/{item_id}/done", response={204: None})
def finish_agenda_item(request: ApiRequest, slug: str, item_id: Id) -> Status[None]:
    agenda.finish_item(request.auth, get_project(request.auth, slug), item_id)
    return Status(204, None)
