"""Versions as subjects of the shared approval mechanism."""

from collections.abc import Collection, Sequence
from typing import Any

from learning import approvals
from learning.accounts.access import Actor
from learning.errors import Conflict
from learning.pipeline.models import Artifact, Candidate
from learning.pipeline.releases.activation import activate, refuse_stage_only, set_status
from learning.pipeline.releases.registry import active_artifact
from learning.pipeline.runs.actions import end_run
from learning.pipeline.views.review import evidence
from learning.pipeline.vocabulary import RunState, Status


def _candidate(artifact_id: int) -> Candidate:
    """The one that waits, or else the latest."""
    candidates = Candidate.objects.filter(artifact_id=artifact_id).order_by("-pk")
    return candidates.filter(status=Status.APPROVAL_REQUIRED).first() or candidates[0]


class VersionSubject:
    template = "pipeline/approval.html"

    def basis(self, subject_id: int) -> approvals.Basis:
        candidate = _candidate(subject_id)
        active = active_artifact(candidate.target)
        # The evidence is part of what was seen: it changes when the version is judged again.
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

    def context(self, subject_id: int) -> dict[str, Any]:
        return evidence(_candidate(subject_id))

    def approve(self, actor: Actor, subject_id: int) -> None:
        candidate = _candidate(subject_id)
        if candidate.status != Status.APPROVAL_REQUIRED:
            raise Conflict("It is being evaluated again. Decide when the fresh results are in.")
        refuse_stage_only(candidate.target)
        activate(actor, candidate)

    def deny(self, actor: Actor, subject_id: int, reason: str) -> None:
        candidate = _candidate(subject_id)
        set_status(actor, candidate, Status.APPROVAL_DENIED, reason)
        if not candidate.run.optimizer:
            end_run(actor, candidate.run, RunState.CANCELLED, "Its version was denied.")


approvals.register(Artifact, VersionSubject())
