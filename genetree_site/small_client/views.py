from pathlib import Path

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from genetree_site.small_client.wheel import build_wheel, wheel_name
from learning.accounts.links import absolute_url


@login_not_required
@require_GET
def installer(request: HttpRequest) -> HttpResponse:
    source = Path(__file__).with_name("install.py").read_text()
    wheel_url = absolute_url(f"/client/{wheel_name()}")
    return HttpResponse(f"{source}\n\nmain({wheel_url!r})\n", "text/plain; charset=utf-8")


@login_not_required
@require_GET
def wheel(request: HttpRequest) -> HttpResponse:
    return HttpResponse(build_wheel(), "application/zip")
