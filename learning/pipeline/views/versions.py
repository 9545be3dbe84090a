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
from learning.pipeline import configuration, registry, releasing, targets
from learning.pipeline.models import Artifact
from learning.pipeline.promotion import Policy, Version
from learning.pipeline.rows import validated
from learning.pipeline.views import evidence
from learning.pipeline.views.ledgers import reward_chart
from learning.pipeline.views.shared import Visit, target_page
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
def overview(visit: Visit) -> HttpResponse:
    target = visit.target
    if target.name == targets.GENES_TARGET:
        return redirect(visit.url("experiences/"))
    waiting = target.candidate_set.filter(status=Status.APPROVAL_REQUIRED)[:10]
    history = list(registry.history(target)[:10])
    path = f"/api/v1/projects/{target.project.slug}/targets/{target.name}/active"
    context = {
        "page": paginate(visit.request, registry.lineage(target), 20),
        "history": history,
        "current": history[0] if history else None,
        "waiting": [(each.artifact, releasing.next_page(each)) for each in waiting],
        "deployment": releasing.pending_deployment(target),
        "has_suite": bool(targets.suite_batches(target)),
        "fetch": f'curl -H "Authorization: Bearer $GENETREE_TOKEN" {absolute_url(path)}',
    }
    return visit.render("target", "Overview", context | reward_chart(target))


@target_page("GET")
def activations(visit: Visit) -> HttpResponse:
    page = paginate(visit.request, registry.history(visit.target))
    return visit.render("activations", "Overview", {"page": page})


@target_page("GET", "POST")
def stage(visit: Visit) -> HttpResponse:
    target = visit.target
    if visit.is_post:
        form = visit.form()
        content = _content(form.get("content", ""), as_json=form.get("format") == "json")
        name, parent = form.get("version", "").strip(), form.get("parent", "")
        version = Version(content, name, target.name, parent)
        return redirect(registry.stage_version(visit.actor, target.project, version)[0])
    asked = visit.request.GET.get("from")
    parent_row = registry.get_artifact(target, asked) if asked else registry.active_artifact(target)
    start = (
        {"routes": {"billing": ["Where is my invoice?"]}}
        if target.kind == TargetKind.ROUTING_PROFILE
        else ""
    )
    content = parent_row.content if parent_row else start
    is_text = isinstance(content, str)
    text = content if is_text else json.dumps(content, indent=2, ensure_ascii=False)
    return visit.render(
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
def version(visit: Visit, version: str) -> HttpResponse:
    artifact, asked = registry.get_artifact(visit.target, version), visit.request.GET
    against = asked.get("against")
    before = registry.get_artifact(visit.target, against) if against else artifact.parent
    routes, rows = evidence.changes(before, artifact)
    if route := asked.get("route"):
        chosen = [change for change in routes if change.name == route]
        removed, added = (
            [t for c in chosen for t in getattr(c, side)] for side in ("removed", "added")
        )
        routes, rows = [], diffs.compare("\n".join(removed), "\n".join(added)).rows
    page = paginate(visit.request, [*routes, *rows], evidence.DIFF_ROWS)
    text = diffs.as_text(artifact.content) if len(artifact.content_json) < CONTENT_SHOWN else ""
    context = {
        "after": artifact,
        "before": before,
        "page": page,
        "route": route,
        "route_changes": [row for row in page if isinstance(row, evidence.RouteChange)],
        "diff": diffs.Diff([row for row in page if isinstance(row, diffs.Row)]),
        "text": text,
        "others": registry.lineage(visit.target).exclude(pk=artifact.pk)[:100],
        "candidates": artifact.candidate_set.order_by("-pk")[:10],
    }
    return visit.render("version", "Overview", context)


@target_page("POST")
def submit(visit: Visit, version: str) -> HttpResponse:
    candidate = releasing.submit_version(visit.actor, registry.get_artifact(visit.target, version))
    if candidate is None or candidate.status == Status.ACTIVATED:
        messages.success(visit.request, f"{version} is active.")
        return redirect(visit.target)
    if candidate.status == Status.REJECTED:
        raise Conflict(f"Version {version} was rejected. {candidate.reason}")
    return redirect(releasing.next_page(candidate))


@target_page("POST", to_post=Role.ADMIN)
def roll_back(visit: Visit, version: str) -> HttpResponse:
    reason = visit.form().get("reason", "")
    releasing.roll_back(visit.actor, visit.target, version=version, reason=reason)
    messages.success(visit.request, f"Rolled back: {version} is active.")
    return redirect(visit.target)


@target_page("GET", "POST", to_post=Role.ADMIN)
def settings(visit: Visit) -> HttpResponse:
    target, project_mode = visit.target, visit.target.project.activation_mode
    if visit.is_post:
        _save_settings(visit)
        return redirect(visit.url("settings/"))
    modes = [m for m in Mode if strictest(m, project_mode) == m or m == target.activation_mode]
    context = {
        "policy": asdict(targets.policy_of(target)),
        "modes": modes,
        "changes": audit.history(target).filter(action__endswith=" changed").reverse()[:20],
    }
    return visit.render("settings", "Settings", context)


def _save_settings(visit: Visit) -> None:
    if visit.request.POST.get("action") == "rotate":
        configuration.rotate_signing_secret(visit.actor, visit.target)
        messages.success(visit.request, "The signing secret was replaced.")
        return
    form = visit.form()
    policy = {limit.name: form.get(limit.name, limit.default) for limit in fields(Policy)}
    plain = {
        name: form.get(name, "").strip() for name in ("activation_mode", *configuration.ADDRESSES)
    }
    changes = validated(configuration.Changes, {"policy": policy, **plain})
    configuration.configure_target(visit.actor, visit.target, changes)
    messages.success(visit.request, "Saved.")
