"""What follows the gate: deployments, notices and requests to roll back."""

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q

from learning.models import ProjectRow
from learning.pipeline.models.runs import Candidate
from learning.pipeline.models.versions import Artifact, TargetRow, new_key


class Deployment(TargetRow):
    """One message to a target's webhook; its id is the sequence number that receivers go by.

    With a candidate it asks for that to go live. Without, it repeats what the registry holds.
    """

    class State(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"
        SUPERSEDED = "superseded"

    key = models.CharField(max_length=32, default=new_key)
    artifact = models.ForeignKey(Artifact, models.CASCADE, null=True, blank=True)
    candidate = models.ForeignKey(Candidate, models.CASCADE, null=True, blank=True)
    approver = models.ForeignKey(User, models.PROTECT, null=True, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    failures = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_pending_deployment", fields=["target"], condition=Q(state="pending")
            )
        ]


class VersionNotice(ProjectRow):
    """Tells a person, in their inbox, that a version was denied or could not be deployed."""

    person = models.ForeignKey(User, models.CASCADE)
    candidate = models.ForeignKey(Candidate, models.CASCADE)


class RollbackRequest(TargetRow):
    """Asks the admins to go back to `fallback`, because `artifact` does clearly worse."""

    artifact = models.ForeignKey(Artifact, models.CASCADE)
    fallback = models.ForeignKey(Artifact, models.CASCADE, related_name="+")
    objective = models.CharField(max_length=200, blank=True)
