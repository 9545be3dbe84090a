"""What the pages of the staff admin share."""

from collections.abc import Callable, Sequence
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse

from learning.accounts.access import Actor, Via
from learning.errors import GeneTreeError
from learning.models import Project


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


class RefusalsOnForm(admin.ModelAdmin[Any]):
    """An action that refuses while a form is saved undoes the save, and the form says why."""

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().changeform_view(request, *args, **kwargs)
        except GeneTreeError as refusal:
            vars(request)["refusal"] = str(refusal)
            return super().changeform_view(request, *args, **kwargs)

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form = super().get_form(request, *args, **kwargs)
        if not (refusal := vars(request).get("refusal")):
            return form

        def clean(_form: forms.BaseForm) -> None:
            raise forms.ValidationError(refusal)

        return type(form.__name__, (form,), {"clean": clean})
