from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_GET

from learning import links


def sign_in(request: HttpRequest, person: User) -> None:
    login(request, person, "django.contrib.auth.backends.ModelBackend")


@login_not_required
@require_GET
def sign_in_by_link(request: HttpRequest, secret: str) -> HttpResponse:
    sign_in(request, links.redeem_sign_in_link(secret))
    return redirect("/")
