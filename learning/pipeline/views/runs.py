from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from learning.accounts.access import Actor
from learning.models import Mode
from learning.pipeline.evidence.schemas import validated
from learning.pipeline.models import Result
from learning.pipeline.releases import activation, notices
from learning.pipeline.runs import actions
from learning.pipeline.targets import suite_batches
from learning.pipeline.views.forms import RunForm
from learning.pipeline.views.review import evidence, scores_by_tag
from learning.pipeline.views.shared import TargetRequest, target_page
from learning.pipeline.vocabulary import Status
from learning.views.pages import cleaned, go_back, paginate

REGRESSIONS_SHOWN = 5
CHANGES = {change.name.lower(): change for change in Result.Change}


@target_page("GET", "POST")
def run_list(view: TargetRequest) -> HttpResponse:
    target, optimizers = view.target, actions.optimizers_for(view.target)
    if view.is_post:
        asked = cleaned(RunForm(view.request.POST, optimizers=optimizers))
        asked["activation_mode"] = Mode.STAGE_ONLY if asked.pop("evaluate_only") else None
        return redirect(actions.start_run(view.actor, target, validated(actions.RunRequest, asked)))
    context = {
        "page": paginate(view.request, target.run_set.select_related("person").order_by("-pk")),
        "optimizers": optimizers,
        "has_suite": bool(suite_batches(target)),
        "form": RunForm(initial=actions.RunRequest().model_dump(), optimizers=optimizers),
    }
    return view.render("runs", "Runs", context)


@target_page("GET", "POST")
def run_detail(view: TargetRequest, run_id: int) -> HttpResponse:
    run = actions.get_run(view.target, run_id)
    if view.is_post:
        actions.cancel_run(view.actor, run)
        return redirect(run)
    candidates: list[dict[str, Any]] = [
        {
            "candidate": each,
            "results": actions.results_of(each).filter(change=Result.Change.REGRESSED)[
                :REGRESSIONS_SHOWN
            ],
            "approval": activation.next_page(each)
            if each.status == Status.APPROVAL_REQUIRED
            else "",
        }
        for each in actions.candidates_of(run)
    ]
    deployment = activation.pending_deployment(view.target)
    is_deploying = deployment and deployment.candidate and deployment.candidate.run_id == run.pk
    context = {"run": run, "candidates": candidates, "is_live": run.is_live or is_deploying}
    return view.render("run", "Runs", context)


@target_page("GET")
def candidate_detail(view: TargetRequest, candidate_id: int) -> HttpResponse:
    candidate = actions.get_candidate(view.target, candidate_id)
    results, change = actions.results_of(candidate), view.request.GET.get("change", "")
    if change in CHANGES:
        results = results.filter(change=CHANGES[change])
    page = paginate(view.request, results)
    context = evidence(candidate) | {
        "page": page,
        "results": page,
        "change": change,
        "tags": scores_by_tag(candidate),
    }
    return view.render("candidate", "Runs", context)


@require_POST
def dismiss_notice(request: HttpRequest, notice_id: int) -> HttpResponse:
    notices.dismiss_notice(Actor.of(request), notice_id)
    return go_back(request, "inbox")
