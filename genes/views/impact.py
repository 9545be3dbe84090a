"""Is it helping? One project's figures, each linked to its rows."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from genes.queries.figures import HITS, Scope, per_day
from genes.queries.impact import TOP, Impact
from genes.views.following import followed_ids
from genes.views.forms import period_of
from learning.accounts.access import Actor, get_project
from learning.judge.asking import has_model_judge
from learning.views.charts import Chart, time_chart
from learning.views.pages import paginate, project_context

PERIODS = (7, 30, 90)
CHARTED = ("fixed", "left", "doubted", "false")
RULE_LISTS = {"idle": "Idle rules", "told": "Text told to agents"}


def _charts(scope: Scope) -> dict[str, Chart]:
    hits = {HITS[key].label: per_day(scope.hits().filter(HITS[key].condition)) for key in CHARTED}
    said = {"New": Q(repeat=False), "Said again": Q(repeat=True)}
    corrections = {label: per_day(scope.corrections().filter(q)) for label, q in said.items()}
    return {
        title.lower(): time_chart(title, series, days=scope.days, last_day=scope.last_day)
        for title, series in (("Hits", hits), ("Corrections", corrections))
    }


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
    context |= {"periods": PERIODS, "charts": _charts(scope)}
    context |= {"idle": figures.idle[:TOP], "told": figures.told()[:TOP]}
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
