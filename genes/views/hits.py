"""A project's hits: the rows behind every figure about guards."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_POST

from genes.actions import trial
from genes.queries import figures
from genes.views.forms import VerdictForm, period_of
from learning.accounts.access import Actor, get_project
from learning.models import Role
from learning.views.pages import (
    cleaned,
    fetch,
    go_back,
    number,
    one_of,
    paginate,
    project_context,
)


@require_GET
def hits(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    scope = figures.Scope(actor, [project], *period_of(request.GET))
    rows = scope.hits().filter(one_of(request.GET, "show", figures.HITS).condition)
    context = project_context(actor, project) | {"filters": figures.HITS, "scope": scope}
    if gene_id := number(request.GET, "gene", 0):
        context["gene"] = fetch(scope.genes(), pk=gene_id)
        rows = rows.filter(gene=gene_id)
    context["page"] = paginate(request, rows.select_related("gene__wording").order_by("-pk"))
    return render(request, "genes/hits.html", context)


@require_POST
def mark_hit(request: HttpRequest, slug: str, hit_id: int) -> HttpResponse:
    actor = Actor.of(request)
    hit = fetch(figures.Scope(actor, [get_project(actor, slug, Role.MEMBER)]).hits(), pk=hit_id)
    trial.mark_hit(actor, hit, cleaned(VerdictForm(request.POST))["verdict"])
    return go_back(request, hit.gene.get_absolute_url())
