"""The ways in: a password, a one-time link and an invitation."""

import time

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import authenticate, login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt, csrf_protect
from django.views.decorators.http import require_GET

from learning.accounts import links
from learning.forms import AccountForm
from learning.models import Link
from learning.projects import invitations
from learning.views.pages import page_with_forms

LINK_USED_AT = "link_used_at"


def sign_in(request: HttpRequest, person: User) -> None:
    login(request, person, "django.contrib.auth.backends.ModelBackend")


def just_used_a_link(request: HttpRequest) -> bool:
    age = time.time() - float(request.session.get(LINK_USED_AT, 0))
    return age < links.LIFETIME[Link.Purpose.SIGN_IN].total_seconds()


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    sign_in(request, links.redeem_sign_in_link(secret))
    request.session[LINK_USED_AT] = time.time()
    return redirect("projects")


@login_not_required
@csrf_exempt
@page_with_forms
def join(request: HttpRequest, secret: str) -> HttpResponse:
    link = links.find_link(Link.Purpose.JOIN, secret)
    assert link.project
    # Signing in replaced the CSRF token, so a second tap brings a stale one. This changes nothing.
    if link.used_by == request.user:
        return redirect("tree", link.project.slug)
    return _join(request, link, secret)


@csrf_protect
def _join(request: HttpRequest, link: Link, secret: str) -> HttpResponse:
    assert link.project
    known = request.user if isinstance(request.user, User) else None
    # Anyone can make a project and invite to it, which must not get round the provider.
    has_sign_on = bool(settings.OIDC_ISSUER)
    signs_up = request.method == "POST" and not (known or has_sign_on)
    form = AccountForm(request.POST if signs_up else None)
    if link.used_by and form.is_bound and _is_repeat(request, form, link.used_by):
        sign_in(request, link.used_by)
        return redirect("tree", link.project.slug)
    invitations.require_open(link)
    if known and invitations.adds_nothing(link, known):
        messages.info(request, f"You are already in {link.project}. The link stays unused.")
        return redirect("tree", link.project.slug)
    if request.method == "GET" or not (known or form.is_valid()):
        context = {"link": link, "form": form, "has_sign_on": has_sign_on}
        status = 200 if request.method == "GET" else 422
        return render(request, "account/join.html", context, status=status)
    with transaction.atomic():
        person = known or form.save()
        invitations.redeem_join_link(person, secret)
    if not known:
        sign_in(request, person)
    advice = " If you connected a whole machine, run `genetree connect --machine` there again."
    messages.success(request, f"You have joined {link.project}.{advice if known else ''}")
    return redirect("tree", link.project.slug)


def _is_repeat(request: HttpRequest, form: AccountForm, joined: User) -> bool:
    """The browser dropped the first tap's answer, and with it the session's cookie."""
    name, password = (form[field].data or "" for field in ("username", "password1"))
    is_theirs = User.normalize_username(name.strip()) == joined.username
    return (
        is_theirs and authenticate(request, username=joined.username, password=password) == joined
    )
