"""Rules that wait for an agent to read them."""

from typing import Annotated, Any

from ninja import Field, Router
from pydantic import BaseModel

from genes.actions.backlog import resolve_backlog
from genes.authoring.base import KnownRule
from genes.protocol.proposals import Decision, PersonsWords
from genes.queries.backlog import backlog_of
from genes.queries.reading import rules_of
from learning.accounts.access import get_project
from learning.api import ApiRequest, Items
from learning.models import Role

router = Router(tags=["genes"])
BATCH = 25
NEAREST = 3


class BacklogItem(BaseModel):
    id: int
    kind: str
    sentence: str
    text: str
    paths: list[str]
    nearest: list[KnownRule]


class Backlog(BaseModel):
    count: int = Field(description="How many wait in all.")
    items: list[BacklogItem]


class Decisions(PersonsWords):
    decisions: Annotated[list[Decision], Field(max_length=2 * BATCH)]


class Outcome(BaseModel):
    gene: int
    outcome: str


@router.get("/projects/{slug}/backlog", response=Backlog)
def read_backlog(
    request: ApiRequest, slug: str, limit: Annotated[int, Field(ge=1, le=1000)] = BATCH
) -> Backlog:
    """Your oldest unread rules, each with the rules that it may repeat."""
    project, person = get_project(request.auth, slug), request.auth.person
    waiting, rules = backlog_of(project, person), rules_of(project, person)
    items = [
        BacklogItem(
            id=gene.pk,
            kind=gene.kind,
            sentence=gene.sentence,
            text=gene.wording.text,
            paths=gene.wording.paths,
            nearest=[rules[other.pk] for other in gene.look_alikes.all() if other.pk in rules][
                :NEAREST
            ],
        )
        for gene in waiting.prefetch_related("look_alikes")[:limit]
    ]
    return Backlog(count=waiting.count(), items=items)


@router.post("/projects/{slug}/backlog", response=Items[Outcome])
def decide_backlog(request: ApiRequest, slug: str, body: Decisions) -> dict[str, Any]:
    project = get_project(request.auth, slug, Role.MEMBER)
    outcomes = resolve_backlog(request.auth, project, body, body.decisions)
    return {"items": [Outcome(gene=gene, outcome=line) for gene, line in outcomes.items()]}
