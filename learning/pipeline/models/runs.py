"""Runs of the gate, their candidates and each case's result."""

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from learning.immutability import immutable
from learning.models import Mode, ProjectRow
from learning.pipeline.gate.repeats import DEFAULT_REPEATS
from learning.pipeline.models.ledgers import Case
from learning.pipeline.models.versions import Activation, Artifact, TargetRow
from learning.pipeline.vocabulary import RunState, Status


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
