"""Targets, their versions, and which of them was active when."""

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
from learning.pipeline.vocabulary import TargetKind


def new_signing_secret() -> str:
    return "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


def new_key() -> str:
    return uuid4().hex


class Target(ProjectRow):
    name = models.CharField(max_length=100)
    kind = models.CharField(max_length=20, choices=TargetKind.choices())
    activation_mode = models.CharField(
        max_length=20, choices=Mode, blank=True, help_text="Empty follows the project."
    )
    policy = models.JSONField(default=dict, blank=True)
    evaluation_url = models.CharField(max_length=1000, blank=True)
    deployment_url = models.CharField(max_length=1000, blank=True)
    signing_secret = models.CharField(max_length=60, default=new_signing_secret)
    directions = models.JSONField(
        default=dict, blank=True, help_text='Per objective, whether "higher" or "lower" is better.'
    )
    redacts_secrets = models.BooleanField(default=True, help_text="In evidence, as it arrives.")
    suite_revision = models.PositiveIntegerField(default=0, help_text="Counts removed cases.")
    canary_share = models.PositiveSmallIntegerField(default=0, help_text="Percent of users.")
    canary_since = models.DateTimeField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_target_a_name", fields=["project", "name"])
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("target", args=[self.project.slug, self.name])

    @property
    def mode(self) -> Mode:
        project_mode = self.project.activation_mode
        return strictest(project_mode, self.activation_mode or project_mode)


class TargetRow(ProjectRow):
    target = models.ForeignKey(Target, models.CASCADE)

    class Meta:
        abstract = True


@immutable(except_for=("state",))
class Artifact(TargetRow):
    class State(models.TextChoices):
        STAGED = "staged"
        CANARY = "canary"
        ACTIVE = "active"
        SUPERSEDED = "superseded"
        ROLLED_BACK = "rolled_back"

    version = models.CharField(max_length=100)
    state = models.CharField(max_length=12, choices=State, default=State.STAGED)
    digest = models.CharField(max_length=64)
    parent = models.ForeignKey("self", models.CASCADE, null=True, blank=True)
    author = models.ForeignKey(User, models.PROTECT, null=True, blank=True)
    optimizer = models.CharField(max_length=100, blank=True, help_text="Empty if staged by hand.")
    message = models.TextField(blank=True)
    commit = models.CharField(max_length=200, blank=True)
    # Text, because PostgreSQL's JSON type reorders keys and respells numbers.
    content_json = models.TextField()

    class Meta:
        indexes = [models.Index(fields=["target", "digest"])]
        constraints = [
            models.UniqueConstraint(name="one_artifact_a_version", fields=["target", "version"]),
            models.UniqueConstraint(
                name="one_active_version", fields=["target"], condition=Q(state="active")
            ),
            models.UniqueConstraint(
                name="one_canary_version", fields=["target"], condition=Q(state="canary")
            ),
        ]

    def __str__(self) -> str:
        return self.version

    def get_absolute_url(self) -> str:
        return reverse("version", args=[self.project.slug, self.target.name, self.version])

    @cached_property
    def content(self) -> Any:
        return json.loads(self.content_json)


@immutable()
class Activation(TargetRow):
    artifact = models.ForeignKey(Artifact, models.CASCADE)
    previous = models.ForeignKey(Artifact, models.CASCADE, null=True, blank=True, related_name="+")
    is_rollback = models.BooleanField(default=False)
    rollback_token = models.CharField(max_length=32, default=new_key)
    person = models.ForeignKey(User, models.PROTECT, null=True, blank=True)
    reason = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="not_its_own_predecessor", condition=~Q(previous=models.F("artifact"))
            )
        ]
