"""An agent's objection to a hit."""

from typing import Annotated

from ninja import Field, Router, Status
from pydantic import BaseModel

from genes.actions.outcomes import dispute_hit
from genes.protocol.proposals import PersonsWords
from genes.queries.genes import get_gene
from learning.accounts.access import get_project
from learning.api import ApiRequest, Id, Text
from learning.models import Role

router = Router(tags=["genes"])


class DisputeIn(PersonsWords):
    reason: Annotated[Text, Field(min_length=1, max_length=1000)]


class DisputeOut(BaseModel):
    outcome: str


@router.post("/projects/{slug}/genes/{gene_id}/disputes", response={202: DisputeOut})
def dispute(request: ApiRequest, slug: str, gene_id: Id, body: DisputeIn) -> Status[DisputeOut]:
    """Records that the gene's last hit was wrong, for its reviewers. The guard still holds."""
    project = get_project(request.auth, slug, Role.MEMBER)
    gene = get_gene(request.auth, project, gene_id, followed=True)
    dispute_hit(request.auth, project, gene, body.reason, body.conversations)
    outcome = f"Its reviewers will see this. {gene.label} still holds."
    return Status(202, DisputeOut(outcome=outcome))
