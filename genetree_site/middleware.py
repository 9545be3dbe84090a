"""What every request passes before a page or the API sees it."""

import logging
import time
from collections.abc import Callable
from ipaddress import ip_address

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.core.handlers.exception import response_for_exception
from django.http import HttpRequest, HttpResponse
from django.urls import resolve

from genetree_site import health
from genetree_site.failures import API_PREFIX, refusal, route_of
from genetree_site.limits import MAX_URL, RateLimit, TooManyRequests, require_body_within
from learning.errors import GeneTreeError

logger = logging.getLogger("genetree_site.requests")

OPEN_API_PATHS = ("/api/v1/device-logins", "/api/v1/docs", "/api/v1/openapi.json")
# Checking a password is slow on purpose.
COST_OF_ANONYMOUS_FORM = 10


class Middleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response


def _is_trusted_proxy(address: str) -> bool:
    try:
        return any(ip_address(address) in network for network in settings.TRUSTED_PROXIES)
    except ValueError:
        return False


def _apply_proxy_headers(request: HttpRequest) -> None:
    meta = request.META
    if not _is_trusted_proxy(meta.get("REMOTE_ADDR", "")):
        meta.pop("HTTP_X_FORWARDED_PROTO", None)
        return
    # Each proxy appends its peer, so what stands left of an untrusted one may be forged.
    for hop in reversed(meta.get("HTTP_X_FORWARDED_FOR", "").split(",")):
        try:
            meta["REMOTE_ADDR"] = str(ip_address(hop.strip()))
        except ValueError:
            break
        if not _is_trusted_proxy(meta["REMOTE_ADDR"]):
            break


class RequestMiddleware(Middleware):
    """Answers probes, finds out who is calling, and logs and counts each request."""

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if len(request.path_info) + len(request.META.get("QUERY_STRING", "")) > MAX_URL:
            return refusal(request, 414, f"A URL can be at most {MAX_URL:,} characters long.")
        # Probes come over plain HTTP, addressed to whatever name the machine has.
        if probe := health.PROBES.get(request.path_info):
            return probe(request)
        started = time.perf_counter()
        _apply_proxy_headers(request)
        try:
            request.get_host()
        except DisallowedHost:
            advice = "GeneTree does not know this host name. Set GENETREE_PUBLIC_URL to it."
            response = refusal(request, 400, advice)
        else:
            response = self.get_response(request)
        _record(request, response.status_code, time.perf_counter() - started)
        return response


def _record(request: HttpRequest, status: int, seconds: float) -> None:
    route = route_of(request)
    if settings.METRICS_TOKEN:
        from genetree_site.metrics import REQUEST_SECONDS

        REQUEST_SECONDS.labels(route, status).observe(seconds)
    facts = {
        "method": request.method,
        "route": route,
        "status": status,
        "milliseconds": round(seconds * 1000, 1),
        "address": request.META.get("REMOTE_ADDR"),
    }
    logger.info("%(method)s %(route)s %(status)d %(milliseconds).1f ms", facts, extra=facts)


class _Limited(Middleware):
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        super().__init__(get_response)
        self.known = RateLimit(settings.REQUESTS_PER_MINUTE)
        self.anonymous = RateLimit(settings.ANONYMOUS_REQUESTS_PER_MINUTE)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            return self.serve(request)
        except TooManyRequests as error:
            return refusal(request, error.status, str(error), error.seconds)
        except GeneTreeError as error:
            return refusal(request, error.status, str(error))

    def serve(self, request: HttpRequest) -> HttpResponse:
        raise NotImplementedError

    def limit_anonymous(self, request: HttpRequest, cost: int = 1) -> None:
        self.anonymous.spend(request.META.get("REMOTE_ADDR"), cost)
        require_body_within(request, settings.MAX_ANONYMOUS_BODY)


def _call_endpoint(request: HttpRequest) -> HttpResponse:
    try:
        match = request.resolver_match = resolve(request.path_info)
        response: HttpResponse = match.func(request, *match.args, **match.kwargs)
    except Exception as error:
        response = response_for_exception(request, error)
    response["Content-Security-Policy"] = "default-src 'none'; frame-ancestors 'none'"
    if not response.streaming:
        response["Content-Length"] = len(response.content)
    return response


class ApiMiddleware(_Limited):
    """Limits the API's callers, and words Django's own refusals as JSON.

    A request with a token skips the middleware below this one, which is there for browsers.
    """

    def serve(self, request: HttpRequest) -> HttpResponse:
        if not request.path_info.startswith(API_PREFIX):
            return self.get_response(request)
        if request.path_info.startswith(OPEN_API_PATHS):
            self.limit_anonymous(request)
            response = self.get_response(request)
        else:
            self.known.spend(hash(request.META.get("HTTP_AUTHORIZATION")))
            # Imports stream their body. Django refuses a large one that is read whole.
            require_body_within(request, settings.MAX_UPLOAD)
            response = _call_endpoint(request)
        if response.status_code == 401:
            self.anonymous.spend(request.META.get("REMOTE_ADDR"))
            response["WWW-Authenticate"] = "Bearer"
        elif response.status_code == 405:
            allowed = response["Allow"]
            response = refusal(request, 405, f"This endpoint takes only {allowed}.")
            response["Allow"] = allowed
        return response


class PageLimitsMiddleware(_Limited):
    def serve(self, request: HttpRequest) -> HttpResponse:
        if request.path_info.startswith(API_PREFIX):
            return self.get_response(request)
        if request.user.is_authenticated:
            self.known.spend(request.user.pk)
            is_upload = request.content_type == "multipart/form-data"
            limit = settings.MAX_UPLOAD if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
            require_body_within(request, limit)
        else:
            self.limit_anonymous(request, COST_OF_ANONYMOUS_FORM if request.method == "POST" else 1)
        return self.get_response(request)
