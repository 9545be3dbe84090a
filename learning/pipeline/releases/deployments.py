"""Delivering versions to a target's webhook, so that it and the registry end up agreeing."""

from django.contrib.auth.models import User

from learning import outbound
from learning.accounts.access import SYSTEM, Actor, Via
from learning.errors import GeneTreeError
from learning.jobs import RetryLater, job
from learning.models import Mode
from learning.pipeline.models import Deployment, Target
from learning.pipeline.releases.activation import (
    go_live,
    is_current,
    pending_deployment,
    resync_webhook,
    set_status,
)
from learning.pipeline.targets import locked_target
from learning.pipeline.vocabulary import Status

ACTIVATION_TRIES = 3
TIMEOUT_SECONDS = 5
LONGEST_PAUSE_SECONDS = 60


def _find(deployment_id: int) -> Deployment | None:
    live = Deployment.objects.filter(project__deleting=False, state=Deployment.State.PENDING)
    return live.filter(pk=deployment_id).first()


def _abandon(deployment_id: int) -> None:
    if deployment := _find(deployment_id):
        with locked_target(deployment.target) as target:
            _fail(target, deployment, "Its job failed each time.")


@job("deploy_version", on_failure=_abandon)
def deploy_version(deployment_id: int) -> None:
    deployment = _find(deployment_id)
    if deployment is None:
        return
    error = _deliver(deployment)
    with locked_target(deployment.target) as target:
        pending = pending_deployment(target)
        if pending is None and _was_overtaken(deployment):
            # This message may have arrived after the one that replaced it.
            resync_webhook(target)
        if pending != deployment:
            return
        assert pending
        if not error:
            _confirm(target, pending)
            return
        pending.failures, pending.error = pending.failures + 1, error
        pending.save(update_fields=["failures", "error"])
        if pending.candidate_id and pending.failures >= ACTIVATION_TRIES:
            _fail(target, pending, f"The webhook did not take it: {error}")
            return
    raise RetryLater(error, min(2 ** min(pending.failures, 10), LONGEST_PAUSE_SECONDS))


def _was_overtaken(deployment: Deployment) -> bool:
    return Deployment.objects.filter(pk=deployment.pk, state=Deployment.State.SUPERSEDED).exists()


def _deliver(deployment: Deployment) -> str:
    """Why it failed, or nothing."""
    target, artifact = deployment.target, deployment.artifact
    message = {
        "type": "activate" if deployment.candidate_id else "restore",
        "sequence": deployment.pk,
        "project": target.project.slug,
        "target": target.name,
        "version": artifact.version if artifact else None,
        "content": artifact.content if artifact else None,
    }
    try:
        outbound.post_json(
            target.deployment_url,
            message,
            secret=target.signing_secret,
            headers={"webhook-id": deployment.key},
            timeout=TIMEOUT_SECONDS,
        )
    except GeneTreeError as error:
        return str(error)
    return ""


def _may_go_live(target: Target, approver: User | None) -> bool:
    return target.mode != Mode.STAGE_ONLY if approver else target.mode == Mode.TRUSTED_AUTOMATIC


def _confirm(target: Target, deployment: Deployment) -> None:
    approver, candidate = deployment.approver, deployment.candidate
    if candidate and not _may_go_live(target, approver):
        _fail(target, deployment, "The mode became stricter during its deployment.")
        return
    if candidate and not is_current(candidate):
        _fail(target, deployment, "The suite or the settings changed during its deployment.")
        return
    deployment.state, deployment.error = Deployment.State.DELIVERED, ""
    deployment.save(update_fields=["state", "error"])
    if candidate:
        go_live(Actor(approver, Via.PAGE) if approver else SYSTEM, candidate)


def _fail(target: Target, deployment: Deployment, reason: str) -> None:
    deployment.state, deployment.error = Deployment.State.FAILED, reason
    deployment.save(update_fields=["state", "error"])
    if deployment.candidate:
        set_status(SYSTEM, deployment.candidate, Status.ACTIVATION_FAILED, reason)
    # The receiver may have acted although we heard no answer.
    resync_webhook(target)
