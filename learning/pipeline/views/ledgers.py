from typing import Any

from django.contrib import messages
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect

from learning.approvals import diffs
from learning.errors import InvalidInput
from learning.models import Role
from learning.pipeline import ledgers, suites
from learning.pipeline.evidence import exports, queries
from learning.pipeline.evidence.schemas import ExperienceFields, validated
from learning.pipeline.importing import imports
from learning.pipeline.importing.columns import FIELDS, REQUIRED, ImportOptions, candidates
from learning.pipeline.models import Batch, Target
from learning.pipeline.releases import registry
from learning.pipeline.views.shared import TargetRequest, target_page
from learning.pipeline.vocabulary import FeedbackKind, Ledger, Scorer
from learning.views.charts import time_chart
from learning.views.pages import PAGE_SIZE, fetch, number, one_of, paginate

SEARCH_REACH = 10_000
SHORTEST_CHART_DAYS = 14
LEDGERS = {ledger.value: ledger for ledger in Ledger}


def _asked(view: TargetRequest) -> dict[str, Any]:
    return {name: text for name, text in view.request.GET.items() if text}


@target_page("GET")
def experiences(view: TargetRequest) -> HttpResponse:
    asked = _asked(view)
    pairs = [asked["metadata"]] if "metadata" in asked else []
    filters = validated(queries.ExperienceFilters, asked | {"metadata": pairs})
    if filters.metadata or (filters.source and filters.kind):
        page = queries.search_some(view.target, filters, PAGE_SIZE, SEARCH_REACH)
    else:
        rows = queries.indexed_experiences(view.target, filters)
        page = queries.newest_first(rows, filters.cursor, PAGE_SIZE)
    context = {"found": page, "asked": asked, "kinds": FeedbackKind.choices()}
    return view.render("experiences", "Experiences", context)


@target_page("GET", "POST")
def experience(view: TargetRequest, experience_id: int) -> HttpResponse:
    target = view.target
    row = fetch(queries.experiences_of(target), pk=experience_id)
    if view.request.POST.get("action") == "erase":
        ledgers.erase_experience(view.actor, target, row.key)
        messages.success(view.request, "The experience and its rewards were erased.")
        return redirect(view.url("experiences/"))
    if view.is_post:
        fields = validated(ExperienceFields, {"output": "", "expected": "", **view.form()})
        ledgers.update_experience(view.actor, target, row.key, fields)
        messages.success(view.request, "Saved.")
        return redirect(view.request.path)
    details = {name: getattr(row, name) for name in ("feedback", "trajectory", "metadata")}
    context = {
        "row": row,
        "kinds": FeedbackKind.choices(),
        "details": {name: diffs.as_text(value) for name, value in details.items() if value},
    }
    return view.render("experience", "Experiences", context)


def reward_chart(target: Target, objective: str = "") -> dict[str, Any]:
    days = queries.reward_days(target, objective)
    means = {day.day: day.mean for day in days if day.mean is not None}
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
    last = max([last, *(day for day, _ in marks if (day - first).days < queries.CHART_DAYS)])
    chart = time_chart(
        "Mean reward a day",
        {objective or "Weighted mean reward": means},
        days=max((last - first).days + 1, SHORTEST_CHART_DAYS),
        last_day=last,
        lines=True,
        markers=marks,
    )
    return {"chart": chart, "reward_count": sum(day.count for day in days)}


@target_page("GET")
def rewards(view: TargetRequest) -> HttpResponse:
    asked = _asked(view)
    filters = validated(queries.RewardFilters, asked)
    rows = queries.filtered_rewards(view.target, filters)
    context = {
        "found": queries.newest_first(rows, filters.cursor, PAGE_SIZE),
        "asked": asked,
        **reward_chart(view.target, filters.objective),
    }
    return view.render("rewards", "Rewards", context)


@target_page("GET", "POST", to_post=Role.ADMIN)
def suite(view: TargetRequest) -> HttpResponse:
    if view.is_post:
        form = view.request.POST
        scorer = one_of(form, "scorer", {each.value: each for each in Scorer})
        added = suites.draw_cases(view.actor, view.target, number(form, "count"), scorer)
        messages.success(view.request, f"Added {added:,} cases. No optimizer will see them.")
        return redirect(view.request.path)
    cases = queries.cases_of(view.target)
    context = {
        "page": paginate(view.request, cases.order_by("batch", "pk")),
        "count": cases.count(),
        "scorers": Scorer.choices(),
    }
    return view.render("suite", "Suite", context)


@target_page("GET")
def export(view: TargetRequest) -> StreamingHttpResponse:
    asked = view.request.GET
    ledger = LEDGERS.get(asked.get("ledger", ""), Ledger.EXPERIENCES)
    form: exports.Format = "jsonl" if asked.get("format") == "jsonl" else "csv"
    return exports.download(view.actor, view.target, ledger, form)


@target_page("GET", "POST")
def import_list(view: TargetRequest) -> HttpResponse:
    request = view.request
    if view.is_post:
        ledger, file = one_of(request.POST, "ledger", LEDGERS), request.FILES.get("file")
        if not file or not file.size:
            raise InvalidInput("Choose a CSV or JSON Lines file that is not empty.")
        source = imports.Upload(file, file.name or "", file.size)
        return redirect(imports.upload(view.actor, view.target, ledger, source))
    batches = view.target.batch_set.select_related("person").order_by("-pk")
    context = {
        "page": paginate(request, batches),
        "ledgers": Ledger.choices(),
        "chosen": request.GET.get("ledger"),
    }
    return view.render("imports", "Imports", context)


@target_page("GET", "POST")
def import_detail(view: TargetRequest, batch_id: int) -> HttpResponse:
    batch = imports.get_batch(view.target, batch_id)
    if view.is_post:
        if view.request.POST.get("action") == "erase":
            imports.erase_import(view.actor, batch)
        else:
            imports.start_import(view.actor, batch, _import_options(view))
        return redirect(batch)
    context = {"batch": batch, "known": batch.rows_read - batch.rows_added}
    is_new = batch.state == Batch.State.UPLOADED
    return view.render("import", "Imports", context | (_preview(view, batch) if is_new else {}))


def _import_options(view: TargetRequest) -> ImportOptions:
    options: dict[str, Any] = {"columns": {}, "defaults": {}}
    for name, text in view.request.POST.items():
        group, dot, field = name.partition(".")
        # An empty column is a choice too: it turns off a match by name.
        if dot and (group == "columns" or (group == "defaults" and text)):
            options[group][field] = text
        elif name in ("encoding", "decimal", "date_order", "replace"):
            options[name] = text
    return validated(ImportOptions, options)


def _preview(view: TargetRequest, batch: Batch) -> dict[str, Any]:
    ledger, encoding = Ledger(batch.ledger), view.request.GET.get("encoding") or "utf-8"
    try:
        options = validated(ImportOptions, {"encoding": encoding})
        names, sample = imports.open_batch(batch, options).preview()
    except InvalidInput as error:
        return {"problem": str(error), "encoding": encoding}
    guesses = candidates(ledger, options, names)
    mapping = [
        (field, names[guesses[field][0]] if field in guesses else "", field in REQUIRED[ledger])
        for field in FIELDS[ledger]
        if field != "rewards" or field in guesses
    ]
    choices = {"kinds": FeedbackKind.choices(), "scorers": Scorer.choices()}
    return {"names": names, "sample": sample, "mapping": mapping, "encoding": encoding, **choices}
