from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from genes.actions.skills import create_skill, import_skill, set_skill_enabled
from genes.language.skill_format import MAX_BYTES, read_skill
from genes.models import Skill
from genes.queries.figures import Scope
from genes.views.forms import NewSkillForm, SkillImportForm, SkillSwitchForm
from learning.accounts.access import Actor
from learning.models import Project, Role
from learning.views.pages import (
    cleaned,
    fetch,
    one_of,
    page_with_forms,
    paginate,
    project_context,
    project_page,
)


def _create(request: HttpRequest, actor: Actor, project: Project) -> str:
    sent = cleaned(NewSkillForm(request.POST))
    return f"{create_skill(actor, project, sent['title'], sent['description'])} is created."


def _import(request: HttpRequest, actor: Actor, project: Project) -> str:
    upload = cleaned(SkillImportForm(request.POST, request.FILES))["file"]
    return f"{import_skill(actor, project, read_skill(upload.read(MAX_BYTES + 1)))} is imported."


def _switch(request: HttpRequest, actor: Actor, project: Project) -> str:
    sent = cleaned(SkillSwitchForm(request.POST))
    skill, action = fetch(Skill.objects.filter(project=project), pk=sent["skill"]), sent["action"]
    set_skill_enabled(actor, skill, enabled=action == "enable")
    return f"{skill} is {action}d."


ACTIONS = {"create": _create, "import": _import, "enable": _switch, "disable": _switch}


@page_with_forms
def skills(request: HttpRequest, slug: str) -> HttpResponse:
    actor, project = project_page(request, slug, Role.ADMIN)
    if request.method == "POST":
        messages.success(request, one_of(request.POST, "action", ACTIONS)(request, actor, project))
        return redirect("skills", slug)
    in_force = Scope(actor, [project]).genes().in_force()
    rules = Count("genes", filter=Q(genes__in=in_force))
    listed = Skill.objects.filter(project=project).select_related("project").defer("files")
    page = paginate(request, listed.annotate(rules=rules).order_by("-enabled", "number"))
    return render(request, "projects/skills.html", project_context(actor, project) | {"page": page})
