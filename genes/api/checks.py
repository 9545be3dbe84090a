"""Running the guards in force on one action."""

from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, Literal

from django.contrib.auth.models import User
from django.utils import timezone
from ninja import Field, Router
from pydantic import BaseModel

from genes.checks.action_json import MAX_JSON_FILES, parse_action
from genes.checks.compiled import CompiledChecks, compile_checks
from genes.checks.engine import run_checks
from genes.queries import delivery
from genes.queries.exceptions import pauses_of
from learning.accounts.access import get_project
from learning.api import ApiRequest, Body
from learning.models import Project

router = Router(tags=["genes"])

Name = Annotated[str, Field(max_length=4096)]


class CheckIn(Body):
    """An action, as in a guard's samples."""

    type: Literal["write", "command", "reply", "read", "mcp", "fetch", "change"]
    path: Name | None = None
    content: str | None = None
    before: str | None = None
    by_hand: bool | None = None
    command: str | None = None
    cwd: Name | None = None
    shell: Literal["bash", "powershell"] | None = None
    text: str | None = None
    pattern: str | None = None
    glob: Name | None = None
    server: Name | None = None
    tool: Name | None = None
    arguments: dict[str, Any] | None = None
    url: str | None = None
    files: list[str | dict[str, Any]] | None = Field(None, max_length=MAX_JSON_FILES)
    at: Literal["turn_end", "commit", "check"] | None = None
    context: dict[str, Any] | None = Field(None, description="Git's state, and what has run.")


class HitOut(BaseModel):
    gene: int
    sentence: str
    path: str
    line: int
    excerpt: str
    detail: str
    strength: str = Field(description="deny, ask or warn")


class CheckOut(BaseModel):
    generation: int
    hits: list[HitOut]
    held: list[HitOut] = Field(description="Hits of demoted guards, which nobody has judged real.")
    paused_until: dict[int, datetime] = Field(
        description="The guards that would have hit, but which the caller has paused."
    )
    existing: int = Field(description="Problems that were there before the write.")
    ran: int
    unchecked: dict[int, str]


@lru_cache(maxsize=32)
def _checks_for(
    project: Project, person: User, etag: str
) -> tuple[CompiledChecks, dict[int, dict[str, Any]]]:
    """`etag` is only the key: a new one makes the cached checks unreachable."""
    genes = {g["id"]: g for g in delivery.genes_in_force(project, person) if g["definition"]}
    return compile_checks({pk: gene["definition"] for pk, gene in genes.items()}), genes


@router.post("/projects/{slug}/checks", response=CheckOut)
def check_action(request: ApiRequest, slug: str, body: CheckIn) -> CheckOut:
    """Runs the guards in force for the caller on one action. Nothing is stored."""
    project = get_project(request.auth, slug)
    action = parse_action(body.model_dump(exclude_unset=True))
    person, now = request.auth.person, timezone.now()
    head = delivery.head_of(project, person)
    compiled, genes = _checks_for(project, person, head.etag)
    verdict = run_checks(compiled, action)
    ended = {pk for pk, gene in genes.items() if gene["ends_at"] and gene["ends_at"] <= now}
    pausable = {hit.gene for hit in verdict.hits if not genes[hit.gene]["locked"]} - ended
    pauses = pauses_of(project, person, pausable)
    hits = [
        HitOut(sentence=genes[hit.gene]["sentence"], **vars(hit))
        for hit in verdict.hits
        if hit.gene not in ended and hit.gene not in pauses
    ]
    return CheckOut(
        generation=head.generation,
        paused_until=pauses,
        hits=[hit for hit in hits if not genes[hit.gene]["held"]],
        held=[hit for hit in hits if genes[hit.gene]["held"]],
        existing=sum(verdict.old.values()),
        ran=len(verdict.ran),
        unchecked=verdict.unchecked,
    )
