"""The API for projects and tokens, and what the other routers share with it."""

from typing import Annotated, Any, Generic, Literal, TypeVar

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status
from ninja.security import HttpBearer
from pydantic import AfterValidator

from learning import projects
from learning.accounts import tokens
from learning.accounts.access import Actor, get_project, role_of, visible_projects
from learning.models import Mode, Project
from learning.validation import Closed

T = TypeVar("T")


def _storable(text: str) -> str:
    if "\x00" in text:
        raise ValueError("text cannot hold a NUL character")
    return text


# Neither database stores NUL or a lone surrogate; any length constraint rejects the latter.
Text = Annotated[str, Field(min_length=0), AfterValidator(_storable)]
Id = Annotated[int, Field(ge=0, lt=2**63)]


class ApiRequest(HttpRequest):
    auth: Actor


class TokenAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> Actor | None:
        return tokens.authenticate(token)


class Body(Closed):
    """What a request sends."""


class Items(Schema, Generic[T]):
    items: list[T]


class Window(Schema):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)

    def of(self, rows: Any) -> dict[str, list[Any]]:
        return {"items": list(rows[self.offset : self.offset + self.limit])}


class Me(Schema):
    person: str
    token_kind: Literal["personal", "agent"]
    project: str | None


class ProjectIn(Body):
    slug: str = Field(pattern=projects.SLUG_PATTERN)
    activation_mode: Mode = Mode.REQUIRE_APPROVAL


class ProjectOut(Schema):
    slug: str
    activation_mode: Mode
    role: str


class AgentTokenIn(Body):
    label: Text = Field("agent", max_length=200)


class AgentTokenOut(Schema):
    token: str
    project: str
    person: str


router = Router(tags=["projects"])


def _project_out(actor: Actor, project: Project) -> ProjectOut:
    role = role_of(actor, project)
    return ProjectOut(
        slug=project.slug,
        activation_mode=Mode(project.activation_mode),
        role=role.label.lower() if role else "",
    )


@router.get("/me", response=Me)
def me(request: ApiRequest) -> Me:
    project = request.auth.token.project if request.auth.token else None
    return Me(
        person=request.auth.person.username,
        token_kind="agent" if project else "personal",
        project=project.slug if project else None,
    )


@router.delete("/me/token", response={204: None})
def revoke_this_token(request: ApiRequest) -> Status[None]:
    assert request.auth.token
    tokens.revoke_token(request.auth, request.auth.token)
    return Status(204, None)


@router.get("/projects", response=Items[ProjectOut])
def list_projects(request: ApiRequest, window: Query[Window]) -> dict[str, list[ProjectOut]]:
    listed = window.of(visible_projects(request.auth).order_by("slug"))["items"]
    return {"items": [_project_out(request.auth, project) for project in listed]}


@router.post("/projects", response={201: ProjectOut})
def create_project(request: ApiRequest, body: ProjectIn) -> Status[ProjectOut]:
    project = projects.create_project(request.auth, body.slug, body.activation_mode)
    return Status(201, _project_out(request.auth, project))


@router.get("/projects/{slug}", response=ProjectOut)
def show_project(request: ApiRequest, slug: str) -> ProjectOut:
    return _project_out(request.auth, get_project(request.auth, slug))


@router.post("/projects/{slug}/agent-tokens", response={201: AgentTokenOut})
def create_agent_token(request: ApiRequest, slug: str, body: AgentTokenIn) -> Status[AgentTokenOut]:
    token = tokens.create_token(request.auth, body.label, get_project(request.auth, slug))
    person = request.auth.person.username
    return Status(201, AgentTokenOut(token=token, project=slug, person=person))
