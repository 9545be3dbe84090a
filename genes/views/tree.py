from typing import Any

from django.contrib import messages
from django.db.models import Max, Sum
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.http import urlencode
from django.views.decorators.http import require_GET, require_POST

from genes.actions import teaching
from genes.models import Checkout, Tree
from genes.queries.backlog import backlog_of
from genes.queries.figures import Scope
from genes.queries.following import origins_of
from genes.views import layout, sorting
from genes.views.agents import agents_context
from genes.views.forms import TeachForm
from genes.views.generations import current_generation
from learning.accounts.access import Actor, get_project
from learning.errors import InvalidInput, NotFound
from learning.models import AuditEntry, Project, Role
from learning.views.pages import cleaned, project_context, render_page

FILTERS = ("q", "state", "sort", "branch", "page", "generation")


def last_change(project: Project) -> int | None:
    """Every change of a gene's state writes a history row."""
    last: int | None = AuditEntry.objects.filter(project=project).aggregate(last=Max("pk"))["last"]
    return last


def _fingerprint(project: Project) -> str:
    trees = Tree.objects.filter(project__in=origins_of(project.pk))
    followed = trees.aggregate(sum=Sum("generation", default=0))["sum"]
    return f"{last_change(project)}-{Checkout.objects.filter(project=project).count()}-{followed}"


def filters_of(request: HttpRequest) -> QueryDict:
    """The node's links were made before the latest search, which the address bar has."""
    page = request.headers.get("HX-Current-URL")
    if page and request.headers.get("HX-Target") == "node":
        return QueryDict(page.partition("#")[0].partition("?")[2])
    return request.GET


def filter_query(request: HttpRequest) -> str:
    filters = filters_of(request)
    kept = {name: str(filters[name]) for name in FILTERS if filters.get(name)}
    return f"?{urlencode(kept)}" if kept else ""


def _backlog(scope: Scope, project: Project) -> set[int]:
    if scope.person is None:
        return set()
    return set(backlog_of(project, scope.person).values_list("pk", flat=True))


def tree_context(
    request: HttpRequest, actor: Actor, project: Project, selected: int | None = None
) -> dict[str, Any]:
    query, fingerprint = layout.Query.of(request.GET), _fingerprint(project)
    latest = current_generation(project)
    if (query.generation or 0) > latest:
        raise NotFound(f"There is no generation {query.generation}. The newest is {latest}.")
    scope = Scope(actor, [project])
    leaves = layout.leaves_of(scope, project, query.generation)
    ranks = sorting.ranks(scope, query.sort)
    in_backlog = _backlog(scope, project)
    only = {"backlog": in_backlog, "personal": {pk for pk, leaf in leaves.items() if leaf.owner}}
    return {
        "project": project,
        "query": query,
        "kept": filter_query(request),
        "fingerprint": fingerprint,
        "latest": latest,
        "selected": selected,
        "counts": layout.count_states(leaves),
        "is_empty": not leaves and query.generation is None,
        "branches": layout.branches_of(leaves, query, selected, ranks, only.get(query.state)),
        "backlog": len(in_backlog),
        "state_filters": layout.STATE_FILTERS,
        "sorts": sorting.SORTS,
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
        context |= tree_context(
            request, Actor.of(request), project, node["gene"].pk if node else None
        )
    context["fragment"] = target
    return render_page(request, "genes/tree.html", context, fragments=["tree", "node", "checkouts"])


@require_GET
def tree(request: HttpRequest, slug: str) -> HttpResponse:
    response = render_tree(request, get_project(Actor.of(request), slug))
    if request.headers.get("HX-Target") == "node":
        response["HX-Push-Url"] = request.path + filter_query(request)
    return response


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
