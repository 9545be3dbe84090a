"""The lists of rows that staff can search."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from learning import audit, jobs
from learning.accounts import tokens
from learning.admin.base import RowsAdmin, register_rows
from learning.models import Approval, AuditEntry, Job, Token
from learning.pipeline import models as pipeline


class AuditAdmin(RowsAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request) & audit.visible_entries(None)


class TokenAdmin(RowsAdmin):
    actions = ["revoke"]

    @admin.action(description="Revoke the selected tokens", permissions=["act"])
    def revoke(self, request: HttpRequest, rows: QuerySet[Token]) -> None:
        self.act(request, rows, tokens.revoke_token)


class JobAdmin(RowsAdmin):
    actions = ["retry"]

    @admin.action(description="Retry the selected failed jobs", permissions=["act"])
    def retry(self, request: HttpRequest, rows: QuerySet[Job]) -> None:
        self.act(request, rows.filter(state=Job.State.FAILED), lambda _, row: jobs.retry_job(row))


class LedgerAdmin(RowsAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        """The rows of a batch that failed or was erased wait only to be swept away."""
        unfinished = pipeline.Batch.objects.exclude(state=pipeline.Batch.State.DONE)
        rows = super().get_queryset(request)
        return rows.exclude(batch__in=unfinished) if unfinished.exists() else rows


register_rows(
    Token,
    ["label", "hint", "owner", "last_used_at", "revoked_at"],
    search=["label", "hint", "owner__username"],
    filters=["revoked_at"],
    hidden=["digest"],
    base=TokenAdmin,
)
register_rows(
    Job,
    ["name", "state", "attempts", "cause", "due_at"],
    search=["name", "cause"],
    filters=["state"],
    base=JobAdmin,
)
register_rows(Approval, ["subject_kind", "subject_id", "state", "decided_by"], filters=["state"])
register_rows(
    AuditEntry,
    ["action", "subject_kind", "subject_id", "person", "via"],
    search=["action", "person__username"],
    base=AuditAdmin,
)
register_rows(
    pipeline.Target, ["name", "kind"], search=["name"], filters=["kind"], hidden=["signing_secret"]
)
register_rows(
    pipeline.Artifact,
    ["target", "version", "state"],
    search=["target__name", "version"],
    filters=["state"],
)
register_rows(
    pipeline.Activation,
    ["target", "artifact", "is_rollback", "person"],
    search=["target__name"],
    filters=["is_rollback"],
    hidden=["rollback_token"],
)
register_rows(
    pipeline.Run, ["target", "optimizer", "state"], search=["target__name"], filters=["state"]
)
register_rows(
    pipeline.Candidate,
    ["target", "artifact", "status", "score"],
    search=["target__name"],
    filters=["status"],
)
register_rows(
    pipeline.Deployment, ["target", "state", "failures"], search=["target__name"], filters=["state"]
)
register_rows(
    pipeline.Experience,
    ["target", "kind", "source"],
    search=["target__name", "source"],
    filters=["kind"],
    base=LedgerAdmin,
)
register_rows(
    pipeline.Reward,
    ["target", "value", "weight", "objective"],
    search=["target__name", "objective"],
    base=LedgerAdmin,
)
