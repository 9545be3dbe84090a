from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect

from learning.pipeline import releasing, runs
from learning.pipeline.models import Result
from learning.pipeline.rows import validated
from learning.pipeline.targets import suite_batches
from learning.pipeline.views.evidence import evidence
from learning.pipeline.views.shared import Visit, target_page
from learning.pipeline.vocabulary import Status
from learning.views.pages import paginate

REGRESSIONS_SHOWN = 5
CHANGES = {change.name.lower(): change for change in Result.Change}


@target_page("GET", "POST")
def run_list(visit: Visit) -> HttpResponse:
    target = visit.target
    if visit.is_post:
        return redirect(runs.start_run(visit.actor, target, validated(runs.RunOrder, visit.form())))
    context = {
        "page": paginate(visit.request, target.run_set.select_related("person").order_by("-pk")),
        "optimizers": runs.optimizers_for(target),
        "has_suite": bool(suite_batches(target)),
        "order": runs.RunOrder(),
    }
    return visit.render("runs", "Runs", context)


@target_page("GET", "POST")
def run_detail(visit: Visit, run_id: int) -> HttpResponse:
    run = runs.get_run(visit.target, run_id)
    if visit.is_post:
        runs.cancel_run(visit.actor, run)
        return redirect(run)
    candidates: list[dict[str, Any]] = [
        {
            "candidate": each,
            "results": runs.results_of(each).filter(change=Result.Change.REGRESSED)[
                :REGRESSIONS_SHOWN
            ],
            "approval": releasing.next_page(each)
            if each.status == Status.APPROVAL_REQUIRED
            else "",
        }
        for each in runs.candidates_of(run)
    ]
    deployment = releasing.pending_deployment(visit.target)
    is_deploying = deployment and deployment.candidate and deployment.candidate.run_id == run.pk
    context = {"run": run, "candidates": candidates, "is_live": run.is_live or is_deploying}
    return visit.render("run", "Runs", context)


@target_page("GET")
def candidate_detail(visit: Visit, candidate_id: int) -> HttpResponse:
    candidate = runs.get_candidate(visit.target, candidate_id)
    results, change = runs.results_of(candidate), visit.request.GET.get("change", "")
    if change in CHANGES:
        results = results.filter(change=CHANGES[change])
    page = paginate(visit.request, results)
    context = evidence(candidate) | {"page": page, "results": page, "change": change}
    return visit.render("candidate", "Runs", context)
