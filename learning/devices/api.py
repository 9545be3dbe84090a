"""What `genetree connect` calls."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from learning.accounts.access import get_project
from learning.accounts.links import absolute_url
from learning.api import AgentTokenIn, AgentTokenOut, ApiRequest, Body, Items, Text
from learning.devices import logins, remotes
from learning.git_remotes import LONGEST_ADDRESS
from learning.projects import SLUG_PATTERN

Address = Annotated[Text, Field(min_length=1, max_length=LONGEST_ADDRESS)]
router = Router(tags=["connecting"])


class RemoteIn(Body):
    address: Address


class RemotesIn(Body):
    remotes: list[Address] = Field([], max_length=20, description="The likeliest comes first.")


class DeviceLoginIn(AgentTokenIn, RemotesIn):
    project: str | None = Field(None, pattern=SLUG_PATTERN, description="The one that was named.")
    folder: str | None = Field(None, pattern=SLUG_PATTERN, description="A name for a new one.")
    machine: bool = False


class DeviceLoginOut(Schema):
    secret: str
    code: str
    url: str


class DeviceClaimIn(Body):
    secret: Text = Field(max_length=200)


class GrantOut(Schema):
    project: str
    token: str
    remotes: list[str]


class MachineTokensOut(Schema):
    person: str
    grants: list[GrantOut]


class DeviceClaimOut(AgentTokenOut, MachineTokensOut):
    """`project` and `token` are those of the first grant."""


@router.post("/device-logins", response={201: DeviceLoginOut}, auth=None)
def start_login(request: HttpRequest, body: DeviceLoginIn) -> Status[DeviceLoginOut]:
    secret, code = logins.start_login(
        body.label,
        whole_machine=body.machine,
        named_project=body.project or "",
        folder=body.folder or "",
        remotes=body.remotes,
    )
    url = absolute_url(f"/connect/{code}/")
    return Status(201, DeviceLoginOut(secret=secret, code=code, url=url))


@router.post("/device-logins/claim", response={200: DeviceClaimOut, 202: None}, auth=None)
def claim_login(request: HttpRequest, body: DeviceClaimIn) -> Status[dict[str, object] | None]:
    if (claimed := logins.claim_login(body.secret)) is None:
        return Status(202, None)
    person, grants = claimed
    project, token, _ = grants[0] if grants else ("", "", [])
    return Status(200, {"person": person, "project": project, "token": token, "grants": grants})


@router.post("/machine-tokens", response={201: MachineTokensOut})
def create_machine_tokens(request: ApiRequest, body: AgentTokenIn) -> Status[dict[str, object]]:
    """An agent's token for each of the caller's projects that has a git remote."""
    grants = logins.grant_machine(request.auth, body.label)
    return Status(201, {"person": request.auth.person.username, "grants": grants})


@router.post("/remotes/projects", response=Items[str])
def find_projects(request: ApiRequest, body: RemotesIn) -> dict[str, list[str]]:
    """The caller's projects that a checkout with these git remotes belongs to."""
    return {"items": remotes.projects_at(request.auth, body.remotes)}


@router.post("/projects/{slug}/remotes", response={204: None})
def add_remote(request: ApiRequest, slug: str, body: RemoteIn) -> Status[None]:
    remotes.add_remote(request.auth, get_project(request.auth, slug), body.address)
    return Status(204, None)


@router.delete("/projects/{slug}/remotes", response={204: None})
def remove_remote(request: ApiRequest, slug: str, address: Address) -> Status[None]:
    remotes.remove_remote(request.auth, get_project(request.auth, slug), address)
    return Status(204, None)
