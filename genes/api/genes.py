from typing import Annotated, Any

from django.db.models import Count, Q, QuerySet
from ninja import Field, Query, Router, Schema, Status
from pydantic import BaseModel

from genes.actions import teaching
from genes.language.draft import Draft, Kind
from genes.models import Gene, Invitation
from genes.protocol.events import ActionJson, JsonObject, KeyOrBlank
from genes.queries.invitations import choices_of, question_of, with_subjects
from learning.accounts.access import get_project
from learning.accounts.links import absolute_url
from learning.api import ApiRequest, Id, Items, Text, Window
from learning.errors import NotFound
from learning.models import Project, Role

router = Router(tags=["genes"])


class GeneOut(BaseModel):
    id: int
    sentence: str
    kind: Gene.Kind
    state: Gene.State
    origin: Gene.Origin
    level: int
    settled: bool
    waiting: str = Field(description="Why a verified gene reaches no agent yet.")
    cause: str = Field(description="Why it ended, as a class.")
    reason: str
    repeats: int
    parent: int | None
    url: str


class GateOut(Schema):
    number: int
    outcome: str
    detail: str


class GeneDetail(GeneOut):
    text: str
    definition: dict[str, Any] | None
    quotes: list[str]
    gates: list[GateOut]


class Proposal(BaseModel):
    kind: Kind
    sentence: Annotated[Text, Field(max_length=2000)]
    text: Annotated[Text, Field(max_length=20_000)] = ""
    definition: JsonObject | None = None
    violating: list[ActionJson] = Field([], max_length=20)
    compliant: list[ActionJson] = Field([], max_length=20)
    cadence: Annotated[Text, Field(max_length=100)] = ""
    incident: ActionJson | None = None
    quote: Annotated[Text, Field(max_length=2000)] = ""
    conversation: KeyOrBlank = ""


class InvitationOut(BaseModel):
    id: int
    kind: Invitation.Kind
    cause: str
    gene: int | None
    question: str
    answers: list[str]


def _genes(project: Project) -> QuerySet[Gene]:
    repeats = Count("sources", filter=Q(sources__repeat=True))
    genes = Gene.objects.filter(project=project).select_related("wording", "project")
    return genes.annotate(repeats=repeats).order_by("pk")


def _summary(gene: Gene) -> dict[str, Any]:
    fields = ("id", "sentence", "kind", "state", "origin", "level", "settled", "waiting", "cause")
    return {name: getattr(gene, name) for name in (*fields, "repeats")} | {
        "reason": gene.reason or gene.get_cause_display() or gene.get_waiting_display(),
        "parent": gene.parent_id,
        "url": absolute_url(gene.get_absolute_url()),
    }


@router.get("/projects/{slug}/genes", response=Items[GeneOut])
def list_genes(
    request: ApiRequest, slug: str, window: Query[Window], state: Gene.State | None = None
) -> dict[str, Any]:
    """Oldest first."""
    genes = _genes(get_project(request.auth, slug))
    listed = window.of(genes.filter(state=state) if state else genes)["items"]
    return {"items": [_summary(gene) for gene in listed]}


@router.get("/projects/{slug}/genes/{gene_id}", response=GeneDetail)
def show_gene(request: ApiRequest, slug: str, gene_id: Id) -> dict[str, Any]:
    gene = _genes(get_project(request.auth, slug)).filter(pk=gene_id).first()
    if gene is None:
        raise NotFound("There is no such gene.")
    return _summary(gene) | {
        "text": gene.wording.text if gene.has_words else "",
        "definition": gene.wording.definition if gene.has_words else None,
        "quotes": [source.quote for source in gene.sources.order_by("pk") if source.quote],
        "gates": list(gene.gates.all()),
    }


@router.post("/projects/{slug}/proposals", response={202: GeneDetail})
def propose_gene(request: ApiRequest, slug: str, body: Proposal) -> Status[dict[str, Any]]:
    """An agent's own draft. Poll the gene until it is `settled` for the gates' objections."""
    project = get_project(request.auth, slug, Role.MEMBER)
    words = body.model_dump(exclude={"incident", "conversation", "violating", "compliant"})
    draft = Draft(violating=tuple(body.violating), compliant=tuple(body.compliant), **words)
    gene = teaching.propose_as_agent(request.auth, project, draft, body.incident, body.conversation)
    return Status(202, show_gene(request, slug, gene.pk))


@router.get("/projects/{slug}/invitations", response=Items[InvitationOut])
def list_invitations(request: ApiRequest, slug: str, window: Query[Window]) -> dict[str, Any]:
    """The open ones. People answer them in the inbox or in their conversation."""
    asked = Invitation.objects.filter(project=get_project(request.auth, slug), state="open")
    return {
        "items": [
            InvitationOut(
                id=invitation.pk,
                kind=invitation.kind,
                cause=invitation.cause,
                gene=invitation.gene_id,
                question=question_of(invitation),
                answers=list(choices_of(invitation).values()),
            )
            for invitation in window.of(with_subjects(asked).order_by("pk"))["items"]
        ]
    }
