import json
from dataclasses import asdict, fields
from typing import Any

from django.contrib import messages
from django.db.models import OuterRef, Subquery
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from learning.accounts.access import Actor, get_project, require_role, role_of
from learning.accounts.links import absolute_url
from learning.approvals import diffs
from learning.errors import Conflict, InvalidInput
from learning.models import Mode, Role, strictest
from learning.pipeline import targets
from learning.pipeline.evidence.schemas import validated
from learning.pipeline.models import Artifact
from learning.pipeline.promotion import Policy, Version
from learning.pipeline.releases import activation, configuration, registry
from learning.pipeline.views import review
from learning.pipeline.views.ledgers import reward_chart
from learning.pipeline.views.shared import TargetRequest, target_page
from learning.pipeline.vocabulary import Status, TargetKind
from learning.projects import audit
from learning.views.pages import paginate

CONTENT_SHOWN = 20_000


@require_http_methods(["GET", "POST"])
def target_list(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    if request.method == "POST":
        require_role(actor, project, Role.MEMBER)
        name, kind = request.POST.get("name", "").strip(), request.POST.get("kind", "")
        return redirect(targets.create_target(actor, project, name, kind))
    active = Artifact.objects.filter(target=OuterRef("pk"), state=Artifact.State.ACTIVE)
    rows = project.target_set.annotate(active=Subquery(active.values("version"))).order_by("name")
    context = {
        "project": project,
        "page": paginate(request, rows),
        "kinds": TargetKind.choices(),
        "is_member": (role_of(actor, project) or 0) >= Role.MEMBER,
    }
    return render(request, "pipeline/targets.html", context)


@target_page("GET")
def overview(view: TargetRequest) -> HttpResponse:
    target = view.target
    if target.name == targets.GENES_TARGET:
        return redirect(view.url("experiences/"))
    waiting = target.candidate_set.filter(status=Status.APPROVAL_REQUIRED)[:10]
    history = list(registry.history(target)[:10])
    path = f"/api/v1/projects/{target.project.slug}/targets/{target.name}/active"
    context = {
        "page": paginate(view.request, registry.lineage(target), 20),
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
        form = view.form()
        content = _content(form.get("content", ""), as_json=form.get("format") == "json")
        name, parent = form.get("version", "").strip(), form.get("parent", "")
        version = Version(content, name, target.name, parent)
        return redirect(registry.stage_version(view.actor, target.project, version)[0])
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
    return view.render(
        "stage", "Overview", {"parent": parent_row, "text": text, "is_text": is_text}
    )


def _content(text: str, *, as_json: bool) -> Any:
    if not text.strip():
        raise InvalidInput("A version needs content.")
    try:
        return json.loads(text) if as_json else text
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The content is not valid JSON: {error}.") from None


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
        "candidates": artifact.candidate_set.order_by("-pk")[:10],
    }
    return view.render("version", "Overview", context)


@target_page("POST")
def submit(view: TargetRequest, version: str) -> HttpResponse:
    candidate = activation.submit_version(view.actor, registry.get_artifact(view.target, version))
    if candidate is None or candidate.status == Status.ACTIVATED:
        messages.success(view.request, f"{version} is active.")
        return redirect(view.target)
    if candidate.status == Status.REJECTED:
        raise Conflict(f"Version {version} was rejected. {candidate.reason}")
    return redirect(activation.next_page(candidate))


@target_page("POST", to_post=Role.ADMIN)
def roll_back(view: TargetRequest, version: str) -> HttpResponse:
    reason = view.form().get("reason", "")
    activation.roll_back(view.actor, view.target, version=version, reason=reason)
    messages.success(view.request, f"Rolled back: {version} is active.")
    return redirect(view.target)


@target_page("GET", "POST", to_post=Role.ADMIN)
def settings(view: TargetRequest) -> HttpResponse:
    target, project_mode = view.target, view.target.project.activation_mode
    if view.is_post:
        _save_settings(view)
        return redirect(view.url("settings/"))
    modes = [m for m in Mode if strictest(m, project_mode) == m or m == target.activation_mode]
    context = {
        "policy": asdict(targets.policy_of(target)),
        "modes": modes,
        "changes": audit.history(target).filter(action__endswith=" changed").reverse()[:20],
    }
    return view.render("settings", "Settings", context)


def _save_settings(view: TargetRequest) -> None:
    if view.request.POST.get("action") == "rotate":
        configuration.rotate_signing_secret(view.actor, view.target)
        messages.success(view.request, "The signing secret was replaced.")
        return
    form = view.form()
    policy = {limit.name: form.get(limit.name, limit.default) for limit in fields(Policy)}
    plain = {
        name: form.get(name, "").strip() for name in ("activation_mode", *configuration.ADDRESSES)
    }
    changes = validated(configuration.Changes, {"policy": policy, **plain})
    configuration.configure_target(view.actor, view.target, changes)
    messages.success(view.request, "Saved.")
