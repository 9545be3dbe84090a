"""Requests to addresses that users choose, held to the operator's allow-list."""

import base64
import hmac
import json
import time
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote
from uuid import uuid4

from django.conf import settings

from learning.errors import GeneTreeError, InvalidInput

if TYPE_CHECKING:
    import httpx

MAX_ANSWER_BYTES = 1_000_000
TEMPORARY_STATUSES = (408, 429, 502, 503, 504)


class OutboundFailure(GeneTreeError):
    """`is_outage` tells a service that is down from one that refused this request."""

    status = 502

    def __init__(self, message: str, *, is_outage: bool) -> None:
        super().__init__(message)
        self.is_outage = is_outage


def _parse(url: str) -> "httpx.URL":
    # The parser that sends the request also decides on it, so the two cannot disagree.
    import httpx

    try:
        parsed = httpx.URL(url)
        # An international name is decoded only when it is read.
        return parsed if parsed.host else httpx.URL()
    except (httpx.InvalidURL, UnicodeError):
        return httpx.URL()


def is_web_address(url: str) -> bool:
    return _parse(url).scheme in ("http", "https")


def _covers(entry: str, url: "httpx.URL") -> bool:
    allowed = _parse(entry if "://" in entry else f"{url.scheme}://{entry}")
    same_origin = (allowed.scheme, allowed.host, allowed.port) == (url.scheme, url.host, url.port)
    return same_origin and f"{url.path}/".startswith(f"{allowed.path.rstrip('/')}/")


def require_allowed(url: str) -> None:
    """An entry of the list is `host`, `host:port`, or a URL that covers the paths below it."""
    parsed = _parse(url)
    climbs = ".." in unquote(parsed.path).replace("\\", "/").split("/")
    if not is_web_address(url) or parsed.userinfo or climbs:
        raise InvalidInput("An address is a plain http:// or https:// URL with no password in it.")
    if not any(_covers(entry, parsed) for entry in settings.OUTBOUND_ALLOW_LIST):
        raise InvalidInput(
            f"This address on {parsed.netloc.decode()} is not on the server's allow-list. "
            "Its operator can add it to GENETREE_OUTBOUND_ALLOW_LIST."
        )


def _signed(secret: str, message_id: str, payload: bytes) -> dict[str, str]:
    """The headers of the Standard Webhooks scheme, which has verifiers in most languages."""
    is_encoded = secret.startswith("whsec_")
    key = base64.b64decode(secret.removeprefix("whsec_")) if is_encoded else secret.encode()
    timestamp = str(int(time.time()))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + payload, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
    }


@cache
def _client() -> "httpx.Client":
    from http.cookiejar import CookieJar, DefaultCookiePolicy

    import httpx

    # Projects share this client, so nothing that one is sent may travel with another's request.
    no_cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    return httpx.Client(cookies=no_cookies, headers={"Accept-Encoding": "identity"})


def post_json(
    url: str,
    body: Any,
    *,
    secret: str = "",
    headers: Mapping[str, str] | None = None,
    timeout: float = 10,
    from_operator: bool = False,
) -> bytes:
    """Returns the body of a 2xx answer; anything else, a redirect too, is an `OutboundFailure`.

    With a secret the request is signed, under the `webhook-id` header if one is given.
    An address from the operator's own settings need not be on the allow-list.
    """
    import httpx

    if not from_operator:
        require_allowed(url)
    payload = json.dumps(body).encode()
    sent = {"Content-Type": "application/json", **(headers or {})}
    if secret:
        sent |= _signed(secret, sent.get("webhook-id") or uuid4().hex, payload)
    # Messages name the host alone: a webhook's path is often its password.
    host, give_up_at = _parse(url).netloc.decode(), time.monotonic() + timeout
    try:
        with _client().stream("POST", url, content=payload, headers=sent, timeout=timeout) as reply:
            return _read(reply, host, give_up_at)
    except httpx.HTTPError as error:
        cause = f"{host} did not answer ({type(error).__name__})."
        raise OutboundFailure(cause, is_outage=True) from None


def _read(reply: "httpx.Response", host: str, give_up_at: float) -> bytes:
    if not reply.is_success:
        is_outage = reply.status_code in TEMPORARY_STATUSES
        raise OutboundFailure(f"{host} answered {reply.status_code}.", is_outage=is_outage)
    answer = bytearray()
    for chunk in reply.iter_raw():
        answer += chunk
        if len(answer) > MAX_ANSWER_BYTES:
            raise OutboundFailure(f"{host} answered more than 1 MB.", is_outage=False)
        if time.monotonic() > give_up_at:
            raise OutboundFailure(f"{host} answered too slowly.", is_outage=True)
    return bytes(answer)
