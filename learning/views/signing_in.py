"""The ways in: a one-time link, an invitation, and a checkout that asks to be connected."""

import time

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from learning.accounts import links
from learning.accounts.access import Actor, get_project, visible_projects
from learning.models import Link
from learning.views.pages import page_with_forms

LINK_USED_AT = "link_used_at"


class AccountForm(UserCreationForm[User]):
    class Meta:
        model = User
        fields = ["username", "email"]
        help_texts = {
            "username": "Teammates see it beside what you teach.",
            "email": "Optional. For waiting approvals and for resetting your password.",
        }


def _sign_in(request: HttpRequest, person: User) -> None:
    login(request, person, "django.contrib.auth.backends.ModelBackend")


def just_used_a_link(request: HttpRequest) -> bool:
    age = time.time() - float(request.session.get(LINK_USED_AT, 0))
    return age < links.LIFETIME[Link.Purpose.SIGN_IN].total_seconds()


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    _sign_in(request, links.redeem_sign_in_link(secret))
    request.session[LINK_USED_AT] = time.time()
    return redirect("projects")


@login_not_required
@page_with_forms
def join(request: HttpRequest, secret: str) -> HttpResponse:
    link = links.find_link(Link.Purpose.JOIN, secret)
    form = AccountForm(request.POST if request.method == "POST" else None)
    known = request.user if isinstance(request.user, User) else None
    if not (form.is_bound and (known or form.is_valid())):
        context = {"link": link, "form": form}
        return render(request, "account/join.html", context, status=422 if form.errors else 200)
    with transaction.atomic():
        person = known or form.save()
        project = links.redeem_join_link(person, secret)
    if not known:
        _sign_in(request, person)
    messages.success(request, f"You have joined {project}.")
    return redirect("tree", project.slug)


@page_with_forms
def connect(request: HttpRequest, code: str) -> HttpResponse:
    actor, link = Actor.of(request), links.find_device_login(code)
    if request.method == "GET":
        slugs = visible_projects(actor).order_by("slug").values_list("slug", flat=True)
        context = {"link": link, "slugs": list(slugs), "wanted": request.GET.get("project", "")}
        return render(request, "account/connect.html", context)
    project = get_project(actor, request.POST.get("project", ""))
    links.confirm_device_login(actor, code, project)
    messages.success(request, "Confirmed. The command in your terminal finishes by itself.")
    return redirect("tree", project.slug)
