"""Editing a gene."""

from dataclasses import replace
from datetime import datetime
from typing import Annotated, Any

from ninja import Field, Query, Router, Status
from pydantic import AwareDatetime, BaseModel, ConfigDict

from genes.actions.editing import require_editable, revise_gene
from genes.checks.definition import is_tool
from genes.language.draft import Draft, Kind
from genes.models import Revision
from genes.protocol.events import ActionJson, Count, JsonObject
from genes.queries.editing import draft_to_edit
from genes.queries.genes import get_gene
from learning.accounts.access import get_project
from learning.api import ApiRequest, Id, Items, Text, Window
from learning.models import Role

router = Router(tags=["genes"])
END_OF_TIME = datetime.fromisoformat("9000-01-01T00:00Z")
START_OF_TIME = datetime.fromisoformat("1970-01-01T00:00Z")


class Edit(BaseModel):
    """What is left out stays as it is."""

    model_config = ConfigDict(extra="forbid")

    sentence: Annotated[Text, Field(max_length=2000)] = ""
    text: Annotated[Text, Field(max_length=20_000)] = ""
    kind: Kind = Field("skill", description="Follows from `definition` if that is given.")
    definition: JsonObject | None = Field(None, description="Null makes it a text rule.")
    violating: list[ActionJson] = Field([], max_length=20)
    compliant: list[ActionJson] = Field([], max_length=20)
    paths: list[Annotated[Text, Field(max_length=200)]] = Field([], max_length=50)
    ends_at: Annotated[AwareDatetime, Field(gt=START_OF_TIME, lt=END_OF_TIME)] | None = None
    seen: Count | None = Field(None, description="Refuses the edit if this revision is outdated.")

    def applied_to(self, draft: Draft) -> Draft:
        given = self.model_dump(include=Edit.model_fields.keys() - {"seen"}, exclude_unset=True)
        if self.definition is not None:
            given["kind"] = "tool" if is_tool(self.definition) else "guard"
        elif "definition" in given and draft.definition:
            given.setdefault("kind", "skill")
        return replace(draft, **{k: tuple(v) if type(v) is list else v for k, v in given.items()})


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
def edit_gene(request: ApiRequest, slug: str, gene_id: Id, body: Edit) -> Status[RevisionOut]:
    """The current revision holds until this one passes and, if need be, is approved."""
    actor = request.auth
    gene = get_gene(actor, get_project(actor, slug, Role.MEMBER), gene_id)
    require_editable(actor, gene)
    draft = body.applied_to(draft_to_edit(gene, actor.person))
    return Status(202, revision_out(revise_gene(actor, gene, draft, seen=body.seen)))


@router.get("/projects/{slug}/genes/{gene_id}/revisions", response=Items[RevisionOut])
def list_revisions(
    request: ApiRequest, slug: str, gene_id: Id, window: Query[Window]
) -> dict[str, Any]:
    """Oldest first. A gene that was never edited has none."""
    gene = get_gene(request.auth, get_project(request.auth, slug), gene_id)
    listed = window.of(gene.revisions.order_by("number"))["items"]
    return {"items": list(map(revision_out, listed))}
