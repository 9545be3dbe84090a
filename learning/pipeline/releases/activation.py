"""Submitting, activating and rolling back versions.

Functions that take a `Candidate` are called under the project's lock.
"""

from dataclasses import asdict
from typing import Any

from django.urls import reverse
from django.utils import timezone

from learning import approvals, audit, outbound, sql
from learning.accounts.access import SYSTEM, Actor, require_signed_in
from learning.errors import Conflict, InvalidInput, NotFound
from learning.jobs import enqueue
from learning.models import Mode, Role, strictest
from learning.pipeline.evaluation.cases import require_evaluable
from learning.pipeline.limits import MAX_DEADLINE_SECONDS, MAX_LIVE_RUNS
from learning.pipeline.models import Artifact, Candidate, Deployment, Run, Target
from learning.pipeline.promotion import Policy, variable_objection
from learning.pipeline.releases.notices import notify_authors
from learning.pipeline.releases.registry import (
    active_artifact,
    canary_artifact,
    end_canary,
    find_artifact,
    get_artifact,
    make_active,
)
from learning.pipeline.releases.validation import require_usable
from learning.pipeline.targets import locked_target, policy_of, require_editor, suite_batches
from learning.pipeline.vocabulary import RunState, Status

UNEVALUATED = "Unevaluated: the target has no suite."
# Every activation asks these two.
_IN_PROGRESS = """
SELECT c.id FROM pipeline_candidate c JOIN pipeline_run r ON r.id = c.run_id
WHERE c.artifact_id = %s AND r.activation_mode <> 'stage_only' AND (
    c.status IN ('proposed', 'approval_required')
    OR EXISTS (SELECT 1 FROM pipeline_deployment WHERE candidate_id = c.id AND state = 'pending')
) ORDER BY c.id DESC"""
_OPEN_DECISIONS = """
SELECT id FROM learning_approval WHERE state = 'open' AND project_id = %s
AND subject_kind IN ('artifact', 'rollbackrequest') LIMIT 1"""


def _in_progress(artifact: Artifact) -> Candidate | None:
    found = sql.rows(_IN_PROGRESS, artifact.pk)
    return artifact.candidate_set.get(pk=found[0][0]) if found else None


def set_status(actor: Actor, candidate: Candidate, status: Status, reason: str = "") -> None:
    before, candidate.status, candidate.reason = candidate.status, status, reason
    candidate.save()
    audit.record(
        actor,
        candidate.project,
        candidate,
        "candidate status changed",
        from_state=before,
        to_state=status,
        # A failed evaluation's reason can quote a case, and cases can be erased.
        reason="" if status == Status.EVALUATION_FAILED else reason,
    )
    if status in (Status.APPROVAL_DENIED, Status.ACTIVATION_FAILED):
        notify_authors(actor, candidate)


def earlier_verdict(candidate: Candidate) -> str:
    """Says so if the same content, under any name, was rolled back or denied before."""
    twins = candidate.target.artifact_set.filter(digest=candidate.artifact.digest)
    rollbacks = candidate.target.activation_set.filter(is_rollback=True, previous__in=twins)
    if undone := rollbacks.filter(created_at__lt=candidate.created_at).last():
        return f"This content was rolled back before, as {undone.previous}. {undone.reason}".strip()
    earlier = twins.filter(candidate__status=Status.ACTIVATED, candidate__pk__lt=candidate.pk)
    if canary := earlier.filter(state=Artifact.State.ROLLED_BACK).first():
        return f"This content was rolled back before, as the canary {canary}."
    denials = Candidate.objects.filter(artifact__in=twins, status=Status.APPROVAL_DENIED)
    if denied := denials.filter(pk__lt=candidate.pk).last():
        return f"This content was denied before, as {denied.artifact}: {denied.reason}"
    return ""


def submit_version(actor: Actor, target: Target, version: str) -> Candidate | None:
    """Submits a staged version to the gate. None means that it is active already."""
    with locked_target(target) as target:
        require_editor(actor, target)
        artifact = get_artifact(target, version)
        if artifact.state == Artifact.State.ACTIVE:
            return None
        refuse_stage_only(target)
        if artifact.state == Artifact.State.CANARY:
            raise Conflict(f"{artifact} is live for a share of users. An admin can widen that.")
        if under_way := _in_progress(artifact):
            return under_way
        if suite := suite_batches(target):
            require_runnable(target, target.mode)
        require_usable(target, artifact.content)
        return _submit(actor, target, artifact, target.mode, suite)


def evaluate_version(actor: Actor, artifact: Artifact) -> Candidate:
    """Runs the gate and releases nothing. The active version is scored alone."""
    with locked_target(artifact.target) as target:
        require_editor(actor, target)
        if not (suite := suite_batches(target)):
            raise Conflict(f"{target.name} has no suite. Add cases first.")
        require_runnable(target, Mode.STAGE_ONLY)
        require_usable(target, artifact.content)
        return _submit(actor, target, artifact, Mode.STAGE_ONLY, suite)


def require_runnable(target: Target, mode: Mode) -> None:
    """Refuses a run that could not evaluate or deploy, before it starts."""
    require_evaluable(target)
    if target.deployment_url and mode != Mode.STAGE_ONLY:
        outbound.require_allowed(target.deployment_url)
    live = target.project.run_set.filter(state__in=[RunState.QUEUED, RunState.RUNNING])
    if live.count() >= MAX_LIVE_RUNS:
        raise Conflict(f"A project has at most {MAX_LIVE_RUNS} unfinished runs at a time.")


def refuse_stage_only(target: Target) -> None:
    if target.mode == Mode.STAGE_ONLY:
        raise Conflict(f"{target.name} is under stage_only, where no version goes live.")


def _submit(
    actor: Actor, target: Target, artifact: Artifact, mode: Mode, suite: list[int]
) -> Candidate:
    run = Run(project=target.project, target=target, person=actor.user, activation_mode=mode)
    candidate = Candidate(project=target.project, target=target, run=run, artifact=artifact)
    run.has_proposed, run.deadline_seconds = True, MAX_DEADLINE_SECONDS
    if suite:
        run.save()
        candidate.save()
        enqueue("execute_run", run.pk, run.project)
    else:
        _skip_evaluation(actor, run, candidate)
    return candidate


def _skip_evaluation(actor: Actor, run: Run, candidate: Candidate) -> None:
    baseline, policy = active_artifact(run.target), policy_of(run.target)
    run.baseline, run.policy = baseline, asdict(policy)
    run.state, run.stop_reason = RunState.FINISHED, UNEVALUATED
    run.started_at = run.finished_at = timezone.now()
    run.save()
    objection = variable_objection(
        policy, baseline and baseline.content, candidate.artifact.content
    )
    if candidate.artifact.optimizer:
        objection = "An optimizer's candidate never skips the gate, and the target has no suite."
    if objection:
        set_status(actor, candidate, Status.REJECTED, objection)
    else:
        candidate.reason = UNEVALUATED
        _release(actor, candidate, Mode(run.activation_mode))


def promote(candidate: Candidate) -> None:
    """Takes a run's winner as far as the mode allows."""
    mode = strictest(candidate.target.mode, candidate.run.activation_mode)
    if warning := earlier_verdict(candidate):
        candidate.reason = warning
        if candidate.run.optimizer:
            mode = strictest(mode, Mode.REQUIRE_APPROVAL)
    if is_current(candidate):
        _release(SYSTEM, candidate, mode)
    else:
        _reevaluate(candidate, mode)


def _release(actor: Actor, candidate: Candidate, mode: Mode) -> None:
    if mode == Mode.TRUSTED_AUTOMATIC:
        activate(actor, candidate)
    elif mode == Mode.REQUIRE_APPROVAL:
        for earlier in candidate.artifact.candidate_set.filter(status=Status.APPROVAL_REQUIRED):
            set_status(SYSTEM, earlier, Status.NOT_SELECTED, "It was evaluated again since.")
        set_status(actor, candidate, Status.APPROVAL_REQUIRED, candidate.reason)
        approvals.request_approval(candidate.project, candidate.artifact)


def is_current(candidate: Candidate) -> bool:
    """Whether its evidence still speaks of today's baseline, suite, endpoint and policy."""
    run, target = candidate.run, candidate.target
    active = active_artifact(target)
    return (
        run.baseline_id == (active.pk if active else None)
        and run.suite == suite_batches(target)
        and (not run.suite or run.suite_revision == target.suite_revision)
        and (not run.suite or run.evaluation_url == target.evaluation_url)
        and not Policy(**run.policy).looser_than(policy_of(target))
    )


def _reevaluate(candidate: Candidate, mode: Mode) -> None:
    artifact = candidate.target.artifact_set.get(pk=candidate.artifact_id)
    if artifact.state in (Artifact.State.ACTIVE, Artifact.State.CANARY):
        set_status(SYSTEM, candidate, Status.NOT_SELECTED, "It is live already.")
    else:
        moved = "The active version, the suite or the settings changed, so it is evaluated again."
        set_status(SYSTEM, candidate, Status.NOT_SELECTED, moved)
        actor, target = Actor(candidate.run.person, SYSTEM.via), candidate.target
        _submit(actor, target, artifact, mode, suite_batches(target))
    settle_approval(artifact)


def reevaluate_waiting(target: Target) -> None:
    """No admin is left to decide on evidence that has gone stale."""
    if not sql.rows(_OPEN_DECISIONS, target.project_id):
        return
    withdraw_rollback_requests(target)
    for candidate in target.candidate_set.filter(status=Status.APPROVAL_REQUIRED):
        if not is_current(candidate):
            # What waited for a person still does, whatever the mode has become.
            _reevaluate(candidate, Mode.REQUIRE_APPROVAL)


def withdraw_rollback_requests(target: Target) -> None:
    """Those about a version that is no longer live."""
    live = [Artifact.State.ACTIVE, Artifact.State.CANARY]
    for request in target.rollbackrequest_set.exclude(artifact__state__in=live):
        approvals.withdraw_approval(request, f"{request.artifact} is no longer live.")


def settle_approval(artifact: Artifact) -> None:
    """Brings an open approval up to date, or withdraws it if nothing is left to decide."""
    if approvals.open_approval(artifact) is None:
        return
    if _in_progress(artifact):
        approvals.request_approval(artifact.project, artifact)
    else:
        approvals.withdraw_approval(artifact, artifact.candidate_set.latest("pk").reason)


def next_page(candidate: Candidate) -> str:
    """Where a person decides on it, or else follows it."""
    approval = approvals.open_approval(candidate.artifact)
    if approval and candidate.status == Status.APPROVAL_REQUIRED:
        return reverse("approval", args=[approval.pk])
    return candidate.run.get_absolute_url()


def pending_deployment(target: Target) -> Deployment | None:
    return target.deployment_set.filter(state=Deployment.State.PENDING).first()


def activate(actor: Actor, candidate: Candidate) -> None:
    """Changes the registry at once or, with a webhook, when that has taken the version."""
    target = candidate.target
    if not target.deployment_url:
        go_live(actor, candidate)
        return
    pending = pending_deployment(target)
    if pending and pending.candidate_id:
        raise Conflict(f"Version {pending.artifact} is being deployed. Try again in a moment.")
    approver = actor.user if candidate.status == Status.APPROVAL_REQUIRED else None
    set_status(actor, candidate, Status.ACCEPTED, "It is being deployed.")
    _send(target, artifact=candidate.artifact, candidate=candidate, approver=approver)


def go_live(actor: Actor, candidate: Candidate) -> None:
    reason = (
        UNEVALUATED if candidate.score is None else f"Passed the gate in run {candidate.run_id}."
    )
    set_status(actor, candidate, Status.ACTIVATED, reason)
    candidate.activation = make_active(actor, candidate.target, candidate.artifact, reason)
    reevaluate_waiting(candidate.target)


def _send(target: Target, **fields: Any) -> None:
    if pending := pending_deployment(target):
        pending.state = Deployment.State.SUPERSEDED
        pending.save(update_fields=["state"])
        if pending.candidate:
            overtaken = "A rollback or a change of webhook overtook its deployment."
            set_status(SYSTEM, pending.candidate, Status.ACTIVATION_FAILED, overtaken)
    if target.deployment_url:
        deployment = Deployment.objects.create(project=target.project, target=target, **fields)
        enqueue("deploy_version", deployment.pk, target.project)


def resync_webhook(target: Target) -> None:
    """Tells the webhook what the registry holds, again and again until it agrees."""
    _send(target, artifact=active_artifact(target))


def roll_back(
    actor: Actor,
    target: Target,
    *,
    version: str = "",
    token: str = "",
    reason: str = "",
    seen: str = "",
) -> None:
    """Goes back to a version that was active before, named itself or by a rollback token.

    `seen` is the version that the person meant to take back.
    """
    if len(reason) > approvals.MAX_REASON:
        raise InvalidInput(f"A reason is at most {approvals.MAX_REASON:,} characters.")
    with locked_target(target) as target:
        require_editor(actor, target, Role.ADMIN)
        if target.mode != Mode.TRUSTED_AUTOMATIC:
            require_signed_in(actor, "roll back outside trusted_automatic")
        if bool(version) == bool(token):
            raise InvalidInput("Name either the version to go back to, or a rollback token.")
        artifact = get_artifact(target, version) if version else _undone_by(target, token)
        if not artifact.activation_set.exists():
            raise Conflict(f"Version {artifact} was never active, so this is no rollback.")
        live = canary_artifact(target) or active_artifact(target)
        if seen and live not in (artifact, find_artifact(target, seen)):
            raise Conflict(f"{live} has gone live since you opened the page. Look again.")
        if artifact.state == Artifact.State.ACTIVE:
            if target.canary_share:
                end_canary(actor, target, artifact, is_rollback=True)
                withdraw_rollback_requests(target)
            if (pending := pending_deployment(target)) and pending.candidate_id:
                resync_webhook(target)
            return
        make_active(actor, target, artifact, reason.strip(), is_rollback=True)
        resync_webhook(target)
        reevaluate_waiting(target)


def _undone_by(target: Target, token: str) -> Artifact:
    activation = target.activation_set.filter(rollback_token=token).first()
    if activation is None:
        raise NotFound(f"This is not a rollback token of {target.name}.")
    if activation.previous is None:
        raise Conflict("No version was active before that one.")
    if Artifact.State.ACTIVE not in (activation.artifact.state, activation.previous.state):
        raise Conflict("Another version has gone live since. Name the version to go back to.")
    return activation.previous
