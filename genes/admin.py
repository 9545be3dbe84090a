"""Staff see trees and records. They see no message, personal gene or excerpt of a turn."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.db.models import Model, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.views.decorators.http import require_GET

from genes.actions.review import review_gene
from genes.models import (
    Checkout,
    Duty,
    GateResult,
    Gene,
    Generation,
    Hit,
    Invitation,
    Message,
    Skill,
    SystemRecord,
    Turn,
)
from genes.queries.figures import Scope
from genes.views import evolution, listings
from genes.views.tree import tree_context
from genes.views.wording import source_text
from learning.accounts.access import get_project
from learning.admin import ProjectAdmin, RowsAdmin, register_rows, staff_actor
from learning.models import Judgment, Project


def staff_scope(request: HttpRequest) -> Scope:
    return Scope(staff_actor(request), Project.objects.filter(deleting=False))


class StaffPages(RowsAdmin):
    def page(self, request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
        return render(request, template, self.admin_site.each_context(request) | context)

    def require_view(self, request: HttpRequest) -> None:
        if not self.has_view_permission(request):
            raise PermissionDenied

    def route(self, pattern: str, view: Callable[..., HttpResponse], name: str) -> URLPattern:
        return path(pattern, self.admin_site.admin_view(require_GET(view)), name=name)


class TeamRowsAdmin(RowsAdmin):
    """For rows that are about a gene."""

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(gene__owner=None)


class InvitationAdmin(RowsAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(pk__in=Invitation.objects.visible_to(None))


class GenerationAdmin(RowsAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return staff_scope(request).generations()


class JudgmentAdmin(RowsAdmin):
    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return listings.judgments(staff_scope(request))


def all_but(model: type[Model], *shown: str) -> list[str]:
    """The fields to hide from staff, so that a new one is hidden until it is named."""
    shown = (*shown, "id", "project", "created_at")
    return [field.name for field in model._meta.fields if field.name not in shown]


class GateInline(admin.TabularInline[GateResult, Gene]):
    model = GateResult
    fields = readonly_fields = ("number", "outcome", "detail")


class GeneAdmin(StaffPages):
    actions = ["stop", "deep_check"]
    inlines = [GateInline]
    readonly_fields = ["sentence", "definition"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(owner=None)

    def get_list_select_related(self, request: HttpRequest) -> list[str]:
        return ["project", "wording"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return list(dict.fromkeys(["sentence", "definition", *super().get_fields(request, obj)]))

    def definition(self, gene: Gene) -> str:
        return source_text(gene.wording.definition) if gene.has_words else ""

    def get_urls(self) -> list[URLPattern]:
        return [self.route("tree/<slug:slug>/", self.tree, "tree"), *super().get_urls()]

    def tree(self, request: HttpRequest, slug: str) -> HttpResponse:
        self.require_view(request)
        actor = staff_actor(request)
        context = tree_context(request, actor, get_project(actor, slug))
        context |= {
            "title": f"The tree of {slug}",
            "gene_root": reverse("admin:genes_gene_changelist"),
        }
        return self.page(request, "admin/tree.html", context)

    @admin.action(description="Stop using the selected genes", permissions=["act"])
    def stop(self, request: HttpRequest, rows: QuerySet[Gene]) -> None:
        self.act(request, rows, partial(review_gene, action="stop"))

    @admin.action(description="Deep check the selected genes", permissions=["act"])
    def deep_check(self, request: HttpRequest, rows: QuerySet[Gene]) -> None:
        self.act(request, rows, partial(review_gene, action="deep_check"))


class SystemRecordAdmin(StaffPages):
    def get_urls(self) -> list[URLPattern]:
        return [
            self.route("evolution/", self.evolution, "system-evolution"),
            self.route("evolution/<slug:listing>/", self.evolution, "evolution-rows"),
            *super().get_urls(),
        ]

    def evolution(self, request: HttpRequest, listing: str = "") -> HttpResponse:
        self.require_view(request)
        context = evolution.page_context(request, staff_actor(request), listing)
        context |= {"title": "System evolution", "in_admin": True}
        return self.page(request, "admin/evolution.html", context)


@admin.display(description="Tree")
def tree_link(project: Project) -> str:
    return format_html('<a href="{}">Show the tree</a>', reverse("admin:tree", args=[project.slug]))


admin.site.unregister(Project)
admin.site.register(Project, ProjectAdmin, list_display=[*ProjectAdmin.list_display, tree_link])

register_rows(
    Gene,
    ["sentence", "kind", "state", "level"],
    search=["wording__sentence"],
    filters=["state", "kind", "origin", "cause"],
    hidden=["named_relations", "look_alikes"],
    base=GeneAdmin,
)
register_rows(
    SystemRecord,
    ["summary", "origin", "count", "last_at"],
    search=["summary"],
    filters=["origin"],
    hidden=["conversations"],
    base=SystemRecordAdmin,
)
register_rows(Generation, ["number", "reason", "person"], search=["reason"], base=GenerationAdmin)
register_rows(Skill, ["title", "enabled", "last_loaded_at"], search=["title"], filters=["enabled"])
register_rows(
    Invitation,
    ["kind", "cause", "gene", "state", "answer"],
    filters=["state", "kind"],
    base=InvitationAdmin,
)
register_rows(Duty, ["gene", "cadence", "time_zone", "next_due_at"], base=TeamRowsAdmin)
register_rows(
    Checkout, ["person", "host", "generation", "last_event_at"], search=["person__username", "host"]
)
register_rows(
    Hit,
    ["gene", "verdict"],
    filters=["verdict"],
    hidden=all_but(Hit, "gene", "turn", "verdict", "judged_by"),
    base=TeamRowsAdmin,
)
register_rows(
    Message,
    ["person", "outcome", "erased"],
    search=["person__username"],
    filters=["outcome", "erased"],
    hidden=all_but(Message, "person", "outcome", "erased", "explicit", "imported", "said_at"),
)
register_rows(
    Turn,
    ["generation", "corrected", "erased"],
    filters=["corrected"],
    hidden=all_but(Turn, "generation", "duty", "corrected", "erased"),
)
register_rows(
    Judgment,
    ["question", "subject", "answer", "model"],
    search=["question"],
    filters=["answer"],
    base=JudgmentAdmin,
)
