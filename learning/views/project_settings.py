from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from learning import projects
from learning.accounts import links
from learning.accounts.access import ROLE_OF, Actor, get_project
from learning.errors import InvalidInput
from learning.models import AuditEntry, Link, Mode, Project, Role
from learning.views.pages import (
    fetch,
    number,
    one_of,
    page_with_forms,
    paginate,
    project_context,
)

MODES = {
    Mode.STAGE_ONLY: "New genes and versions are checked and kept, but reach no agent.",
    Mode.REQUIRE_APPROVAL: "Your words change your own agents at once, and everyone else's "
    "after an admin approves.",
    Mode.TRUSTED_AUTOMATIC: "Whatever passes the gates reaches everyone's agents, unreviewed.",
}
ROLES = {role.name.lower(): role for role in Role}


def managed_project(request: HttpRequest, slug: str) -> tuple[Actor, Project]:
    """For a page that everyone in the project reads and only its admins change."""
    actor = Actor.of(request)
    return actor, get_project(actor, slug, Role.VIEWER if request.method == "GET" else Role.ADMIN)


@page_with_forms
def general(request: HttpRequest, slug: str) -> HttpResponse:
    actor, project = managed_project(request, slug)
    if request.method == "GET":
        context = project_context(actor, project) | {"modes": MODES}
        return render(request, "projects/general.html", context)
    if "mode" in request.POST:
        projects.set_mode(actor, project, one_of(request.POST, "mode", {m.value: m for m in Mode}))
    else:
        policy = projects.Policy(
            needs_second_person="needs_second_person" in request.POST,
            retention_days=number(request.POST, "retention_days"),
            daily_model_calls=number(request.POST, "daily_model_calls"),
        )
        projects.set_policy(actor, project, policy)
    messages.success(request, "Saved.")
    return redirect("project-settings", slug)


@require_POST
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    actor, project = managed_project(request, slug)
    if request.POST.get("name", "").strip() != slug:
        raise InvalidInput(f"To delete this project, type its name: {slug}")
    projects.delete_project(actor, project)
    messages.success(request, f"{slug} is deleted.")
    return redirect("projects")


def _roles_in(project: Project) -> dict[tuple[int, str], Role]:
    grants = project.permissions.order_by("user__username")
    roles: dict[tuple[int, str], Role] = {}
    for pk, name, codename in grants.values_list("user", "user__username", "permission__codename"):
        if role := ROLE_OF.get(codename):
            roles[pk, name] = max(role, roles.get((pk, name), role))
    return roles


@page_with_forms
def members(request: HttpRequest, slug: str) -> HttpResponse:
    actor, project = managed_project(request, slug)
    invitations = links.live_links(Link.Purpose.JOIN).filter(project=project)
    if "person" in request.POST:
        return _change_role(request, actor, project)
    if "link" in request.POST:
        links.revoke_join_link(actor, fetch(invitations, pk=number(request.POST, "link")))
        messages.success(request, "The link no longer works.")
        return redirect("members", slug)
    context = project_context(actor, project)
    if request.method == "POST":
        role, label = one_of(request.POST, "role", ROLES), request.POST.get("label", "").strip()
        context["new_link"] = links.create_join_link(actor, project, role, label)
    context |= {
        "page": paginate(request, [(*who, role) for who, role in _roles_in(project).items()]),
        "roles": ROLES,
        "invitations": invitations.select_related("person").order_by("-pk"),
    }
    return render(request, "projects/members.html", context)


def _change_role(request: HttpRequest, actor: Actor, project: Project) -> HttpResponse:
    in_project = User.objects.filter(pk__in=project.permissions.values("user"))
    person = fetch(in_project, pk=number(request.POST, "person"))
    role = None if "remove" in request.POST else one_of(request.POST, "role", ROLES)
    projects.set_role(actor, project, person, role)
    outcome = f"has the {role.label.lower()} role" if role else f"is no longer in {project}"
    messages.success(request, f"{person} {outcome}.")
    has_left = role is None and person == actor.user
    return redirect("projects") if has_left else redirect("members", project.slug)


@require_GET
def audit_trail(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug, Role.ADMIN)
    entries = AuditEntry.objects.filter(project=project).select_related("person").order_by("-pk")
    context = project_context(actor, project) | {"page": paginate(request, entries)}
    return render(request, "projects/audit.html", context)
