"""The answer to a request that is refused, or that the server cannot serve."""

import errno
import logging
import sys

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse, UnreadablePostError
from django.views import defaults

from genetree_site.limits import too_large

logger = logging.getLogger(__name__)

API_PREFIX = "/api/"
RETRY_SECONDS = 5
DISK_FULL = "The server's disk is full. Its admin must free some space; then try again."
DISK_FAILS = "The server cannot write to its disk, which may be full. Tell its admin."
DATABASE_DOWN = "The server's database is unavailable. Try again in a moment."
OUTAGES = {
    "SQLITE_FULL": DISK_FULL,
    "SQLITE_IOERR": DISK_FAILS,
    "SQLITE_READONLY": DISK_FAILS,
    "SQLITE_CANTOPEN": DISK_FAILS,
    "SQLITE_BUSY": "The server's database is busy. Try again in a moment.",
    "53100": DISK_FULL,
}


def refusal(request: HttpRequest, status: int, detail: str, retry_after: int = 0) -> HttpResponse:
    """Needs neither the database nor a session."""
    headers = {"Retry-After": str(retry_after)} if retry_after else {}
    if request.path_info.startswith(API_PREFIX):
        return JsonResponse({"detail": detail}, status=status, headers=headers)
    return HttpResponse(f"{detail}\n", "text/plain; charset=utf-8", status, headers=headers)


def outage(error: BaseException | None) -> str | None:
    """What is wrong around the server, or None if the error is a bug."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return DISK_FULL
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    if sqlite_code := getattr(error.__cause__, "sqlite_errorname", None):
        return OUTAGES.get("_".join(sqlite_code.split("_")[:2]))
    state = getattr(error.__cause__, "sqlstate", None) or ""
    # Class 54 is a statement past one of PostgreSQL's limits: trying again cannot help.
    return None if state.startswith("54") else OUTAGES.get(state, DATABASE_DOWN)


def route_of(request: HttpRequest) -> str:
    """The URL's pattern. Its path can hold a sign-in secret, so that is never logged."""
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


def bad_request(request: HttpRequest, exception: object) -> HttpResponse:
    """Django's own page names no cause."""
    if isinstance(exception, RequestDataTooBig):
        return refusal(request, 413, str(too_large(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)))
    if isinstance(exception, TooManyFieldsSent | TooManyFilesSent):
        fields, files = (
            settings.DATA_UPLOAD_MAX_NUMBER_FIELDS,
            settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        )
        return refusal(request, 413, f"A request has at most {fields:,} fields and {files} files.")
    return refusal(request, 400, "The request's form, encoding or session cannot be read.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path_info.startswith(API_PREFIX):
        return refusal(request, 404, "There is no such endpoint. /api/v1/docs lists them.")
    return defaults.page_not_found(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    if isinstance(sys.exception(), UnreadablePostError):
        return refusal(request, 400, "The request broke off before its end.")
    if cause := outage(sys.exception()):
        logger.error("%s %s: %s", request.method, route_of(request), cause)
        return refusal(request, 503, cause, RETRY_SECONDS)
    logger.exception("%s %s failed.", request.method, route_of(request))
    if request.path_info.startswith(API_PREFIX):
        return refusal(request, 500, "GeneTree has a fault. The server's log says where.")
    return defaults.server_error(request)
