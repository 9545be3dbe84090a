from collections import Counter, defaultdict

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from genes.queries.figures import Scope
from genes.views.forms import ProjectForm
from learning.accounts.access import Actor, visible_projects
from learning.projects import create_project
from learning.views.pages import cleaned, page_with_forms, paginate


@page_with_forms
def projects(request: HttpRequest) -> HttpResponse:
    actor = Actor.of(request)
    if request.method == "POST":
        project = create_project(actor, cleaned(ProjectForm(request.POST))["name"])
        return redirect("tree", project.slug)
    found = visible_projects(actor).filter(slug__icontains=request.GET.get("q", "").strip())
    page = paginate(request, found.order_by("slug"), 30)
    in_force = Scope(actor, page.rows).genes().in_force()
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    states = in_force.values_list("project", "state")
    for project_id, state, count in states.annotate(rows=Count("*")):
        counts[project_id][state] = count
    context = {"page": page, "rows": [(project, counts[project.pk]) for project in page]}
    return render(request, "projects/list.html", context)
