"""Files and other groups of ledger rows that arrive together."""

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from learning.models import ProjectRow
from learning.pipeline.models.versions import TargetRow
from learning.pipeline.vocabulary import Ledger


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
