"""A form that is sent twice is carried out once.

Django masks the CSRF token afresh for each page that it renders, so the token names the page that
was on the screen. The same fields from the same page, twice in a row, are one submission.
"""

import time
from datetime import timedelta
from http import HTTPStatus

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from learning.errors import Conflict
from learning.models import Submission
from learning.views.middleware import error_page

REMEMBERED = timedelta(hours=1)
# After this long with no answer, the process that took the submission is presumed dead.
LEASE = timedelta(minutes=1)
PATIENCE_SECONDS = 10


def _digest(*parts: object) -> str:
    """Keyed, because a form can hold a password."""
    return salted_hmac(__name__, repr(parts), algorithm="sha256").hexdigest()


def _claim(page: str, fields: str) -> tuple[Submission, bool]:
    """The submission and whether it is new. It waits while the same one is being carried out."""
    now, give_up_at = timezone.now(), time.monotonic() + PATIENCE_SECONDS
    stale = Submission.objects.filter(created_at__lt=now - REMEMBERED)
    stale |= Submission.objects.filter(created_at__lt=now - LEASE, location="")
    (stale | Submission.objects.filter(page=page).exclude(fields=fields)).delete()
    while True:
        submission, is_new = Submission.objects.get_or_create(page=page, fields=fields)
        if is_new or submission.location or time.monotonic() > give_up_at:
            return submission, is_new
        time.sleep(0.05)


def _location(request: HttpRequest, response: HttpResponse) -> str:
    """Where a repeat is sent. Empty if it should run again."""
    if response.cookies or request.session.modified:
        # The browser may have dropped this answer for the repeat's, and the cookie with it.
        return ""
    if response.status_code == HTTPStatus.CREATED:
        return request.get_full_path()
    return response.get("Location", "")


class ResubmissionMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *_: object) -> HttpResponse | None:
        is_form = request.method == "POST" and not request.path.startswith("/api/")
        token = request.POST.get("csrfmiddlewaretoken", "") if is_form else ""
        if len(token) != CSRF_TOKEN_LENGTH:
            return None
        files = [(file.name, file.size) for _, sent in request.FILES.lists() for file in sent]
        fields = _digest(request.get_full_path(), sorted(request.POST.lists()), files)
        submission, is_new = _claim(_digest(token), fields)
        if is_new:
            vars(request)["submission"] = submission.pk
            return None
        if not submission.location:
            return error_page(request, Conflict("You already sent this, and it is still running."))
        messages.info(request, "You sent that twice. It counted once.")
        return HttpResponseRedirect(submission.location)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if pk := vars(request).get("submission"):
            submission = Submission.objects.filter(pk=pk)
            if location := _location(request, response):
                submission.update(location=location)
            else:
                submission.delete()
        return response
