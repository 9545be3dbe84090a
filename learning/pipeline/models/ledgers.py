"""Experiences, rewards and a suite's cases."""

from django.db import models
from django.db.models import Q

from learning.immutability import immutable
from learning.models import ProjectRow
from learning.pipeline.gate.assertions import (
    NO_ASSERTION,
    Assertion,
    assertion_of,
    format_assertion,
)
from learning.pipeline.models.imports import Batch
from learning.pipeline.models.versions import Target, TargetRow, new_key
from learning.pipeline.vocabulary import FeedbackKind, Scorer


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
