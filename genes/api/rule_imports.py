"""Bringing in the lines of rule files."""

from django.urls import reverse
from ninja import Field, Router, Status
from pydantic import BaseModel

from genes.actions.rule_imports import store_lines
from genes.models import ImportedLine
from genes.protocol.rule_imports import RuleImport
from learning.accounts.access import get_project
from learning.accounts.links import absolute_url
from learning.api import ApiRequest
from learning.models import Role

router = Router(tags=["genes"])


class ImportOut(BaseModel):
    waiting: int = Field(description="Lines that wait for a choice.")
    removed: int = Field(description="Genes whose line has left its file.")
    url: str


@router.post("/projects/{slug}/rule-imports", response={202: ImportOut})
def import_rules(request: ApiRequest, slug: str, body: RuleImport) -> Status[ImportOut]:
    """Nothing comes into force until a signed-in person chooses it at `url`."""
    project = get_project(request.auth, slug, Role.MEMBER)
    removed = store_lines(request.auth, project, body)
    undecided = (ImportedLine.State.READING, ImportedLine.State.WAITING)
    lines = ImportedLine.objects.filter(ImportedLine.seen_by(request.auth.person), project=project)
    url = absolute_url(reverse("rule-imports", args=[slug]))
    return Status(
        202, ImportOut(waiting=lines.filter(state__in=undecided).count(), removed=removed, url=url)
    )
