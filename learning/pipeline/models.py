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


class Batch(TargetRow):
    """Rows that arrive together. They are written in steps, and count only while it is done."""

    class State(models.TextChoices):
        UPLOADED = "uploaded"
        IMPORTING = "importing"
        DONE = "done"
        FAILED = "failed"
        ERASED = "erased"
        REPLACED = "replaced"

    ledger = models.CharField(max_length=12, choices=Ledger.choices())
    name = models.CharField(max_length=200)
    state = models.CharField(max_length=10, choices=State, default=State.UPLOADED)
    person = models.ForeignKey(User, models.PROTECT, null=True, blank=True)
    options = models.JSONField(default=dict, blank=True)
    digest = models.CharField(max_length=64, blank=True)
    size = models.BigIntegerField(default=0)
    bytes_read = models.BigIntegerField(default=0)
    rows_read = models.PositiveIntegerField(default=0)
    rows_added = models.PositiveIntegerField(default=0)
    rewards_added = models.PositiveIntegerField(default=0, help_text="Inside experiences' rows.")
    rows_redacted = models.PositiveIntegerField(default=0)
    bad_rows = models.PositiveIntegerField(default=0)
    problems = models.JSONField(default=list, blank=True, help_text="The first bad rows.")
    note = models.TextField(blank=True, help_text="How the columns were read, or why it failed.")

    class Meta:
        verbose_name_plural = "batches"
        indexes = [models.Index(fields=["target", "state"])]

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.project.slug, self.target.name, self.pk])

    @property
    def rows_known(self) -> int:
        return max(self.rows_read - self.rows_added - self.bad_rows, 0)


class UploadChunk(ProjectRow):
    """A file waits in the database, where a worker on another machine can read it."""

    batch = models.ForeignKey(Batch, models.CASCADE)
    data = models.BinaryField()


class Overlap(ProjectRow):
    """Rows that a batch holds but found stored. They pass to it when their own batch is erased."""

    batch = models.ForeignKey(Batch, models.CASCADE)
    ledger = models.CharField(max_length=12, choices=Ledger.choices())
    row_ids = models.JSONField()


class LedgerRow(ProjectRow):
    # Each model's own indexes start with the target, and every further index slows an import.
    target = models.ForeignKey(Target, models.CASCADE, db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, blank=True)
    key = models.CharField(max_length=220, default=new_key, help_text="The id that users see.")

    class Meta:
        abstract = True


class Experience(LedgerRow):
    kind = models.CharField(max_length=12, choices=FeedbackKind.choices())
    input = models.TextField()
    input_digest = models.CharField(max_length=32)
    output = models.TextField(blank=True)
    expected = models.TextField(blank=True)
    feedback = models.JSONField(default=dict, blank=True)
    trajectory = models.JSONField(default=list, blank=True)
    source = models.CharField(max_length=200, blank=True)
    source_run = models.CharField(max_length=200, blank=True)
    metadata = models.JSONField(default=dict, blank=True)
    version = models.CharField(max_length=200, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["target", "created_at", "id"]),
            models.Index(fields=["target", "source", "created_at", "id"]),
            models.Index(fields=["target", "kind", "created_at", "id"]),
        ]
        constraints = [
            models.UniqueConstraint(name="one_experience_a_key", fields=["target", "key"])
        ]


@immutable(except_for=("batch",), erasable=True)
class Reward(LedgerRow):
    experience = models.ForeignKey(Experience, models.CASCADE, null=True, blank=True)
    value = models.FloatField()
    weight = models.FloatField(default=1)
    components = models.JSONField(default=dict, blank=True)
    objective = models.CharField(max_length=200, blank=True)
    source = models.CharField(max_length=200, blank=True)
    provenance = models.JSONField(default=dict, blank=True)
    version = models.CharField(max_length=200, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["target", "created_at", "id"]),
            models.Index(fields=["target", "source", "created_at", "id"]),
            models.Index(fields=["target", "objective", "created_at", "id"]),
        ]
        constraints = [
            models.UniqueConstraint(name="one_reward_a_key", fields=["target", "key"]),
            models.CheckConstraint(
                name="finite_reward",
                condition=Q(value__range=(-1e15, 1e15), weight__range=(0, 1e15)),
            ),
        ]

    @property
    def component_pairs(self) -> list[tuple[str, float]]:
        """A template's `components.items` would find a component of that name instead."""
        return list(self.components.items())[:10]


class RewardDay(TargetRow):
    """One batch's rewards on one day, summed so that charts never read the ledger."""

    batch = models.ForeignKey(Batch, models.CASCADE, null=True, blank=True)
    day = models.DateField()
    objective = models.CharField(max_length=200, blank=True)
    version = models.CharField(max_length=200, blank=True)
    count = models.IntegerField(default=0)
    weight = models.FloatField(default=0)
    weighted_value = models.FloatField(default=0)
    weighted_square = models.FloatField(default=0)
    weight_square = models.FloatField(default=0)

    class Meta:
        indexes = [models.Index(fields=["target", "day", "objective"])]


@immutable(except_for=("batch",), erasable=True)
class Case(LedgerRow):
    """A target's suite is the cases of its batches that are done."""

    experience = models.ForeignKey(Experience, models.CASCADE, null=True, blank=True)
    input = models.TextField()
    input_digest = models.CharField(max_length=32)
    expected = models.TextField()
    scorer = models.CharField(max_length=10, choices=Scorer.choices())
    assertions = models.JSONField(default=list, blank=True, help_text="Beside the expected text.")
    tags = models.JSONField(default=list, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["target", "key"]),
            models.Index(fields=["target", "input_digest"]),
        ]

    @property
    def all_assertions(self) -> list[Assertion]:
        first = [assertion_of(self.scorer, self.expected)] if self.expected else []
        return [*first, *self.assertions]

    @property
    def is_checked(self) -> bool:
        return any(each["type"] != NO_ASSERTION for each in self.all_assertions)

    @property
    def expectation(self) -> str:
        """As people read it."""
        return "\n".join(filter(None, [self.expected, *map(format_assertion, self.assertions)]))


class Run(TargetRow):
    optimizer = models.CharField(
        max_length=100, blank=True, help_text="Empty when one staged version was submitted."
    )
    options = models.JSONField(default=dict, blank=True)
    person = models.ForeignKey(User, models.PROTECT, null=True, blank=True)
    activation_mode = models.CharField(max_length=20, choices=Mode)
    policy = models.JSONField(default=dict, blank=True)
    baseline = models.ForeignKey(Artifact, models.CASCADE, null=True, blank=True)
    suite = models.JSONField(default=list, blank=True, help_text="The batches that judge it.")
    suite_revision = models.PositiveIntegerField(default=0)
    evaluation_url = models.CharField(max_length=1000, blank=True)
    max_candidates = models.PositiveSmallIntegerField(default=1)
    max_model_calls = models.PositiveIntegerField(default=0)
    max_repeats = models.PositiveIntegerField(default=DEFAULT_REPEATS)
    deadline_seconds = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=RunState.choices(), default=RunState.QUEUED)
    has_proposed = models.BooleanField(default=False)
    step = models.CharField(max_length=200, blank=True)
    steps_done = models.PositiveIntegerField(default=0)
    steps_total = models.PositiveIntegerField(default=0)
    surplus = models.PositiveIntegerField(default=0)
    detached = models.PositiveIntegerField(default=0)
    observer_failures = models.PositiveIntegerField(default=0)
    model_calls = models.PositiveIntegerField(default=0)
    tokens = models.BigIntegerField(default=0)
    cost = models.FloatField(default=0, help_text="US dollars, where the price is known.")
    stop_reason = models.TextField(blank=True)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.project.slug, self.target.name, self.pk])

    @property
    def is_live(self) -> bool:
        return self.state in (RunState.QUEUED, RunState.RUNNING)


class Candidate(TargetRow):
    """One version's passage through one run. `score` is empty while it is unevaluated."""

    run = models.ForeignKey(Run, models.CASCADE)
    artifact = models.ForeignKey(Artifact, models.CASCADE)
    status = models.CharField(max_length=20, choices=Status.choices(), default=Status.PROPOSED)
    reason = models.TextField(blank=True)
    cases = models.PositiveIntegerField(default=0)
    score = models.FloatField(null=True, blank=True)
    pass_rate = models.FloatField(default=0)
    baseline_score = models.FloatField(default=0)
    improvement = models.FloatField(default=0)
    improvement_low = models.FloatField(default=0)
    improvement_high = models.FloatField(default=0)
    regressions = models.PositiveIntegerField(default=0)
    flaky = models.PositiveIntegerField(default=0)
    share = models.PositiveSmallIntegerField(
        default=100, help_text="Percent that it is approved for."
    )
    # Not stored: set on the instance that has just gone live, for the answer to that request.
    activation: Activation | None = None

    class Meta:
        indexes = [models.Index(fields=["target", "status"])]


@immutable(erasable=True)
class Result(ProjectRow):
    class Change(models.IntegerChoices):
        """In the order that an approver reads them."""

        REGRESSED = 0
        STILL_FAILS = 1
        FIXED = 2
        STILL_PASSES = 3
        FLAKY = 4

    candidate = models.ForeignKey(Candidate, models.CASCADE, db_index=False)
    case = models.ForeignKey(Case, models.CASCADE)
    change = models.PositiveSmallIntegerField(choices=Change)
    score = models.FloatField()
    output = models.TextField(blank=True)
    error = models.TextField(blank=True)
    baseline_output = models.TextField(blank=True)
    trials = models.PositiveSmallIntegerField(default=1)
    passes = models.PositiveSmallIntegerField(default=0, help_text="Counted if it was repeated.")
    baseline_passes = models.PositiveSmallIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_result_a_case", fields=["candidate", "change", "case"]
            )
        ]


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
