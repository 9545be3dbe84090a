"""What follows the gate: deployments, notices and requests to roll back."""

import base64
import json
import secrets
from functools import cached_property
from typing import Any
from uuid import uuid4

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.urls import reverse

from learning.immutability import immutable
from learning.models import Mode, ProjectRow, strictest
from learning.pipeline.repeats import DEFAULT_REPEATS
from learning.pipeline.scoring import NO_ASSERTION, Assertion, assertion_of, format_assertion
from learning.pipeline.vocabulary import FeedbackKind, Ledger, RunState, Scorer, Status, TargetKind
from learning.pipeline.models.versions import new_signing_secret, new_key, Target, TargetRow, Artifact, Activation
from learning.pipeline.models.imports import Batch, UploadChunk, Overlap
from learning.pipeline.models.ledgers import LedgerRow, Experience, Reward, RewardDay, Case
from learning.pipeline.models.runs import Run, Candidate, Result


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
