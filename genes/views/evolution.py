"""System evolution: a read-only summary of the projects that the viewer may see."""

from collections import Counter, defaultdict
from datetime import date
from itertools import compress
from statistics import median
from typing import Any

from django.db.models import Count, F, Max, OuterRef, Q, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from genes.models import Checkout, Gene, Hit
from genes.queries.figures import Scope, day_of
from genes.views import listings
from genes.views.forms import period_of
from learning.accounts.access import Actor, Via, get_project, visible_projects
from learning.errors import NotFound
from learning.models import Judgment, Project
from learning.views.charts import time_chart
from learning.views.pages import paginate

DAYS = 30
CHARTS_A_PAGE = 4
TOP = 5
JUDGMENTS_SUMMED = 500


def _projects(request: HttpRequest, actor: Actor) -> QuerySet[Project]:
    projects = visible_projects(actor)
    if slug := request.GET.get("project"):
        projects = projects.filter(pk=get_project(actor, slug).pk)
    return projects


def _recurring(scope: Scope) -> list[Any]:
    """Rules that were taught more than once, in one project or in several."""
    rules = scope.corrections().exclude(gene__wording=None)
    counted = rules.values(sentence=F("gene__wording__sentence")).annotate(
        times=Count("pk"),
        messages=Count("message", distinct=True),
        projects=Count("project", distinct=True),
        example=Max("gene"),
    )
    top = list(counted.filter(messages__gt=1).order_by("-times", "-example")[:TOP])
    examples = scope.genes().filter(pk__in=[rule["example"] for rule in top])
    homes = dict(examples.values_list("pk", "project__slug"))
    return [rule | {"home": homes[rule["example"]]} for rule in top]


def _signals(scope: Scope) -> list[dict[str, Any]]:
    series: dict[tuple[int, str], dict[date, float]] = defaultdict(dict)
    totals: dict[int, Counter[str]] = defaultdict(Counter)
    fixed = Count("pk", filter=Q(outcome=Hit.Outcome.FIXED))
    repeats = Count("pk", filter=Q(repeat=True))
    signals = {
        "catches": (scope.catches(), {"fixed": fixed}),
        "corrections": (scope.corrections(), {"repeats": repeats}),
        "exceptions": (scope.exceptions(), {}),
    }
    for name, (rows, parts) in signals.items():
        days: QuerySet[Any, Any] = rows.values("project", day=day_of("created_at"))
        for row in days.annotate(**{name: Count("*")}, **parts):
            series[row["project"], name][row["day"]] = row[name]
            totals[row["project"]].update({key: row[key] for key in (name, *parts)})
    cards = []
    for project in scope.projects:
        plotted = {name.capitalize(): series[project.pk, name] for name in signals}
        chart = time_chart(f"Signals in {project}", plotted, days=DAYS)
        cards.append({"of": project, "totals": totals[project.pk], "chart": chart})
    return cards


def _judge_records(scope: Scope) -> list[dict[str, Any]]:
    """Each carries the range of ids that it sums, so that its links open those rows alone."""
    fields = ("pk", "question", "model", "answer", "milliseconds")
    groups = defaultdict(list)
    for row in listings.judgments(scope).values_list(*fields, named=True)[:JUDGMENTS_SUMMED]:
        groups[row.question, row.model].append(row)
    return [
        {
            "question": question,
            "in_words": listings.question_in_words(question),
            "model": model,
            "first": rows[-1].pk,
            "last": rows[0].pk,
            "answers": [(a, sum(row.answer == a for row in rows)) for a in Judgment.Answer.values],
            "milliseconds": median(row.milliseconds for row in rows),
        }
        for (question, model), rows in sorted(groups.items())
    ]


def _failures(scope: Scope) -> list[dict[str, Any]]:
    failures = [
        {"listing": key, "cause": cause, "count": count, "label": _cause_label(key, cause)}
        for key, field in listings.FAILURE_FIELDS.items()
        for cause, count in listings.LISTINGS[key]
        .rows(scope)
        .values_list(field)
        .annotate(rows=Count("*"))
        .order_by()
    ]
    return sorted(failures, key=lambda failure: -failure["count"])


def _cause_label(listing: str, cause: str) -> str:
    if listing == "failed-genes":
        return f"Gene: {Gene.Cause(cause).label}"
    subject = "Candidate" if listing == "failed-candidates" else "Background job"
    return f"{subject}: {cause.replace('_', ' ').capitalize()}"


def _overview(request: HttpRequest, actor: Actor) -> dict[str, Any]:
    projects = _projects(request, actor)
    scope = Scope(actor, projects, DAYS)
    contacts = Checkout.objects.filter(project=OuterRef("pk")).exclude(last_event_at=None)
    last_event = Subquery(contacts.order_by("-last_event_at").values("last_event_at")[:1])
    busiest_first = projects.order_by(last_event.desc(nulls_last=True), "slug")
    page = paginate(request, busiest_first, CHARTS_A_PAGE)
    return {
        "days": DAYS,
        "summed": JUDGMENTS_SUMMED,
        "recurring": _recurring(scope),
        "page": page,
        "signals": _signals(Scope(actor, page.rows, DAYS)),
        "judge": _judge_records(scope),
        "records": listings.system_records(scope).select_related("project")[:TOP],
        "failures": _failures(scope),
    }


def _rows(request: HttpRequest, actor: Actor, key: str) -> dict[str, Any]:
    if key not in listings.LISTINGS:
        raise NotFound("There is no such list.")
    listing = listings.LISTINGS[key]
    scope = Scope(actor, _projects(request, actor), *period_of(request.GET))
    found = listing.narrow(scope, request.GET).select_related("project", *listing.related)
    page = paginate(request, found)
    hidden = listing.not_for_staff if actor.via == Via.STAFF else ()
    shown = [column not in hidden for column in listing.columns]
    return {
        "listing": listing,
        "scope": scope,
        "columns": list(compress(listing.columns, shown)),
        "page": page,
        "rows": [(row, list(compress(listing.cells(row), shown))) for row in page],
    }


def page_context(request: HttpRequest, actor: Actor, listing: str) -> dict[str, Any]:
    return _rows(request, actor, listing) if listing else _overview(request, actor)


@require_GET
def system_evolution(request: HttpRequest, listing: str = "") -> HttpResponse:
    return render(request, "evolution/page.html", page_context(request, Actor.of(request), listing))
