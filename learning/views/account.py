from typing import Any

from axes.utils import reset as lift_lockout
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.http import require_POST

from learning.accounts.access import Actor
from learning.accounts.people import request_password_reset, uses_single_sign_on
from learning.errors import InvalidInput
from learning.forms import THEMES, EmailForm, ResetRequestForm, ThemeForm
from learning.models import Departure, SecurityNotice
from learning.projects.members import erase_words_left
from learning.views.pages import cleaned, fetch, number, one_of, page_with_forms, paginate
from learning.views.signing_in import just_used_a_link

A_YEAR = 365 * 24 * 3600


def notices_cookie(person: User) -> str:
    """Kept by the browser, so that whoever else signs in cannot mark a notice as seen."""
    return f"notices_seen_{person.pk}"


def _remember(request: HttpRequest, response: HttpResponse, name: str, value: str) -> None:
    response.set_cookie(name, value, A_YEAR, secure=request.is_secure(), samesite="Lax")


def _forms(request: HttpRequest, person: User) -> dict[str, Any]:
    posted = {request.POST.get("action"): request.POST}
    shown: dict[str, Any] = {"email": EmailForm(posted.get("email"), person)}
    if not uses_single_sign_on(person):
        # A sign-in link is how someone who has forgotten their password gets to set a new one.
        knows_old = person.has_usable_password() and not just_used_a_link(request)
        form = PasswordChangeForm if knows_old else SetPasswordForm
        shown["password"] = form(person, posted.get("password"))
        for field in shown["password"].fields.values():
            field.widget.attrs.pop("autofocus", None)
    return shown


@page_with_forms
def account(request: HttpRequest) -> HttpResponse:
    person = Actor.of(request).person
    departures = Departure.objects.filter(person=person, project__deleting=False)
    if "departure" in request.POST:
        left = fetch(departures, pk=number(request.POST, "departure")).project
        erase_words_left(Actor.of(request), left)
        messages.success(request, f"Your words in {left} are erased.")
        return redirect("account")
    shown = _forms(request, person)
    if request.method == "POST" and (form := one_of(request.POST, "action", shown)).is_valid():
        update_session_auth_hash(request, form.save())
        lift_lockout(username=person.username)
        messages.success(request, "Saved.")
        return redirect("account")
    notices = paginate(request, SecurityNotice.objects.filter(person=person).order_by("-pk"), 10)
    context = {
        "forms": shown,
        "themes": THEMES,
        "sends_email": settings.EMAIL_CONFIGURED,
        "has_sign_on": bool(settings.OIDC_ISSUER),
        "departures": departures.select_related("project").order_by("project__slug"),
        "page": notices,
    }
    response = render(request, "account/account.html", context, status=422 if request.POST else 200)
    if notices.rows and notices.number == 1:
        _remember(request, response, notices_cookie(person), str(notices.rows[0].pk))
    return response


@require_POST
def choose_theme(request: HttpRequest) -> HttpResponse:
    response = redirect("account")
    _remember(request, response, "theme", cleaned(ThemeForm(request.POST))["theme"])
    return response


@login_not_required
@page_with_forms
def ask_for_reset(request: HttpRequest) -> HttpResponse:
    form = ResetRequestForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        context = {"form": form, "sends_email": settings.EMAIL_CONFIGURED}
        return render(request, "account/reset.html", context)
    if not settings.EMAIL_CONFIGURED:
        raise InvalidInput("This server sends no email. Ask its operator for a sign-in link.")
    request_password_reset(form.cleaned_data["email"])
    messages.success(request, "If an account has that address, a link is on its way to it.")
    return redirect("login")


class ChooseNewPassword(SuccessMessageMixin[Any], auth.PasswordResetConfirmView):
    template_name = "account/new_password.html"
    success_url = reverse_lazy("login")
    success_message = "Your password is saved. Sign in with it."

    def form_valid(self, form: Any) -> HttpResponse:
        lift_lockout(username=form.user.username)
        return super().form_valid(form)


class SignIn(auth.LoginView):
    def get_context_data(self, **extra: Any) -> dict[str, Any]:
        return super().get_context_data(has_sign_on=bool(settings.OIDC_ISSUER), **extra)
