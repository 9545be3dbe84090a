from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth import views as auth
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.http import require_POST

from learning.accounts.access import Actor
from learning.accounts.links import absolute_url
from learning.errors import InvalidInput
from learning.views.pages import one_of, page_with_forms
from learning.views.signing_in import just_used_a_link

THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
A_YEAR = 365 * 24 * 3600


class EmailForm(forms.ModelForm[User]):
    class Meta:
        model = User
        fields = ["email"]
        help_texts = {"email": "For waiting approvals and for resetting your password."}


@page_with_forms
def account(request: HttpRequest) -> HttpResponse:
    person, action = Actor.of(request).person, request.POST.get("action")
    # A sign-in link is how someone who has forgotten their password gets to set a new one.
    knows_old = person.has_usable_password() and not just_used_a_link(request)
    password_form = PasswordChangeForm if knows_old else SetPasswordForm
    shown: dict[str, Any] = {
        "email": EmailForm(request.POST if action == "email" else None, instance=person),
        "password": password_form(person, request.POST if action == "password" else None),
    }
    for field in shown["password"].fields.values():
        field.widget.attrs.pop("autofocus", None)
    if request.method == "POST" and (form := one_of(request.POST, "action", shown)).is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, f"Your {action} is saved.")
        return redirect("account")
    context = {"forms": shown, "themes": THEMES, "sends_email": settings.EMAIL_CONFIGURED}
    return render(request, "account/account.html", context, status=422 if action else 200)


@require_POST
def choose_theme(request: HttpRequest) -> HttpResponse:
    theme = one_of(request.POST, "theme", {name: name for name in THEMES})
    response = redirect("account")
    response.set_cookie("theme", theme, A_YEAR, secure=request.is_secure(), samesite="Lax")
    return response


class AskForReset(SuccessMessageMixin[Any], auth.PasswordResetView):
    template_name = "account/reset.html"
    email_template_name = "account/reset_email.txt"
    subject_template_name = "account/reset_subject.txt"
    success_url = reverse_lazy("login")
    success_message = "If an account has that address, a link is on its way to it."

    def get_context_data(self, **extra: Any) -> dict[str, Any]:
        return super().get_context_data(sends_email=settings.EMAIL_CONFIGURED, **extra)

    def form_valid(self, form: Any) -> HttpResponse:
        if not settings.EMAIL_CONFIGURED:
            raise InvalidInput("This server sends no email. Ask its operator for a sign-in link.")
        self.extra_email_context = {"site": absolute_url("")}
        return super().form_valid(form)


class ChooseNewPassword(SuccessMessageMixin[Any], auth.PasswordResetConfirmView):
    template_name = "account/new_password.html"
    success_url = reverse_lazy("login")
    success_message = "Your password is saved. Sign in with it."
