"""A project's hits: the rows behind every figure about guards."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_POST

from genes.actions import exceptions, trial
from genes.models import Revision
from genes.queries import figures
from genes.views.following import followed_ids
from genes.views.forms import ExemptionForm, VerdictForm, period_of
from genes.views.node_actions import outcome_of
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

TABS = {key: subset.label for key, subset in figures.HITS.items()} | {
    "followed": "Of followed rules"
}


@require_GET
def hits(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    scope = figures.Scope(actor, [project], *period_of(request.GET))
    shown = one_of(request.GET, "show", {key: key for key in TABS})
    rows: QuerySet[Any] = scope.followed_hits()
    if shown != "followed":
        rows = scope.hits().filter(figures.HITS[shown].condition)
    context = project_context(actor, project) | {"subsets": TABS, "shown": shown, "scope": scope}
    context["followed"] = followed_ids(actor, project)
    if gene_id := number(request.GET, "gene", 0):
        context["gene"] = scope.genes().filter(pk=gene_id).first()
        rows = rows.filter(gene=gene_id)
    context["page"] = paginate(request, rows.select_related("gene__wording").order_by("-pk"))
    return render(request, "genes/hits.html", context)


@require_POST
def hit(request: HttpRequest, slug: str, hit_id: int) -> HttpResponse:
    actor = Actor.of(request)
    hit = fetch(figures.Scope(actor, [get_project(actor, slug, Role.MEMBER)]).hits(), pk=hit_id)
    if "exempt" in request.POST:
        revision = exceptions.exempt(actor, hit, cleaned(ExemptionForm(request.POST))["exempt"])
        is_done = revision.state == Revision.State.CURRENT
        lifting = f"Exempted. To take that back, edit {hit.gene.label}."
        messages.success(request, lifting if is_done else outcome_of(revision))
    else:
        trial.mark_hit(actor, hit, cleaned(VerdictForm(request.POST))["verdict"])
    return go_back(request, hit.gene.get_absolute_url())
