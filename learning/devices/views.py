"""The page that confirms a `genetree connect`, and a project's git remotes."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from learning import projects
from learning.accounts.access import Actor, get_project, visible_projects
from learning.devices import logins, remotes
from learning.devices.models import DeviceLogin
from learning.git_remotes import LONGEST_ADDRESS
from learning.models import Project, Role
from learning.views.pages import cleaned, page_with_forms, text_field

# The choice that creates a project. No project can have this name.
NEW = "+"


class ConnectForm(forms.Form):
    project = text_field()
    cancel = forms.BooleanField(required=False)


class RemoteForm(forms.Form):
    address = forms.CharField(max_length=LONGEST_ADDRESS)
    remove = forms.BooleanField(required=False)


def _choices(actor: Actor, login: DeviceLogin) -> dict[str, Any]:
    if login.whole_machine:
        return {"covered": remotes.remotes_by_project(actor).items()}
    slugs = list(visible_projects(actor).order_by("slug").values_list("slug", flat=True))
    by_remote = remotes.projects_at(actor, login.remotes)
    name = login.named_project or login.folder
    free = bool(name) and not Project.objects.filter(slug=name).exists()
    if login.named_project or not by_remote:
        chosen = NEW if free else name
    else:
        chosen = by_remote[0] if len(by_remote) == 1 else ""
    return {"slugs": slugs, "new_name": name if free else "", "chosen": chosen, "new": NEW}


@transaction.atomic
def _confirm(actor: Actor, login: DeviceLogin, choice: str) -> Project | None:
    project = None
    if choice == NEW:
        project = projects.create_project(actor, login.named_project or login.folder)
    elif not login.whole_machine:
        project = get_project(actor, choice)
    logins.confirm_login(actor, login, project)
    return project


@page_with_forms
def connect(request: HttpRequest, code: str) -> HttpResponse:
    actor, login = Actor.of(request), logins.find_login(code)
    if request.method == "GET":
        return render(request, "account/connect.html", {"login": login} | _choices(actor, login))
    posted = cleaned(ConnectForm(request.POST))
    if posted["cancel"]:
        logins.cancel_login(login)
        messages.info(request, "Cancelled. Nothing was connected.")
        return redirect("projects")
    project = _confirm(actor, login, posted["project"])
    messages.success(request, "Confirmed. The command in your terminal finishes by itself.")
    return redirect("tree", project.slug) if project else redirect("projects")


@require_POST
def change_remotes(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug, Role.ADMIN)
    posted = cleaned(RemoteForm(request.POST))
    change = remotes.remove_remote if posted["remove"] else remotes.add_remote
    change(actor, project, posted["address"])
    messages.success(request, "Saved. A machine takes it up at its next `connect --machine`.")
    return redirect("agents", slug)
