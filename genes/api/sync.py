"""The one call that a client makes once or twice a turn."""

from typing import Annotated, Any, Literal

from ninja import Field, Router
from pydantic import BaseModel, ValidationError

from genes.actions import agenda, delivery, events
from genes.api.agenda import AgendaItemOut
from genes.api.schemas import EVENT, Count, Key, KeyOrBlank
from genes.models import Conversation, Tree
from learning.accounts.access import Actor, get_project
from learning.api import ApiRequest, Text
from learning.models import Project

router = Router(tags=["clients"])


class SyncIn(BaseModel):
    host: Annotated[Text, Field(min_length=1, max_length=40)]
    checkout: Key
    view: str = Field("", description="The etag of the view that the client holds.")
    generation: Count | None = None
    events: list[dict[str, Any]] = Field([], max_length=200)
    conversation: KeyOrBlank | None = None
    moment: Literal["start", "prompt", "end", "other"] = "other"


class ViewGene(BaseModel):
    id: int
    kind: str
    sentence: str
    text: str
    definition: dict[str, Any] | None
    told: bool
    held: bool
    reminder: str


class ViewSkill(BaseModel):
    name: str
    files: dict[str, str]


class View(BaseModel):
    etag: str
    project: str
    person: str | None
    generation: int
    erasures: int
    genes: list[ViewGene]
    skills: list[ViewSkill]


class Refusal(BaseModel):
    id: str
    reason: str


class ConfirmedHit(BaseModel):
    gene: int
    path: str
    line: int
    excerpt: str


class SyncOut(BaseModel):
    refused: list[Refusal]
    view: View | None = None
    settling: bool
    notices: list[str] = []
    agenda: list[AgendaItemOut] = []
    propose: bool = False
    confirmed_hits: list[ConfirmedHit] = []


def _store(actor: Actor, project: Project, body: SyncIn) -> list[Refusal]:
    valid, refused = [], {}
    for raw in body.events:
        try:
            valid.append(EVENT.validate_python(raw))
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            refused[str(raw.get("id"))[:200]] = f"{where}: {problem['msg']}"
    refused |= events.store_events(actor, project, body.host, valid)
    return [Refusal(id=key, reason=reason) for key, reason in refused.items()]


@router.post("/projects/{slug}/sync", response=SyncOut)
def sync(request: ApiRequest, slug: str, body: SyncIn) -> SyncOut:
    """Stores queued events, and answers with what changed for the caller."""
    actor, person = request.auth, request.auth.person
    project = get_project(actor, slug)
    refused = _store(actor, project, body)
    # Asked before the view is read, so that "settled" always comes with the view that it made.
    answer = SyncOut(refused=refused, settling=delivery.is_settling(project, person))
    generation = body.generation
    if Tree.of(project).edition.hex != body.view:
        answer.view = View.model_validate(delivery.view_for(project, person))
        generation = answer.view.generation
    events.note_checkout(actor, project, body.checkout, body.host, generation)
    if body.moment != "other":
        own = Conversation.objects.filter(project=project, person=person, key=body.conversation)
        conversation = own.first()
        answer.notices = delivery.take_notices(project, person, conversation)
        hits = delivery.take_confirmed_hits(project, person)
        answer.confirmed_hits = [ConfirmedHit(**hit) for hit in hits]
        if conversation and body.moment != "end" and not answer.settling:
            answer.propose = delivery.should_propose(conversation)
    if body.moment == "start":
        answer.agenda = [AgendaItemOut.from_orm(item) for item in agenda.agenda_for(actor, project)]
    return answer


@router.get("/projects/{slug}/export", response=View)
def export(request: ApiRequest, slug: str) -> dict[str, Any]:
    """What is active for everyone, for CI."""
    return delivery.view_for(get_project(request.auth, slug), None)
