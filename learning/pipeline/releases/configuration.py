"""A target's mode, policy and addresses. Anyone who governs may tighten; loosening takes a page."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Annotated, Literal

from pydantic import Field

from learning import audit, outbound
from learning.accounts.access import Actor, require_signed_in
from learning.errors import InvalidInput
from learning.models import Mode, Role, strictest
from learning.pipeline.evidence.schemas import Label, Strict
from learning.pipeline.limits import MAX_DIRECTIONS
from learning.pipeline.models import Target, new_signing_secret
from learning.pipeline.promotion import Policy
from learning.pipeline.releases.activation import reevaluate_waiting, resync_webhook
from learning.pipeline.targets import locked_target, policy_of, require_editor
from learning.validation import at_most

ADDRESSES = ("evaluation_url", "deployment_url")

Directions = Annotated[dict[Label, Literal["higher", "lower"]], at_most(MAX_DIRECTIONS)]


class PolicyChanges(Strict):
    min_score: float | None = Field(None, ge=0, le=1)
    min_pass_rate: float | None = Field(None, ge=0, le=1)
    min_improvement: float | None = Field(None, ge=-1, le=1)
    max_regressions: int | None = Field(None, ge=0, le=10**6)
    require_clear_gain: bool | None = None
    allow_dropped_variables: bool | None = None
    allow_copied_text: bool | None = None


class Changes(Strict):
    """What is left out stays as it is."""

    activation_mode: Mode | Literal[""] | None = None
    policy: PolicyChanges | None = None
    directions: Directions | None = Field(
        None, description="Which way each of these objectives is better."
    )
    redacts_secrets: bool | None = Field(None, description="In evidence, as it arrives.")
    evaluation_url: str | None = Field(None, max_length=1000)
    deployment_url: str | None = Field(None, max_length=1000)


def configure_target(actor: Actor, target: Target, changes: Changes) -> Target:
    with locked_target(target) as target:
        require_editor(actor, target, Role.ADMIN)
        if changes.activation_mode not in (None, target.activation_mode):
            _set_mode(actor, target, changes.activation_mode or "")
        if changes.policy:
            limits = changes.policy.model_dump(exclude_none=True)
            _set_policy(actor, target, replace(policy_of(target), **limits))
        if changes.directions:
            _set_directions(actor, target, changes.directions)
        if changes.redacts_secrets not in (None, target.redacts_secrets):
            _set_redaction(actor, target, bool(changes.redacts_secrets))
        for name in ADDRESSES:
            if (url := getattr(changes, name)) not in (None, getattr(target, name)):
                _set_address(actor, target, name, url)
        target.save()
        reevaluate_waiting(target)
        return target


def _set_mode(actor: Actor, target: Target, mode: str) -> None:
    project, before = target.project, target.activation_mode
    if mode and strictest(mode, project.activation_mode) != mode:
        raise InvalidInput(
            f"A target cannot be looser than its project: {project.activation_mode}."
        )
    after = mode or Mode.TRUSTED_AUTOMATIC
    if before and strictest(after, before) != after:
        require_signed_in(actor, "loosen a target's mode")
    target.activation_mode = mode
    audit.record(actor, project, target, "mode changed", from_state=before, to_state=mode)


def _set_policy(actor: Actor, target: Target, policy: Policy) -> None:
    before = policy_of(target)
    if loosened := policy.looser_than(before):
        require_signed_in(actor, f"loosen a target's policy ({', '.join(loosened)})")
    target.policy = asdict(policy)
    for name, old in asdict(before).items():
        if (new := target.policy[name]) != old:
            action = f"{name.replace('_', ' ')} changed"
            audit.record(actor, target.project, target, action, from_state=old, to_state=new)


def _set_directions(actor: Actor, target: Target, directions: Mapping[str, str]) -> None:
    target.directions |= directions
    if len(target.directions) > MAX_DIRECTIONS:
        raise InvalidInput(f"A target sets the direction of at most {MAX_DIRECTIONS} objectives.")
    audit.record(actor, target.project, target, "objectives changed")


def _set_redaction(actor: Actor, target: Target, is_on: bool) -> None:
    if not is_on:
        require_signed_in(actor, "keep secrets in a target's evidence")
    target.redacts_secrets = is_on
    audit.record(
        actor, target.project, target, "redaction changed", to_state="on" if is_on else "off"
    )


def _set_address(actor: Actor, target: Target, name: str, url: str) -> None:
    if getattr(target, name):
        require_signed_in(actor, f"change or remove a target's {name}")
    elif name == "evaluation_url" and target.candidate_set.filter(score__isnull=False).exists():
        # An endpoint that agrees with everything would open the gate as a looser policy does.
        require_signed_in(actor, "change what a gate in use runs its cases on")
    if url:
        outbound.require_allowed(url)
    setattr(target, name, url)
    audit.record(actor, target.project, target, f"{name.replace('_', ' ')} changed")
    if name == "deployment_url" and (
        target.activation_set.exists() or target.deployment_set.exists()
    ):
        resync_webhook(target)


def rotate_signing_secret(actor: Actor, target: Target) -> None:
    with locked_target(target) as target:
        require_editor(actor, target, Role.ADMIN)
        target.signing_secret = new_signing_secret()
        target.save(update_fields=["signing_secret"])
        audit.record(actor, target.project, target, "signing secret replaced")
