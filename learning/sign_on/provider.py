"""The protocol, through Authlib: discovery, the code flow with PKCE, and the ID token's checks."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from authlib.common.errors import AuthlibBaseError
from authlib.integrations.django_client import OAuth
from django.conf import settings
from django.http import HttpRequest
from requests import RequestException

from learning.errors import GeneTreeError, NotAllowed

logger = logging.getLogger(__name__)

TIMEOUT_SECONDS = 10


class ProviderUnavailable(GeneTreeError):
    status = 503


def _client() -> Any:
    """A new one for each step: sign-ins are rare, and so the provider's keys are never stale."""
    client = OAuth().register(
        "provider",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET or None,
        server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": settings.OIDC_SCOPES,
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


def authorization_url(request: HttpRequest, callback_url: str) -> str:
    with _explaining_failures():
        return str(_client().authorize_redirect(request, callback_url).url)


def verified_claims(request: HttpRequest) -> dict[str, Any]:
    """What the provider says of the person who has come back from it."""
    expected = {"aud": {"essential": True, "values": [settings.OIDC_CLIENT_ID]}}
    with _explaining_failures():
        client = _client()
        token = client.authorize_access_token(request, claims_options=expected)
        if not token.get("userinfo"):
            raise NotAllowed("The provider sent no ID token. GENETREE_OIDC_SCOPES needs openid.")
        # Some providers keep groups and addresses out of the ID token.
        has_more = client.server_metadata.get("userinfo_endpoint")
        more = dict(client.userinfo(token=token)) if has_more else {}
    claims = dict(token["userinfo"])
    # An address and the word that it is verified must come from the same place.
    if "email_verified" in more:
        claims |= {"email": more.get("email"), "email_verified": more["email_verified"]}
    return more | claims
