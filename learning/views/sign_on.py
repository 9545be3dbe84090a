"""The two ends of a visit to the sign-on provider. Authlib is imported only when one is made."""

from datetime import timedelta

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_GET

from learning.errors import NotFound
from learning.sign_on.accounts import Profile, account_for
from learning.views.pages import page_with_forms
from learning.views.signing_in import sign_in

# The provider is asked again this often, so that what it has withdrawn ends here too.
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
    from learning.sign_on import provider

    url = provider.authorization_url(request, callback_url)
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
    _callback_url(request)
    from learning.sign_on import provider

    profile = Profile.of(provider.verified_claims(request))
    wish, user = request.session.pop("sign_on", {}), request.user
    linking = user if isinstance(user, User) and user.pk == wish.get("linking") else None
    sign_in(request, account_for(profile, linking))
    request.session.set_expiry(SESSION_LIFETIME)
    is_ours = url_has_allowed_host_and_scheme(
        wish.get("next"), request.get_host(), request.is_secure()
    )
    return HttpResponseRedirect(wish["next"] if is_ours else reverse("projects"))
