"""Is it helping? One project's figures, each linked to its rows."""

from typing import Any

from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from genes.queries.figures import HITS, Scope, Subset, day_of
from genes.queries.impact import TOP, Impact
from genes.views.following import followed_ids
from genes.views.forms import period_of
from learning.accounts.access import Actor, get_project
from learning.judge.asking import has_model_judge
from learning.views.charts import Chart, time_chart
from learning.views.pages import paginate, project_context

PERIODS = (7, 30, 90)
OUTCOMES = [HITS[key] for key in ("fixed", "left", "doubted", "false")]
CORRECTIONS = [Subset("New", Q(repeat=False)), Subset("Said again", Q(repeat=True))]
RULE_LISTS = {"idle": "Idle rules", "told": "Text told to agents"}


def _chart(scope: Scope, title: str, rows: QuerySet[Any], parts: list[Subset]) -> Chart:
    counts = {f"part{n}": Count("pk", filter=part.condition) for n, part in enumerate(parts)}
    days = list(rows.values_list(day_of("created_at")).annotate(**counts).order_by())
    series = {part.label: {row[0]: row[n] for row in days} for n, part in enumerate(parts, 1)}
    return time_chart(title, series, days=scope.days, last_day=scope.last_day)


@require_GET
def impact(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    scope = Scope(actor, [project], *period_of(request.GET, default_days=30))
    figures = Impact(scope)
    context = project_context(actor, project) | {
        "scope": scope,
        "impact": figures,
        "has_model_judge": has_model_judge(),
    }
    if (listed := request.GET.get("list")) in RULE_LISTS:
        page = paginate(request, figures.idle if listed == "idle" else figures.told())
        context |= {"heading": RULE_LISTS[listed], "page": page, listed: page}
        return render(request, "genes/impact_rules.html", context)
    context |= {
        "periods": PERIODS,
        "hits_chart": _chart(scope, "Hits", scope.hits(), OUTCOMES),
        "corrections_chart": _chart(scope, "Corrections", scope.corrections(), CORRECTIONS),
        "idle": figures.idle[:TOP],
        "told": figures.told()[:TOP],
    }
    return render(request, "genes/impact.html", context)


@require_GET
def exceptions(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    scope = Scope(actor, [project], *period_of(request.GET))
    rows = scope.exceptions().select_related("person", "revision", "gene__wording")
    context = {"project": project, "scope": scope, "page": paginate(request, rows.order_by("-pk"))}
    context["followed"] = followed_ids(actor, project)
    return render(request, "genes/exceptions.html", context)
