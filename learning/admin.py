"""The staff admin. Rows are read-only here; every change goes through the pages' own actions."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from learning import jobs, projects
from learning.accounts import tokens
from learning.accounts.access import Actor, Via, people_with
from learning.errors import GeneTreeError
from learning.models import Approval, AuditEntry, Job, Judgment, Mode, Project, Role, Token
from learning.pipeline import models as pipeline

admin.site.site_header = admin.site.site_title = "GeneTree staff"
admin.site.index_template = "admin/staff_index.html"


def staff_actor(request: HttpRequest) -> Actor:
    return Actor.of(request, Via.STAFF)


class RowsAdmin(admin.ModelAdmin[Any]):
    """`exclude` names the fields that staff must not read."""

    list_per_page = 50
    ordering = ("-pk",)
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        rows = super().get_queryset(request)
        leaving = Project.objects.filter(deleting=True)
        if self.model is Project:
            return rows.filter(deleting=False)
        return rows.exclude(project__in=leaving) if leaving.exists() else rows

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        # Django lets a URL filter on any of a model's own fields, which would reveal a hidden one.
        is_hidden = lookup.split("__")[0] in (self.exclude or ())
        return not is_hidden and super().lookup_allowed(lookup, value, request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_act_permission(self, request: HttpRequest) -> bool:
        return super().has_change_permission(request)

    def act(
        self, request: HttpRequest, rows: QuerySet[Any], action: Callable[[Actor, Any], None]
    ) -> None:
        for row in rows:
            try:
                action(staff_actor(request), row)
            except GeneTreeError as refusal:
                self.message_user(request, f"{row}: {refusal}", messages.ERROR)
            else:
                self.message_user(request, f"{row}: done.", messages.SUCCESS)


def register_rows(
    model: type[Model],
    columns: Sequence[str],
    *,
    search: Sequence[str] = (),
    filters: Sequence[str] = (),
    hidden: Sequence[str] = (),
    base: type[RowsAdmin] = RowsAdmin,
) -> None:
    """Every list also shows a row's project and age, and is searched by project."""
    related = [field.name for field in model._meta.fields if field.is_relation]
    admin.site.register(
        model,
        base,
        list_display=["id", *columns, "project", "created_at"],
        list_select_related=[name for name in ("project", *columns) if name in related],
        list_filter=[*filters, "created_at"],
        search_fields=["project__slug", *search],
        exclude=hidden,
    )


class ProjectForm(forms.ModelForm[Project]):
    person = forms.ModelChoiceField(User.objects.order_by("username"), required=False)
    role = forms.TypedChoiceField(
        choices=[*Role.choices, (0, "None: remove them")],
        coerce=int,
        initial=Role.MEMBER,
        required=False,
    )

    class Meta:
        model = Project
        fields = ["activation_mode", "repository"]


@admin.register(Project)
class ProjectAdmin(RowsAdmin):
    form = ProjectForm
    fieldsets = [
        (None, {"fields": ["slug", "activation_mode", "repository", "admins"]}),
        ("Give someone a role", {"fields": ["person", "role"]}),
    ]
    readonly_fields = ["slug", "admins"]
    list_display = ["slug", "activation_mode", "is_sample", "created_at"]
    list_filter = ["activation_mode", "is_sample"]
    search_fields = ["slug"]
    actions = ["delete_projects"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_act_permission(request)

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        return self.fieldsets if self.has_act_permission(request) else self.fieldsets[:1]

    def admins(self, project: Project) -> str:
        return ", ".join(person.username for person in people_with(project, Role.ADMIN))

    def save_model(self, request: HttpRequest, obj: Project, form: Any, change: bool) -> None:
        actor, data = staff_actor(request), form.cleaned_data
        if "activation_mode" in form.changed_data:
            projects.set_mode(actor, obj, Mode(data["activation_mode"]))
        if "repository" in form.changed_data:
            projects.set_repository(actor, obj, data["repository"])
        if data["person"]:
            projects.set_role(
                actor, obj, data["person"], Role(data["role"]) if data["role"] else None
            )

    @admin.action(description="Delete the selected projects", permissions=["act"])
    def delete_projects(self, request: HttpRequest, rows: QuerySet[Project]) -> HttpResponse | None:
        if "confirmed" in request.POST:
            self.act(request, rows, projects.delete_project)
            return None
        context = {
            **self.admin_site.each_context(request),
            "rows": rows,
            "title": "Delete for good?",
        }
        return render(request, "admin/delete_projects.html", context)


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
)
register_rows(
    Judgment, ["question", "subject", "answer", "model"], search=["question"], filters=["answer"]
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
