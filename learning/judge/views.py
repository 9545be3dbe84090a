from typing import Any

from django.conf import settings
from django.db.models import Count, F, FilteredRelation, Min, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from learning.accounts.access import Actor, visible_projects
from learning.judge import budget
from learning.judge.models import Probe
from learning.judge.probing import configured_models, start_probes
from learning.models import Job, Project
from learning.views.pages import page_with_forms, paginate, render_page

DELAYS_SHOWN = 20
ROLES = {
    "judge": (
        "GENETREE_JUDGE_MODEL",
        "Tells rules from ordinary messages, compares rules, and reviews turns and hits.",
        "Built in. It cannot tell whether a prose rule was followed or a hit was real, so people "
        "decide those.",
    ),
    "author": (
        "GENETREE_AUTHOR_MODEL",
        "Turns people's words into genes, and draws conclusions from turns.",
        "Built in. It writes common guards; agents write the rest through their MCP tools.",
    ),
    "chat": (
        "GENETREE_CHAT_MODEL",
        "Runs and improves prompts in the pipeline.",
        "None. Runs that need a chat model cannot start.",
    ),
}


@page_with_forms
def model_settings(request: HttpRequest) -> HttpResponse:
    actor = Actor.of(request)
    if request.method == "POST":
        start_probes(actor)
        return redirect("judge-settings")
    roles, projects = _roles(), visible_projects(actor)
    context = {
        "roles": roles,
        "has_models": any(role["model"] for role in roles),
        "testing": any(role["probe"] and role["probe"].works is None for role in roles),
        "page": paginate(request, _use_today(projects)),
        "delays": _delays(projects),
    }
    return render_page(request, "judge/settings.html", context, fragments=["models"])


def _roles() -> list[dict[str, Any]]:
    probes = {(probe.role, probe.model): probe for probe in Probe.objects.all()}
    return [
        dict(zip(("variable", "purpose", "without"), ROLES[role], strict=True))
        | {"name": role, "model": model, "probe": probes.get((role, model))}
        for role, model in configured_models().items()
    ]


def _use_today(projects: QuerySet[Project]) -> QuerySet[Project]:
    today = FilteredRelation("modeluse", condition=Q(modeluse__day=budget.today()))
    use = projects.annotate(today=today, calls=F("today__calls"), cost=F("today__cost"))
    return use.order_by(F("calls").desc(nulls_last=True), "slug")


def _delays(projects: QuerySet[Project]) -> list[Any]:
    """Every outage of a model names that model, or the budget."""
    about_models = Q(cause__startswith=budget.SPENT)
    for model in filter(None, [*configured_models().values(), *settings.PROMPT_MODELS]):
        about_models |= Q(cause__contains=model)
    jobs = Job.objects.filter(about_models, project__in=projects).exclude(state=Job.State.FAILED)
    groups = jobs.values("project__slug", "cause").annotate(n=Count("pk"), since=Min("created_at"))
    return list(groups.order_by("since")[:DELAYS_SHOWN])
