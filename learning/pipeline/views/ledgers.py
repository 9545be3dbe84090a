from typing import Any

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect

from learning.approvals import diffs
from learning.models import Role
from learning.pipeline.actions import ledgers
from learning.pipeline.evidence import exports, queries, reward_days
from learning.pipeline.evidence.schemas import ExperienceFields, validated
from learning.pipeline.models import Target
from learning.pipeline.releases import registry
from learning.pipeline.views.forms import ExperienceForm, ExportForm
from learning.pipeline.views.shared import TargetRequest, target_page
from learning.pipeline.vocabulary import FeedbackKind, Ledger
from learning.views.charts import time_chart
from learning.views.pages import PAGE_SIZE, cleaned, fetch

SEARCH_REACH = 10_000
SHORTEST_CHART_DAYS = 14


def _asked(view: TargetRequest) -> dict[str, Any]:
    return {name: text for name, text in view.request.GET.items() if text}


def _filters(view: TargetRequest) -> dict[str, Any]:
    return _asked(view) | {"metadata": list(filter(None, view.request.GET.getlist("metadata")))}


@target_page("GET")
def experiences(view: TargetRequest) -> HttpResponse:
    filters = validated(queries.ExperienceFilters, _filters(view))
    if filters.metadata or filters.version or (filters.source and filters.kind):
        page = queries.bounded_search(view.target, filters, PAGE_SIZE, SEARCH_REACH)
    else:
        rows = queries.indexed_experiences(view.target, filters)
        page = queries.newest_first(rows, filters.cursor, PAGE_SIZE)
    context = {"found": page, "asked": _asked(view), "kinds": FeedbackKind.choices()}
    return view.render("experiences", "Experiences", context)


@target_page("GET", "POST")
def experience(view: TargetRequest, experience_id: int) -> HttpResponse:
    target = view.target
    row = fetch(queries.experiences_of(target), pk=experience_id)
    if view.action == "erase":
        holders = ledgers.erase_experience(view.actor, target, row.key)
        messages.success(view.request, "The experience and its rewards were erased.")
        if holders:
            messages.warning(view.request, ledgers.describe_holders(holders))
        return redirect(view.url("experiences/"))
    if view.is_post:
        fields = validated(ExperienceFields, ExperienceForm(view.request.POST).changes())
        ledgers.update_experience(view.actor, target, row.key, fields)
        messages.success(view.request, "Saved.")
        return redirect(view.request.path)
    details = {name: getattr(row, name) for name in ("feedback", "trajectory", "metadata")}
    context = {
        "row": row,
        "form": ExperienceForm(initial=vars(row), readonly=not view.has_role(Role.MEMBER)),
        "has_case": queries.cases_of(target).filter(experience=row).exists(),
        "details": {name: diffs.as_text(value) for name, value in details.items() if value},
    }
    return view.render("experience", "Experiences", context)


def reward_chart(target: Target, objective: str | None = None, version: str = "") -> dict[str, Any]:
    """One objective, by default the most used: a mean over several would say nothing."""
    days = reward_days.recent_days(target)
    objectives = reward_days.objectives_of(days)
    objective = next(iter(objectives), "") if objective is None else objective
    days = days.filter(objective=objective, **({"version": version} if version else {}))
    daily = reward_days.daily_means(days)
    means = {day: found.mean for day, found in daily.items() if found.mean is not None}
    if not means:
        return {}
    marks = [
        (
            each.created_at.date(),
            f"{'Back to' if each.is_rollback else 'Activated'} {each.artifact}",
        )
        for each in registry.history(target)[:50]
    ]
    first, last = min(means), max(means)
    last = max([last, *(day for day, _ in marks if (day - first).days < reward_days.CHART_DAYS)])
    chart = time_chart(
        "Mean reward a day",
        {objective or "Weighted mean reward": means},
        days=max((last - first).days + 1, SHORTEST_CHART_DAYS),
        last_day=last,
        lines=True,
        markers=marks,
    )
    return {
        "chart": chart,
        "chart_days": reward_days.CHART_DAYS,
        "chart_objective": objective,
        "chart_objectives": objectives,
        "reward_count": sum(found.count for found in daily.values()),
    }


@target_page("GET")
def rewards(view: TargetRequest) -> HttpResponse:
    filters = validated(queries.RewardFilters, _asked(view))
    rows = queries.filtered_rewards(view.target, filters)
    context = {
        "found": queries.newest_first(rows, filters.cursor, PAGE_SIZE),
        "asked": _asked(view),
        **reward_chart(
            view.target, filters.objective or view.request.GET.get("chart"), filters.version
        ),
    }
    return view.render("rewards", "Rewards", context)


@target_page("GET")
def export(view: TargetRequest) -> StreamingHttpResponse:
    asked = cleaned(ExportForm({"ledger": "experiences", "format": "csv"} | _asked(view)))
    ledger, form = Ledger(asked["ledger"]), asked["format"]
    return exports.download(view.actor, view.target, ledger, form, _filters(view))
