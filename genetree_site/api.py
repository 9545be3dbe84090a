"""The root of the JSON API."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern
from ninja import NinjaAPI
from ninja.errors import ValidationError

from genes.api import router as genes_router
from learning.api import TokenAuth
from learning.api import router as projects_router
from learning.errors import GeneTreeError
from learning.pipeline.api import router as pipeline_router

api = NinjaAPI(title="GeneTree", version="1", auth=TokenAuth(), urls_namespace="api")
for router in projects_router, genes_router, pipeline_router:
    api.add_router("", router)


@api.exception_handler(GeneTreeError)
def refusal(request: HttpRequest, error: GeneTreeError) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=error.status)


@api.exception_handler(ValidationError)
def invalid_request(request: HttpRequest, error: ValidationError) -> HttpResponse:
    problems = (f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors[:10])
    return api.create_response(request, {"detail": "; ".join(problems)}, status=422)


def api_urls() -> tuple[list[Any], str, str]:
    """The API answers to tokens, so it is exempt from the sign-in that pages need."""
    patterns, app_name, namespace = api.urls
    for pattern in patterns:
        assert isinstance(pattern, URLPattern)
        login_not_required(pattern.callback)
    return patterns, app_name, namespace
