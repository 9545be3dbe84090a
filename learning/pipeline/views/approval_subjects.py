"""Versions and rollback requests as subjects of the shared approval mechanism."""

from collections.abc import Collection, Sequence
from typing import Any

from learning import approvals
from learning.accounts.access import Actor
from learning.errors import Conflict
from learning.models import Approval, Mode
from learning.pipeline.models import Artifact, Candidate, RollbackRequest
from learning.pipeline.releases import activation, canaries, monitoring
from learning.pipeline.releases.registry import active_artifact
from learning.pipeline.runs.actions import end_run
from learning.pipeline.views import review
from learning.pipeline.vocabulary import RunState, Status


def _candidate(artifact_id: int) -> Candidate:
    """The one that waits, or else the latest that was meant for release."""
    candidates = Candidate.objects.filter(artifact_id=artifact_id).order_by("-pk")
    releases = candidates.exclude(run__activation_mode=Mode.STAGE_ONLY)
    return releases.filter(status=Status.APPROVAL_REQUIRED).first() or releases[0]


def _decided_candidate(approval: Approval) -> Candidate:
    """The one whose evidence was on the screen when it was closed."""
    candidates = Candidate.objects.filter(artifact_id=approval.subject_id).order_by("-pk")
    seen = approval.baseline.rpartition("#")[2]
    if seen.isdecimal():
        return candidates.get(pk=seen)
    return candidates.filter(created_at__lte=approval.decided_at)[0]


class VersionSubject:
    template = "pipeline/approval.html"

    def basis(self, subject_id: int) -> approvals.Basis:
        candidate = _candidate(subject_id)
        active = active_artifact(candidate.target)
        # The evidence is part of what was seen: it changes when the version is evaluated again.
        evidence = "pending" if candidate.status == Status.PROPOSED else candidate.pk
        return approvals.Basis(candidate.artifact.version, f"{active or ''}#{evidence}")

    def authors(self, subject_id: int) -> Collection[int]:
        people = Candidate.objects.filter(artifact_id=subject_id)
        pairs = people.values_list("artifact__author", "run__person")
        return {person for pair in pairs for person in pair if person}

    def titles(self, subject_ids: Sequence[int]) -> dict[int, str]:
        rows = Artifact.objects.filter(pk__in=subject_ids)
        named = rows.values_list("pk", "version", "target__name")
        return {pk: f"Make {version} the active version of {name}" for pk, version, name in named}

    def context(self, approval: Approval) -> dict[str, Any]:
        if approval.state != Approval.State.OPEN:
            return review.evidence(_decided_candidate(approval))
        candidate = _candidate(approval.subject_id)
        return review.evidence(candidate) | {"no_canary": canaries.why_no_canary(candidate.target)}

    def approve(self, actor: Actor, subject_id: int) -> None:
        candidate = _candidate(subject_id)
        if candidate.status != Status.APPROVAL_REQUIRED:
            raise Conflict("It is being evaluated again. Decide when the fresh results are in.")
        activation.refuse_stage_only(candidate.target)
        release = canaries.start_canary if candidate.share < 100 else activation.activate
        release(actor, candidate)

    def deny(self, actor: Actor, subject_id: int, reason: str) -> None:
        candidate = _candidate(subject_id)
        activation.set_status(actor, candidate, Status.APPROVAL_DENIED, reason)
        if not candidate.run.optimizer:
            end_run(actor, candidate.run, RunState.CANCELLED, "Its version was denied.")


class RollbackSubject:
    template = "pipeline/rollback_request.html"

    def basis(self, subject_id: int) -> approvals.Basis:
        request = RollbackRequest.objects.get(pk=subject_id)
        live = f"{request.artifact} {request.artifact.state}"
        return approvals.Basis(request.fallback.version, live)

    def authors(self, subject_id: int) -> Collection[int]:
        return ()

    def titles(self, subject_ids: Sequence[int]) -> dict[int, str]:
        rows = RollbackRequest.objects.filter(pk__in=subject_ids)
        named = rows.values_list("pk", "target__name", "fallback__version", "artifact__version")
        return {
            pk: f"Roll {name} back to {fallback}: {live} does clearly worse"
            for pk, name, fallback, live in named
        }

    def context(self, approval: Approval) -> dict[str, Any]:
        request = RollbackRequest.objects.get(pk=approval.subject_id)
        target = request.target
        return {
            "rollback": request,
            "target_url": target.get_absolute_url(),
            "subject_url": target.get_absolute_url(),
            "objectives": monitoring.scores_by_objective(target),
            "approve_label": f"Roll back to {request.fallback}",
            "affected": f"Everything that fetches {target} gets {request.fallback}.",
            **review.difference(request.artifact, request.fallback),
        }

    def approve(self, actor: Actor, subject_id: int) -> None:
        request = RollbackRequest.objects.get(pk=subject_id)
        reason = f"{request.artifact} did clearly worse on {request.objective or 'reward'}."
        activation.roll_back(actor, request.target, version=request.fallback.version, reason=reason)

    def deny(self, actor: Actor, subject_id: int, reason: str) -> None:
        """The version stays, and nobody is asked again about this release and objective."""


approvals.register(Artifact, VersionSubject())
approvals.register(RollbackRequest, RollbackSubject())
