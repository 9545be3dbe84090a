from datetime import datetime
from typing import Any, Literal

from django.db.models import Count, Q, QuerySet
from ninja import Field, Query, Router, Schema, Status
from pydantic import BaseModel

from genes.actions.agent_proposals import propose_as_agent, withdraw_as_agent
from genes.models import Gene, Invitation
from genes.protocol.events import ActionJson
from genes.protocol.proposals import PersonsWords, WrittenGene
from genes.queries.following import genes_from_elsewhere
from genes.queries.genes import get_own_gene
from genes.queries.invitations import choices_of, question_of, with_subjects
from learning.accounts.access import Actor, get_project
from learning.accounts.links import absolute_url
from learning.api import ApiRequest, Id, Items, Window
from learning.errors import NotFound
from learning.models import Project, Role

router = Router(tags=["genes"])


class GeneOut(BaseModel):
    id: int
    project: str = Field(description="Where it lives, which for a followed gene is elsewhere.")
    sentence: str
    kind: Gene.Kind
    state: Gene.State
    origin: Gene.Origin
    audience: Literal["team", "personal"]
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
    paths: list[str]
    ends_at: datetime | None
    quotes: list[str]
    gates: list[GateOut]


class ProposalIn(WrittenGene, PersonsWords):
    incident: ActionJson | None = Field(None, description="The action that was corrected.")


class WithdrawalOut(BaseModel):
    outcome: str


class InvitationOut(BaseModel):
    id: int
    kind: Invitation.Kind
    cause: str
    gene: int | None
    question: str
    answers: list[str]


def _genes(actor: Actor, project: Project) -> QuerySet[Gene]:
    own = Gene.objects.filter(project=project).visible_to(actor.user)
    genes = own | genes_from_elsewhere(project, actor.user)
    repeats = Count("sources", filter=Q(sources__repeat=True))
    return genes.select_related("wording", "project").annotate(repeats=repeats).order_by("pk")


def _summary(gene: Gene, project: Project) -> dict[str, Any]:
    """Of a gene from another project only the rule is shown, and none of its record there."""
    is_own = gene.project_id == project.pk
    fields = ("id", "sentence", "kind", "state", "origin", "settled", "waiting", "cause")
    return {name: getattr(gene, name) for name in fields} | {
        "project": gene.project.slug,
        "reason": gene.reason or gene.get_cause_display() or gene.get_waiting_display(),
        "audience": "personal" if gene.personal else "team",
        "level": gene.level if is_own else 0,
        "repeats": vars(gene)["repeats"] if is_own else 0,
        "parent": gene.parent_id if is_own else None,
        "url": absolute_url(f"/p/{project.slug}/genes/{gene.pk}/"),
    }


@router.get("/projects/{slug}/genes", response=Items[GeneOut])
def list_genes(
    request: ApiRequest, slug: str, window: Query[Window], state: Gene.State | None = None
) -> dict[str, Any]:
    """Oldest first."""
    project = get_project(request.auth, slug)
    genes = _genes(request.auth, project)
    listed = window.of(genes.filter(state=state) if state else genes)["items"]
    return {"items": [_summary(gene, project) for gene in listed]}


@router.get("/projects/{slug}/genes/{gene_id}", response=GeneDetail)
def show_gene(request: ApiRequest, slug: str, gene_id: Id) -> dict[str, Any]:
    project = get_project(request.auth, slug)
    gene = _genes(request.auth, project).filter(pk=gene_id).first()
    if gene is None:
        raise NotFound("There is no such gene.")
    sources = gene.sources.filter(project=project).order_by("pk")
    quotes = (source.quote_for(request.auth.user) for source in sources)
    return _summary(gene, project) | {
        "text": gene.wording.text if gene.has_words else "",
        "definition": gene.wording.definition if gene.has_words else None,
        "paths": gene.wording.paths if gene.has_words else [],
        "ends_at": gene.wording.ends_at if gene.has_words else None,
        "quotes": list(filter(None, quotes)),
        "gates": list(gene.gates.filter(project=project)),
    }


@router.post("/projects/{slug}/proposals", response={202: GeneDetail})
def propose_gene(request: ApiRequest, slug: str, body: ProposalIn) -> Status[dict[str, Any]]:
    """An agent's own draft. Poll the gene until it is `settled` for the gates' objections."""
    project = get_project(request.auth, slug, Role.MEMBER)
    gene = propose_as_agent(request.auth, project, body, body.conversations, body.incident)
    return Status(202, show_gene(request, slug, gene.pk))


@router.post("/projects/{slug}/genes/{gene_id}/withdrawal", response=WithdrawalOut)
def withdraw_gene(request: ApiRequest, slug: str, gene_id: Id, body: PersonsWords) -> WithdrawalOut:
    """Stops a gene on the person's recorded words, or asks those who may."""
    project = get_project(request.auth, slug)
    get_own_gene(request.auth, project, gene_id)
    return WithdrawalOut(outcome=withdraw_as_agent(request.auth, project, gene_id, body))


@router.get("/projects/{slug}/invitations", response=Items[InvitationOut])
def list_invitations(request: ApiRequest, slug: str, window: Query[Window]) -> dict[str, Any]:
    """The open ones. People answer them in the inbox or in their conversation."""
    asked = Invitation.objects.filter(
        project=get_project(request.auth, slug), state="open"
    ).visible_to(request.auth.user)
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
