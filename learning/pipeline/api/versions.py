from dataclasses import asdict
from datetime import datetime
from typing import Any

from django.http import HttpResponse, HttpResponseNotModified
from ninja import Field, Query, Router, Schema, Status
from pydantic import ConfigDict

from learning.accounts.access import get_project
from learning.accounts.links import absolute_url
from learning.api import ApiRequest, Items, Text, Window
from learning.errors import Conflict
from learning.models import Mode
from learning.pipeline import targets
from learning.pipeline.api.shared import TARGET, TARGETS, private_target
from learning.pipeline.evidence.schemas import Label, Strict
from learning.pipeline.limits import MAX_MESSAGE
from learning.pipeline.models import Activation, Artifact, Candidate, Target
from learning.pipeline.promotion import Version
from learning.pipeline.releases import activation, configuration, monitoring, registry, serving
from learning.pipeline.vocabulary import Status as CandidateStatus
from learning.pipeline.vocabulary import TargetKind

router = Router(tags=["versions"])


class TargetIn(Strict):
    name: str = Field(pattern=targets.NAME_PATTERN)
    kind: TargetKind


class TargetOut(Schema):
    name: str
    kind: TargetKind
    activation_mode: Mode = Field(description="The stricter of its own and its project's.")
    active: str | None
    policy: dict[str, Any]
    directions: dict[str, str]
    redacts_secrets: bool
    canary: str | None
    canary_share: int
    has_suite: bool
    deployment_pending: bool


class TargetSettings(TargetOut):
    evaluation_url: str
    deployment_url: str
    signing_secret: str


class VersionIn(Strict):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    version: str = Field(pattern=targets.NAME_PATTERN)
    kind: TargetKind | None = Field(None, description="Needed for a target's first version.")
    content: Any
    parent: str | None = Field(None, pattern=targets.NAME_PATTERN)
    message: Text = Field("", max_length=MAX_MESSAGE, description="Why it was made.")
    commit: Label = ""


class VersionOut(Schema):
    version: str
    state: str
    parent: str | None
    digest: str
    optimizer: str
    message: str
    commit: str
    created_at: datetime


class VersionDetail(VersionOut):
    content: Any


class CanaryOut(Schema):
    version: str
    content: Any
    share: int = Field(description="Percent of users.")


class ActiveOut(Schema):
    version: str
    content: Any
    canary: CanaryOut | None = Field(None, description="Only with no `user` and no `version`.")


class ActivationOut(Schema):
    version: str
    previous: str | None
    is_rollback: bool
    rollback_token: str
    person: str | None
    reason: str
    created_at: datetime


class WaitingOut(Schema):
    version: str
    status: CandidateStatus
    reason: str
    run: int
    url: str = Field(description="The page where it can be approved or followed.")


class RollbackIn(Strict):
    version: Label = ""
    rollback_token: Label = ""
    reason: Text = ""


def _target_out(target: Target) -> dict[str, Any]:
    active = target.artifact_set.filter(state=Artifact.State.ACTIVE)
    return {
        "name": target.name,
        "kind": target.kind,
        "activation_mode": target.mode,
        "active": active.values_list("version", flat=True).first(),
        "policy": asdict(targets.policy_of(target)),
        "directions": target.directions,
        "redacts_secrets": target.redacts_secrets,
        "canary": str(registry.canary_artifact(target) or "") or None,
        "canary_share": target.canary_share,
        "has_suite": bool(targets.suite_batches(target)),
        "deployment_pending": activation.pending_deployment(target) is not None,
    }


def _version_out(artifact: Artifact) -> dict[str, Any]:
    plain = ("version", "state", "digest", "optimizer", "message", "commit", "created_at")
    parent = artifact.parent.version if artifact.parent else None
    return {"parent": parent, **{name: getattr(artifact, name) for name in plain}}


def _activation_out(activation: Activation | None) -> dict[str, Any]:
    assert activation
    plain = ("is_rollback", "rollback_token", "reason", "created_at")
    return {
        "version": activation.artifact.version,
        "previous": activation.previous.version if activation.previous else None,
        "person": activation.person.username if activation.person else None,
        **{name: getattr(activation, name) for name in plain},
    }


def _waiting_out(candidate: Candidate) -> dict[str, Any]:
    return {
        "version": candidate.artifact.version,
        "status": candidate.status,
        "reason": candidate.reason,
        "run": candidate.run_id,
        "url": absolute_url(activation.next_page(candidate)),
    }


@router.get(TARGETS, response=Items[TargetOut])
def list_targets(request: ApiRequest, slug: str, window: Query[Window]) -> Any:
    rows = window.of(get_project(request.auth, slug).target_set.order_by("name"))["items"]
    return {"items": [_target_out(target) for target in rows]}


@router.post(TARGETS, response={201: TargetOut})
def create_target(request: ApiRequest, slug: str, body: TargetIn) -> Any:
    project = get_project(request.auth, slug)
    target = targets.create_target(request.auth, project, body.name, body.kind)
    return Status(201, _target_out(target))


@router.get(TARGET, response=TargetOut)
def show_target(request: ApiRequest, slug: str, name: str) -> Any:
    return _target_out(targets.get_target(request.auth, slug, name))


@router.patch(TARGET, response=TargetSettings)
def configure_target(request: ApiRequest, slug: str, name: str, body: configuration.Changes) -> Any:
    """For admins. A token can tighten the mode and policy, and set an address that is empty."""
    target = targets.get_target(request.auth, slug, name)
    target = configuration.configure_target(request.auth, target, body)
    private = (*configuration.ADDRESSES, "signing_secret")
    return _target_out(target) | {setting: getattr(target, setting) for setting in private}


@router.get(TARGET + "/active", response={200: ActiveOut, 304: None})
def show_active_version(
    request: ApiRequest, slug: str, name: str, version: str = "", user: str = ""
) -> HttpResponse:
    """`version` pins one. With `user`, it is the version that this user gets during a canary."""
    etag, body = serving.served_as_json(request.auth, slug, name, version, user)
    headers = {"ETag": etag, "Cache-Control": "private, no-cache"}
    if request.META.get("HTTP_IF_NONE_MATCH") == etag:
        return HttpResponseNotModified(headers=headers)
    return HttpResponse(body, content_type="application/json", headers=headers)


@router.get(TARGET + "/versions", response=Items[VersionOut])
def list_versions(request: ApiRequest, slug: str, name: str, window: Query[Window]) -> Any:
    rows = window.of(registry.lineage(targets.get_target(request.auth, slug, name)))["items"]
    return {"items": [_version_out(artifact) for artifact in rows]}


@router.post(TARGET + "/versions", response={201: VersionOut, 200: VersionOut})
def stage_version(request: ApiRequest, slug: str, name: str, body: VersionIn) -> Any:
    version = Version(body.content, body.version, name, body.parent or "")
    project = get_project(request.auth, slug)
    artifact, is_new = registry.stage_version(
        request.auth, project, version, body.kind, message=body.message, commit=body.commit
    )
    return Status(201 if is_new else 200, _version_out(artifact))


@router.get(TARGET + "/versions/{version}", response=VersionDetail)
def show_version(request: ApiRequest, slug: str, name: str, version: str) -> Any:
    target = targets.get_target(request.auth, slug, name)
    artifact = serving.readable_artifact(request.auth, target, version)
    return _version_out(artifact) | {"content": artifact.content}


@router.post(
    TARGET + "/versions/{version}/activate", response={200: ActivationOut, 202: WaitingOut}
)
def activate_version(request: ApiRequest, slug: str, name: str, version: str) -> Any:
    """202 while it waits for the gate, an admin or the webhook; 409 if it cannot go live."""
    target = targets.get_target(request.auth, slug, name)
    candidate = activation.submit_version(request.auth, target, version)
    if candidate is None:
        return Status(
            200, _activation_out(registry.history(target).filter(artifact__version=version)[0])
        )
    if candidate.activation:
        return Status(200, _activation_out(candidate.activation))
    if candidate.status == CandidateStatus.REJECTED:
        raise Conflict(f"Version {version} was rejected. {candidate.reason}")
    return Status(202, _waiting_out(candidate))


@router.post(TARGET + "/versions/{version}/evaluate", response={202: WaitingOut})
def evaluate_version(request: ApiRequest, slug: str, name: str, version: str) -> Any:
    """Runs the gate on it and releases nothing. The active version is scored alone."""
    artifact = registry.get_artifact(targets.get_target(request.auth, slug, name), version)
    return Status(202, _waiting_out(activation.evaluate_version(request.auth, artifact)))


@router.get(TARGET + "/scores", response=Items[monitoring.ObjectiveScores])
def list_scores(request: ApiRequest, slug: str, name: str) -> Any:
    """Each version's mean reward and its 95% interval, by objective."""
    return {"items": monitoring.scores_by_objective(private_target(request, slug, name))}


@router.post(TARGET + "/rollback", response=ActivationOut)
def roll_back(request: ApiRequest, slug: str, name: str, body: RollbackIn) -> Any:
    """A token can do this only under `trusted_automatic`."""
    target = targets.get_target(request.auth, slug, name)
    activation.roll_back(
        request.auth, target, version=body.version, token=body.rollback_token, reason=body.reason
    )
    return _activation_out(registry.history(target).first())


@router.get(TARGET + "/activations", response=Items[ActivationOut])
def list_activations(request: ApiRequest, slug: str, name: str, window: Query[Window]) -> Any:
    rows = window.of(registry.history(targets.get_target(request.auth, slug, name)))["items"]
    return {"items": [_activation_out(activation) for activation in rows]}
