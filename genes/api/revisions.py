"""Editing a gene."""

from typing import Any

from ninja import Field, Query, Router, Status
from pydantic import BaseModel

from genes.actions.editing import require_editable, revise_gene
from genes.models import Revision
from genes.protocol.proposals import Edit, PersonsWords
from genes.queries.editing import draft_to_edit
from genes.queries.genes import get_gene, get_own_gene
from genes.queries.quotes import required_words, zone_of
from learning.accounts.access import get_project
from learning.api import ApiRequest, Id, Items, Window
from learning.models import Role

router = Router(tags=["genes"])


class EditIn(Edit, PersonsWords):
    pass


class RevisionOut(BaseModel):
    id: int = Field(description="The gene's id, which never changes.")
    revision: int
    state: Revision.State
    detail: str = Field(description="Why it did not come into force.")
    sentence: str


def revision_out(revision: Revision) -> RevisionOut:
    draft = revision.draft()
    return RevisionOut(
        id=revision.gene_id,
        revision=revision.number,
        state=Revision.State(revision.state),
        detail=revision.detail,
        sentence=draft.sentence if draft else "(erased)",
    )


@router.post("/projects/{slug}/genes/{gene_id}/revisions", response={202: RevisionOut})
def edit_gene(request: ApiRequest, slug: str, gene_id: Id, body: EditIn) -> Status[RevisionOut]:
    """The current revision holds until this one passes and, if need be, is approved."""
    actor = request.auth
    gene = get_own_gene(actor, get_project(actor, slug, Role.MEMBER), gene_id)
    require_editable(actor, gene)
    source = required_words(gene.project, actor.person, body) if body.quote else None
    draft = body.applied_to(draft_to_edit(gene, actor.person), zone_of(source))
    return Status(202, revision_out(revise_gene(actor, gene, draft, source=source, seen=body.seen)))


@router.get("/projects/{slug}/genes/{gene_id}/revisions", response=Items[RevisionOut])
def list_revisions(
    request: ApiRequest, slug: str, gene_id: Id, window: Query[Window]
) -> dict[str, Any]:
    """Oldest first. A gene that was never edited has none."""
    gene = get_gene(request.auth, get_project(request.auth, slug), gene_id)
    listed = window.of(gene.revisions.order_by("number"))["items"]
    return {"items": list(map(revision_out, listed))}
