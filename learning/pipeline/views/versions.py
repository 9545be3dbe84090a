import json

from django.contrib import messages
from django.db.models import OuterRef, QuerySet, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from learning import audit
from learning.accounts.access import Actor, get_project, require_role, role_of
from learning.accounts.links import absolute_url
from learning.approvals import Basis, diffs
from learning.errors import Conflict
from learning.models import Approval, Role
from learning.pipeline import targets
from learning.pipeline.models import Artifact, Candidate
from learning.pipeline.promotion import Version
from learning.pipeline.releases import activation, canaries, monitoring, registry
from learning.pipeline.views import forms, review
from learning.pipeline.views.ledgers import reward_chart
from learning.pipeline.views.shared import TargetRequest, target_page
from learning.pipeline.vocabulary import Status, TargetKind
from learning.views.pages import cleaned, fetch, paginate

CONTENT_SHOWN = 20_000


@require_http_methods(["GET", "POST"])
def target_list(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    if request.method == "POST":
        require_role(actor, project, Role.MEMBER)
        asked = cleaned(forms.TargetForm(request.POST))
        return redirect(targets.create_target(actor, project, asked["name"], asked["kind"]))
    active = Artifact.objects.filter(target=OuterRef("pk"), state=Artifact.State.ACTIVE)
    rows = project.target_set.annotate(active=Subquery(active.values("version"))).order_by("name")
    context = {
        "project": project,
        "page": paginate(request, rows),
        "form": forms.TargetForm(),
        "is_member": (role_of(actor, project) or 0) >= Role.MEMBER,
    }
    return render(request, "pipeline/targets.html", context)


def _with_status(versions: QuerySet[Artifact]) -> QuerySet[Artifact]:
    candidates = Candidate.objects.filter(artifact=OuterRef("pk")).order_by("-pk")
    return versions.annotate(status=Subquery(candidates.values("status")[:1]))


@target_page("GET")
def overview(view: TargetRequest) -> HttpResponse:
    target = view.target
    if target.name == targets.GENES_TARGET:
        return redirect(view.url("experiences/"))
    waiting = target.candidate_set.filter(status=Status.APPROVAL_REQUIRED)[:10]
    latest = target.candidate_set.last()
    history = list(registry.history(target)[:10])
    path = f"/api/v1/projects/{target.project.slug}/targets/{target.name}/active"
    context = {
        "page": paginate(view.request, _with_status(registry.lineage(target)), 20),
        "canary": registry.canary_artifact(target),
        "canary_events": audit.history(target).filter(action__startswith="canary").reverse()[:5],
        "decline": monitoring.find_decline(target),
        "objectives": monitoring.scores_by_objective(target),
        "failed": latest if latest and latest.status == Status.ACTIVATION_FAILED else None,
        "history": history,
        "current": history[0] if history else None,
        "waiting": [(each.artifact, activation.next_page(each)) for each in waiting],
        "deployment": activation.pending_deployment(target),
        "has_suite": bool(targets.suite_batches(target)),
        "fetch": f'curl -H "Authorization: Bearer $GENETREE_TOKEN" {absolute_url(path)}',
    }
    return view.render("target", "Overview", context | reward_chart(target))


@target_page("GET")
def activations(view: TargetRequest) -> HttpResponse:
    page = paginate(view.request, registry.history(view.target))
    return view.render("activations", "Overview", {"page": page})


@target_page("GET", "POST")
def stage(view: TargetRequest) -> HttpResponse:
    target = view.target
    if view.is_post:
        sent = cleaned(forms.StageForm(view.request.POST))
        version = Version(sent["content"], sent["version"], target.name, sent["parent"])
        staged = registry.stage_version(
            view.actor, target.project, version, message=sent["message"]
        )
        return redirect(staged[0])
    asked = view.request.GET.get("from")
    parent_row = registry.get_artifact(target, asked) if asked else registry.active_artifact(target)
    start = (
        {"routes": {"billing": ["Where is my invoice?"]}}
        if target.kind == TargetKind.ROUTING_PROFILE
        else ""
    )
    content = parent_row.content if parent_row else start
    is_text = isinstance(content, str)
    text = content if is_text else json.dumps(content, indent=2, ensure_ascii=False)
    initial = {"parent": parent_row, "content": text, "format": "text" if is_text else "json"}
    context = {"parent": parent_row, "form": forms.StageForm(initial=initial)}
    return view.render("stage", "Overview", context)


@target_page("GET")
def version(view: TargetRequest, version: str) -> HttpResponse:
    artifact, asked = registry.get_artifact(view.target, version), view.request.GET
    against = asked.get("against")
    before = registry.get_artifact(view.target, against) if against else artifact.parent
    routes, rows = review.changes(before, artifact)
    if route := asked.get("route"):
        chosen = [change for change in routes if change.name == route]
        removed, added = (
            [t for c in chosen for t in getattr(c, side)] for side in ("removed", "added")
        )
        routes, rows = [], diffs.compare("\n".join(removed), "\n".join(added)).rows
    page = paginate(view.request, [*routes, *rows], review.DIFF_ROWS)
    text = diffs.as_text(artifact.content) if len(artifact.content_json) < CONTENT_SHOWN else ""
    context = {
        "after": artifact,
        "before": before,
        "page": page,
        "route": route,
        "route_changes": [row for row in page if isinstance(row, review.RouteChange)],
        "diff": diffs.Diff([row for row in page if isinstance(row, diffs.Row)]),
        "text": text,
        "others": registry.lineage(view.target).exclude(pk=artifact.pk)[:100],
        "live": registry.canary_artifact(view.target) or registry.active_artifact(view.target),
        "was_active": artifact.activation_set.exists(),
        "has_suite": bool(targets.suite_batches(view.target)),
        "candidates": artifact.candidate_set.order_by("-pk")[:10],
    }
    return view.render("version", "Overview", context)


@target_page("POST")
def submit(view: TargetRequest, version: str) -> HttpResponse:
    if view.action == "evaluate":
        artifact = registry.get_artifact(view.target, version)
        return redirect(activation.evaluate_version(view.actor, artifact).run)
    candidate = activation.submit_version(view.actor, view.target, version)
    if candidate is None or candidate.status == Status.ACTIVATED:
        messages.success(view.request, f"{version} is active.")
        return redirect(view.target)
    if candidate.status == Status.REJECTED:
        raise Conflict(f"Version {version} was rejected. {candidate.reason}")
    return redirect(activation.next_page(candidate))


@target_page("POST", to_post=Role.ADMIN)
def roll_back(view: TargetRequest, version: str) -> HttpResponse:
    sent = cleaned(forms.RollbackForm(view.request.POST))
    activation.roll_back(
        view.actor, view.target, version=version, reason=sent["reason"], seen=sent["live"]
    )
    messages.success(view.request, f"Rolled back: {version} is active.")
    return redirect(view.target)


@target_page("POST", to_post=Role.ADMIN)
def share(view: TargetRequest, version: str) -> HttpResponse:
    percent = cleaned(forms.ShareForm(view.request.POST))["share"]
    canaries.set_share(view.actor, view.target, version, percent)
    messages.success(view.request, f"{version} is live for {percent}% of users.")
    return redirect(view.target)


@target_page("POST", to_post=Role.ADMIN)
def approve_share(view: TargetRequest, approval_id: int) -> HttpResponse:
    sent = cleaned(forms.ApproveShareForm(view.request.POST))
    own = Approval.objects.filter(subject_id__in=view.target.artifact_set.values("pk"))
    approval = fetch(own, pk=approval_id, subject_kind=audit.kind_of(Artifact))
    seen = Basis(sent["revision"], sent["baseline"])
    canaries.approve_for_share(view.actor, view.target, approval, seen, sent["share"])
    messages.success(view.request, f"Approved for {sent['share']}% of users.")
    return redirect(view.target)
