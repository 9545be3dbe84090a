from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.cache import add_never_cache_headers, patch_vary_headers
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import urlencode
from django_htmx.http import HttpResponseClientRedirect

from learning.errors import GeneTreeError, InvalidInput

HEADINGS = {403: "Not allowed", 404: "Not found", 409: "That cannot be done now", 413: "Too large"}
# Form fields that carry a page's own bookkeeping, or a secret.
NOT_TYPED = (
    *("csrfmiddlewaretoken", "password", "secret"),
    *("action", "next", "revision", "baseline", "initial-", "seen", "shown", "item"),
)


def _typed(request: HttpRequest) -> list[tuple[str, str]]:
    return [
        (name.replace("_", " "), str(text))
        for name, text in request.POST.items()
        if text and not any(word in name for word in NOT_TYPED)
    ]


def error_page(request: HttpRequest, error: GeneTreeError) -> HttpResponse:
    """htmx shows the bare message over the untouched page; a whole page repeats what was typed."""
    if "HX-Request" in request.headers:
        return HttpResponse(str(error), "text/plain; charset=utf-8", error.status)
    context = {
        "heading": HEADINGS.get(error.status, "That did not work"),
        "explanation": str(error),
        "typed": _typed(request),
    }
    return render(request, "error.html", context, status=error.status)


class PageMiddleware(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if request.path.startswith("/api/"):
            return None
        sent = [request.path, *request.GET.values(), *request.POST.values()]
        if any("\0" in text for text in sent):
            return error_page(request, InvalidInput("Text cannot hold a NUL character."))
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return error_page(request, error) if isinstance(error, GeneTreeError) else None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if not response.get("Content-Type", "").startswith("text/html"):
            return response
        if "HX-Request" in request.headers and _asks_to_sign_in(response):
            # Otherwise the sign-in page would be swapped into a corner of this one.
            page = urlencode({"next": request.headers.get("HX-Current-URL", "/")})
            return HttpResponseClientRedirect(f"{reverse('login')}?{page}")
        patch_vary_headers(response, ["HX-Request", "HX-Target"])
        # Erased words must not live on in a browser's cache.
        add_never_cache_headers(response)
        return response


def _asks_to_sign_in(response: HttpResponse) -> bool:
    is_redirect = response.status_code == HTTPStatus.FOUND
    return is_redirect and response["Location"].startswith(f"{reverse('login')}?")
