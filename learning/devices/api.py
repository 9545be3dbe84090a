"""What `genetree connect` calls."""

from typing import Annotated

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from ninja.security import HttpBearer

from learning.accounts import tokens
from learning.accounts.access import Actor, get_project
from learning.accounts.links import absolute_url
from learning.api import AgentTokenIn, AgentTokenOut, ApiRequest, Body, Items, Text
from learning.devices import logins, machines, remotes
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


class GrantsOut(Schema):
    grants: list[GrantOut]


class MachineTokenOut(GrantsOut):
    person: str
    token: str


class DeviceClaimOut(AgentTokenOut, GrantsOut):
    """A checkout gets its `project` and an agent's `token`; a machine, its own and `grants`."""


class MachineRequest(HttpRequest):
    auth: tuple[Actor, str]


class MachineAuth(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> tuple[Actor, str] | None:
        actor = tokens.authenticate(token, machine=True)
        return (actor, token) if actor else None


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
    claimed = logins.claim_login(body.secret)
    return Status(200 if claimed else 202, claimed)


@router.post("/machine-tokens", response={201: MachineTokenOut})
def create_machine_token(request: ApiRequest, body: AgentTokenIn) -> Status[dict[str, object]]:
    """A machine's token, with an agent's token for each project that has a git remote."""
    token, grants = machines.connect_machine(request.auth, body.label)
    return Status(201, {"person": request.auth.person.username, "token": token, "grants": grants})


@router.post("/machine/grants", response=GrantsOut, auth=MachineAuth())
def refresh_machine(request: MachineRequest) -> dict[str, object]:
    """The agents' tokens of this machine, for the projects as they now are."""
    actor, secret = request.auth
    assert actor.token
    return {"grants": machines.grants_of(actor, secret, actor.token.label)}


@router.delete("/machine", response={204: None}, auth=MachineAuth())
def disconnect_machine(request: MachineRequest) -> Status[None]:
    """Revokes this machine's token, and those that it has fetched."""
    machines.disconnect_machine(*request.auth)
    return Status(204, None)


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
