"""Releasing an approved version to a share of users first."""

from django.utils import timezone

from learning import approvals, audit
from learning.accounts.access import Actor, require_signed_in
from learning.errors import Conflict, InvalidInput
from learning.models import Approval, Role
from learning.pipeline.models import Artifact, Candidate, Target
from learning.pipeline.releases import activation, registry
from learning.pipeline.targets import locked_target, require_editor
from learning.pipeline.vocabulary import Status


def why_no_canary(target: Target) -> str:
    if target.deployment_url:
        return "The webhook deploys to everyone, so no share can be released first."
    if canary := registry.canary_artifact(target):
        return f"{canary} is live for a share of users. Release it to all or roll it back first."
    return "" if registry.active_artifact(target) else "The other users need an active version."


def _require_share(share: int) -> None:
    if not 1 <= share <= 100:
        raise InvalidInput("A share is 1 to 100 percent.")


def approve_for_share(
    actor: Actor, target: Target, approval: Approval, seen: approvals.Basis, share: int
) -> None:
    _require_share(share)
    with locked_target(target) as target:
        waiting = target.candidate_set.filter(status=Status.APPROVAL_REQUIRED)
        waiting.filter(artifact=approval.subject_id).update(share=share)
        approvals.approve(actor, approval, seen)


def start_canary(actor: Actor, candidate: Candidate) -> None:
    """Call it under the project's lock."""
    target, artifact = candidate.target, candidate.artifact
    if objection := why_no_canary(target):
        raise Conflict(objection)
    released = f"Released to {candidate.share}% of users first."
    activation.set_status(actor, candidate, Status.ACTIVATED, released)
    artifact.state = Artifact.State.CANARY
    artifact.save(update_fields=["state"])
    target.canary_since = timezone.now()
    _store_share(actor, target, artifact, candidate.share)


def _store_share(actor: Actor, target: Target, canary: Artifact, share: int) -> None:
    target.canary_share = share
    target.save(update_fields=["canary_share", "canary_since"])
    audit.record(actor, target.project, target, "canary set", to_state=f"{canary} at {share}%")


def set_share(actor: Actor, target: Target, version: str, share: int) -> None:
    """At 100 percent, the canary becomes the active version."""
    _require_share(share)
    with locked_target(target) as target:
        require_editor(actor, target, Role.ADMIN)
        require_signed_in(actor, "change a canary's share")
        artifact = registry.get_artifact(target, version)
        if share == 100 and artifact.state == Artifact.State.ACTIVE:
            return
        if artifact.state != Artifact.State.CANARY:
            raise Conflict(f"{artifact} is no longer live for a share of users.")
        if share > target.canary_share:
            activation.refuse_stage_only(target)
        if share == 100:
            reason = f"Released to all, after {target.canary_share}% of users."
            registry.make_active(actor, target, artifact, reason)
            activation.resync_webhook(target)
            activation.reevaluate_waiting(target)
        elif share != target.canary_share:
            _store_share(actor, target, artifact, share)
