from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from learning import projects
from learning.accounts.access import people_with
from learning.admin.base import RefusalsOnForm, RowsAdmin, staff_actor
from learning.forms import ChangesOnly
from learning.models import Mode, Project, Role


class ProjectForm(ChangesOnly, forms.ModelForm[Project]):
    person = forms.ModelChoiceField(User.objects.order_by("username"), required=False)
    group = forms.ModelChoiceField(Group.objects.order_by("name"), required=False)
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
class ProjectAdmin(RefusalsOnForm, RowsAdmin):
    form = ProjectForm
    fieldsets = [
        (None, {"fields": ["slug", "activation_mode", "repository", "admins"]}),
        ("Give a person or a group a role", {"fields": ["person", "group", "role"]}),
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
        role = Role(data["role"]) if data["role"] else None
        if data["person"]:
            projects.set_role(actor, obj, data["person"], role)
        if data["group"]:
            projects.set_group_role(actor, obj, data["group"], role)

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
