from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from learning import projects
from learning.errors import InvalidInput
from learning.forms import DeletionForm, ModeForm, PolicyForm
from learning.models import Mode, Role
from learning.views.pages import changes, cleaned, page_with_forms, project_context, project_page

MODES = {
    Mode.STAGE_ONLY: "New genes and versions are checked and kept, but reach no agent.",
    Mode.REQUIRE_APPROVAL: "Your words change your own agents at once, and everyone else's "
    "after an admin approves.",
    Mode.TRUSTED_AUTOMATIC: "Whatever passes the gates reaches everyone's agents, unreviewed.",
}


@page_with_forms
def general(request: HttpRequest, slug: str) -> HttpResponse:
    actor, project = project_page(request, slug, Role.ADMIN)
    stored = {name: getattr(project, name) for name in PolicyForm.base_fields}
    if request.method == "GET":
        context = {"modes": MODES, "policy": PolicyForm(initial=stored)}
        return render(request, "projects/general.html", project_context(actor, project) | context)
    if "mode" in request.POST:
        if mode := changes(ModeForm(request.POST)).get("mode"):
            projects.set_mode(actor, project, mode)
    else:
        policy = projects.Policy(**changes(PolicyForm(request.POST, initial=stored)))
        projects.set_policy(actor, project, policy)
    messages.success(request, "Saved.")
    return redirect("project-settings", slug)


@require_POST
def delete(request: HttpRequest, slug: str) -> HttpResponse:
    actor, project = project_page(request, slug, Role.ADMIN)
    if cleaned(DeletionForm(request.POST))["name"] != slug:
        raise InvalidInput(f"To delete this project, type its name: {slug}")
    projects.delete_project(actor, project)
    messages.success(request, f"{slug} is deleted.")
    return redirect("projects")
