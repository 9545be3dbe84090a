"""The protocol, through Authlib: discovery, the code flow with PKCE, and refreshing a grant."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth, OAuthError
from django.conf import settings
from django.http import HttpRequest
from requests import RequestException

from learning.errors import GeneTreeError, NotAllowed
from learning.sign_on.grants import Grant

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10
# Any other error is about the provider or this client, and says nothing of the person.
GRANT_ENDED = ("invalid_grant", "access_denied")


class ProviderUnavailable(GeneTreeError):
    status = 503


class GrantEnded(Exception):
    """The person was removed or signed out at the provider, or their grant expired."""


def _client() -> Any:
    client = OAuth().register(
        "provider",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET or None,
        server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "code_challenge_method": "S256",
            "default_timeout": TIMEOUT_SECONDS,
        },
    )
    named = str(client.load_server_metadata().get("issuer"))
    if named.rstrip("/") != settings.OIDC_ISSUER.rstrip("/"):
        raise ProviderUnavailable(
            f"The provider calls itself {named}, which is not GENETREE_OIDC_ISSUER."
        )
    return client


@contextmanager
def _explaining_failures() -> Iterator[None]:
    try:
        yield
    except RequestException as error:
        answer = error.response
        cause = type(error).__name__ if answer is None else f"HTTP {answer.status_code}"
        logger.error("The sign-on provider failed: %s.", cause)
        raise ProviderUnavailable(
            f"The sign-on provider is not answering ({cause}). Try again in a moment."
        ) from None
    except AuthlibBaseError as error:
        # Anyone can put an error into the callback's URL, so only its code is shown.
        code = error.error if error.error and error.error.isidentifier() else "unknown"
        logger.warning("A sign-on was refused: %s.", code)
        raise NotAllowed(f"The sign-on was refused ({code[:40]}). Start it again.") from None


class Provider:
    """One is made for each sign-in or round of checks, so the provider's keys are never stale."""

    def __init__(self) -> None:
        with _explaining_failures():
            self.client = _client()
        self.metadata = self.client.server_metadata
        self.expected = {"aud": {"essential": True, "values": [settings.OIDC_CLIENT_ID]}}

    @property
    def can_refresh(self) -> bool:
        return "refresh_token" in self.metadata.get("grant_types_supported", ())

    def authorization_url(self, request: HttpRequest, callback_url: str, *, consent: bool) -> str:
        scopes = settings.OIDC_SCOPES.split()
        if "offline_access" in self.metadata.get("scopes_supported", ()):
            scopes.append("offline_access")
        # Google has `access_type` in place of that scope. Other providers ignore it.
        asked = {"scope": " ".join(dict.fromkeys(scopes)), "access_type": "offline"}
        asked |= {"prompt": "consent"} if consent else {}
        with _explaining_failures():
            return str(self.client.authorize_redirect(request, callback_url, **asked).url)

    def finish_sign_in(self, request: HttpRequest) -> tuple[dict[str, Any], Grant | None]:
        """What the provider says of the person who has come back from it."""
        with _explaining_failures():
            token = self.client.authorize_access_token(request, claims_options=self.expected)
        if not token.get("userinfo"):
            raise NotAllowed("The provider sent no ID token. GENETREE_OIDC_SCOPES needs openid.")
        signed, refresh_token = dict(token["userinfo"]), token.get("refresh_token")
        grant = Grant(refresh_token, signed) if refresh_token else None
        return _merged(signed, self._user_info(token)), grant

    def refresh(self, grant: Grant) -> tuple[dict[str, Any], Grant]:
        """The new tokens, and the grant that replaces this one, which may now be used up."""
        with _explaining_failures():
            try:
                token = self.client.fetch_access_token(
                    grant_type="refresh_token", refresh_token=grant.refresh_token
                )
            except OAuthError as error:
                if error.error in GRANT_ENDED:
                    raise GrantEnded from None
                raise
        return token, replace(grant, refresh_token=token.get("refresh_token", grant.refresh_token))

    def refreshed_claims(self, token: dict[str, Any], grant: Grant) -> dict[str, Any]:
        with _explaining_failures():
            signed = self.client.parse_refreshed_id_token(token, grant.claims, self.expected)
        more = self._user_info(token | {"userinfo": grant.claims})
        # A refresh need not bring an ID token. The user info is then newer than the first one.
        first = {name: value for name, value in grant.claims.items() if name not in more}
        return _merged(dict(signed or first), more)

    def _user_info(self, token: dict[str, Any]) -> dict[str, Any]:
        """Some providers keep groups and addresses out of the ID token."""
        if not self.metadata.get("userinfo_endpoint"):
            return {}
        with _explaining_failures():
            return dict(self.client.userinfo(token=token))


def _merged(signed: dict[str, Any], more: dict[str, Any]) -> dict[str, Any]:
    claims = more | signed
    # An address and the word that it is verified must come from the same place.
    if "email_verified" in more:
        claims |= {"email": more.get("email"), "email_verified": more["email_verified"]}
    return claims
