"""System evolution: a read-only summary of the projects that the viewer may see."""

from collections import defaultdict
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from statistics import median
from typing import Any

from django.db.models import Count, F, Max, OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_GET

from genes.models import Checkout, Gene
from genes.views import listings
from genes.views.evidence import day_of
from learning.accounts.access import Actor, get_project, visible_projects
from learning.errors import NotFound
from learning.models import Project
from learning.views.charts import time_chart
from learning.views.pages import paginate

DAYS = 30
CHARTS_A_PAGE = 4
TOP = 5
JUDGMENTS_SUMMED = 500

# Per project, per signal, per day.
Signals = dict[int, dict[str, dict[date, float]]]


def _scope(request: HttpRequest, actor: Actor) -> QuerySet[Project]:
    projects = visible_projects(actor)
    if slug := request.GET.get("project"):
        return projects.filter(pk=get_project(actor, slug).pk)
    return projects


def _recurring(projects: QuerySet[Project]) -> list[Any]:
    """Rules that were taught more than once, in one project or in several."""
    recent = listings.corrections().filter(
        project__in=projects, created_at__gte=timezone.now() - timedelta(days=DAYS)
    )
    rules = recent.exclude(gene__wording=None).values(sentence=F("gene__wording__sentence"))
    counted = rules.annotate(
        times=Count("message", distinct=True),
        projects=Count("project", distinct=True),
        example=Max("gene"),
    )
    return list(counted.filter(times__gt=1).order_by("-times", "-example")[:TOP])


def _count_signals(projects: tuple[Project, ...], first: date, last: date) -> Signals:
    zone = timezone.get_current_timezone()
    span = (datetime.combine(first, time.min, zone), datetime.combine(last, time.max, zone))
    counts: Signals = {p.pk: {"Catches": {}, "Corrections": {}} for p in projects}
    for label, found in ("Catches", listings.catches()), ("Corrections", listings.corrections()):
        rows = found.filter(project__in=projects, created_at__range=span)
        days = rows.values_list("project", day_of("created_at"))
        for pk, day, count in days.annotate(rows=Count("*")):
            counts[pk][label][day] = count
    return counts


@lru_cache(maxsize=256)
def _finished_days(projects: tuple[Project, ...], today: date, _: tuple[datetime, ...]) -> Signals:
    """Counts outlive expiry and erasure, so days that are over need counting only once."""
    return _count_signals(projects, today - timedelta(days=DAYS - 1), today - timedelta(days=1))


def _signals(projects: tuple[Project, ...]) -> list[dict[str, Any]]:
    today = timezone.localdate()
    # A restored database can give a project's id to another project.
    earlier = _finished_days(projects, today, tuple(project.created_at for project in projects))
    fresh = _count_signals(projects, today, today)
    cards = []
    for project in projects:
        series = {
            name: days | fresh[project.pk][name] for name, days in earlier[project.pk].items()
        }
        totals = {name.lower(): int(sum(days.values())) for name, days in series.items()}
        chart = time_chart(f"Signals in {project}", series, days=DAYS)
        cards.append({"of": project, "totals": totals, "chart": chart})
    return cards


def _judge_records(projects: QuerySet[Project]) -> list[dict[str, Any]]:
    latest = listings.judgments(projects)[:JUDGMENTS_SUMMED]
    groups = defaultdict(list)
    for question, model, answer, milliseconds in latest.values_list(
        "question", "model", "answer", "milliseconds"
    ):
        groups[question, model].append((answer, milliseconds))
    return [
        {
            "question": question,
            "model": model,
            "answers": [(a, sum(r[0] == a for r in results)) for a in ("yes", "no", "unsure")],
            "milliseconds": median(result[1] for result in results),
        }
        for (question, model), results in sorted(groups.items())
    ]


def _failures(projects: QuerySet[Project]) -> list[dict[str, Any]]:
    failures = [
        {"listing": key, "cause": cause, "count": count, "label": _cause_label(key, cause)}
        for key, field in listings.FAILURE_FIELDS.items()
        for cause, count in listings.LISTINGS[key]
        .rows(projects)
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
    projects = _scope(request, actor)
    contacts = Checkout.objects.filter(project=OuterRef("pk")).exclude(last_event_at=None)
    last_event = Subquery(contacts.order_by("-last_event_at").values("last_event_at")[:1])
    busiest_first = projects.order_by(last_event.desc(nulls_last=True), "slug")
    page = paginate(request, busiest_first, CHARTS_A_PAGE)
    return {
        "days": DAYS,
        "summed": JUDGMENTS_SUMMED,
        "recurring": _recurring(projects),
        "page": page,
        "signals": _signals(tuple(page)),
        "judge": _judge_records(projects),
        "records": listings.system_records(projects).select_related("project")[:TOP],
        "failures": _failures(projects),
    }


def _rows(request: HttpRequest, actor: Actor, key: str) -> dict[str, Any]:
    if key not in listings.LISTINGS:
        raise NotFound("There is no such list.")
    listing, projects = listings.LISTINGS[key], _scope(request, actor)
    found = listing.narrow(listing.rows(projects), request.GET, projects)
    page = paginate(request, found.select_related("project", *listing.related))
    return {"listing": listing, "page": page, "rows": [(row, listing.cells(row)) for row in page]}


def page_context(request: HttpRequest, actor: Actor, listing: str) -> dict[str, Any]:
    return _rows(request, actor, listing) if listing else _overview(request, actor)


@require_GET
def system_evolution(request: HttpRequest, listing: str = "") -> HttpResponse:
    return render(request, "evolution/page.html", page_context(request, Actor.of(request), listing))
