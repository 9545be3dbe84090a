"""The two ends of a visit to the sign-on provider. Authlib is imported only when one is made."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

from learning.errors import NotFound
from learning.models import Identity
from learning.sign_on.accounts import Profile, account_for
from learning.views.pages import page_with_forms
from learning.views.signing_in import sign_in

SESSION_LIFETIME = timedelta(hours=12)


def _callback_url(request: HttpRequest) -> str:
    if not settings.OIDC_ISSUER:
        raise NotFound("This server has no single sign-on.")
    path = reverse("sign-on-callback")
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


@login_not_required
@page_with_forms
def start(request: HttpRequest) -> HttpResponse:
    """A GET signs in. A POST links the account that is signed in."""
    callback_url = _callback_url(request)
    from learning.sign_on.provider import Provider

    url = Provider().authorization_url(request, callback_url, consent=False)
    is_linking = request.method == "POST"
    request.session["sign_on"] = {
        "linking": request.user.pk if is_linking else None,
        "next": reverse("account") if is_linking else request.GET.get("next", ""),
    }
    if not is_linking:
        return redirect(url)
    # The content security policy lets no form be redirected to another site.
    response = render(request, "account/sign_on.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response


@login_not_required
@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    callback_url = _callback_url(request)
    from learning.sign_on.provider import Provider

    wish, user = request.session.pop("sign_on", {}), request.user
    if wish.get("asked_consent") and "error" in request.GET:
        return _go_on(request, wish)  # They are signed in, and only declined the refresh token.
    provider = Provider()
    claims, grant = provider.finish_sign_in(request)
    linking = user if isinstance(user, User) and user.pk == wish.get("linking") else None
    person = account_for(Profile.of(claims), grant.encrypted() if grant else "", linking)
    sign_in(request, person)
    request.session.set_expiry(SESSION_LIFETIME)
    has_grant = Identity.objects.filter(person=person).exclude(grant="").exists()
    if has_grant or wish.get("asked_consent") or not provider.can_refresh:
        return _go_on(request, wish)
    # The standard wants consent for a refresh token. It is not asked for at first, because some
    # providers need none, and then refuse it to everyone but their administrators.
    request.session["sign_on"] = {"next": wish.get("next"), "asked_consent": True}
    return redirect(provider.authorization_url(request, callback_url, consent=True))


def _go_on(request: HttpRequest, wish: dict[str, Any]) -> HttpResponse:
    page = wish.get("next") or ""
    is_ours = url_has_allowed_host_and_scheme(page, request.get_host(), request.is_secure())
    return HttpResponseRedirect(page if is_ours else reverse("projects"))
