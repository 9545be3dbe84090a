from typing import Any

from django.contrib import messages
from django.db.models import Count, Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import urlencode
from django.views.decorators.http import require_GET, require_POST

from genes.actions import teaching
from genes.models import Checkout
from genes.views import layout
from genes.views.agents import agents_context
from genes.views.forms import TeachForm
from genes.views.generations import current_generation
from learning.accounts.access import Actor, get_project
from learning.errors import InvalidInput, NotFound
from learning.models import AuditEntry, Project, Role
from learning.views.pages import cleaned, project_context, render_page

FILTERS = ("q", "state", "branch", "page", "generation")


def _fingerprint(project: Project) -> str:
    """Moves with every change that the tree shows: each writes a history row or adds a checkout."""
    history = AuditEntry.objects.filter(project=project).aggregate(last=Max("pk"))
    contacts = Checkout.objects.filter(project=project).aggregate(count=Count("pk"))
    return f"{history['last']}-{contacts['count']}"


def filter_query(request: HttpRequest) -> str:
    kept = {name: request.GET[name] for name in FILTERS if request.GET.get(name)}
    return f"?{urlencode(kept)}" if kept else ""


def tree_context(
    request: HttpRequest, project: Project, selected: int | None = None
) -> dict[str, Any]:
    query, fingerprint = layout.Query.of(request.GET), _fingerprint(project)
    latest = current_generation(project)
    if (query.generation or 0) > latest:
        raise NotFound(f"There is no generation {query.generation}. The newest is {latest}.")
    leaves = layout.leaves_of(project, query.generation)
    return {
        "project": project,
        "query": query,
        "kept": filter_query(request),
        "fingerprint": fingerprint,
        "latest": latest,
        "selected": selected,
        "counts": layout.count_states(leaves),
        "is_empty": not leaves and query.generation is None,
        "branches": layout.branches_of(leaves, query, selected),
        "state_filters": layout.STATE_FILTERS,
    }


def render_tree(
    request: HttpRequest, project: Project, node: dict[str, Any] | None = None
) -> HttpResponse:
    """The page, or the one part of it that htmx asked for."""
    target, node = request.headers.get("HX-Target"), node or {}
    if target == "tree" and request.GET.get("seen") == _fingerprint(project):
        return HttpResponse(status=204)
    context = project_context(Actor.of(request), project) | node | {"kept": filter_query(request)}
    if not node:
        context |= agents_context(project)
    if target not in ("node", "checkouts"):
        context |= tree_context(request, project, node["gene"].pk if node else None)
    context["fragment"] = target
    return render_page(request, "genes/tree.html", context, fragments=["tree", "node", "checkouts"])


@require_GET
def tree(request: HttpRequest, slug: str) -> HttpResponse:
    return render_tree(request, get_project(Actor.of(request), slug))


@require_POST
def teach(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug, Role.MEMBER)
    if not teaching.teach(actor, project, cleaned(TeachForm(request.POST))["rule"]).text:
        raise InvalidInput("That reads like a message that a program wrote. Use your own words.")
    messages.success(
        request, "Noted. It appears on the tree in a moment, and goes through the gates."
    )
    return redirect("tree", slug)
