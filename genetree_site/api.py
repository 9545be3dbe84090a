"""The root of the JSON API."""

from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError, ValidationError

from genes.api import router as genes_router
from genetree_site.failures import bad_request
from genetree_site.limits import LimitedJsonParser
from genetree_site.parameters import refuse_unknown_parameters
from learning.api import TokenAuth
from learning.api import router as projects_router
from learning.devices.api import router as devices_router
from learning.errors import GeneTreeError
from learning.pipeline.api import router as pipeline_router

api = NinjaAPI(
    title="GeneTree",
    version="1",
    auth=TokenAuth(),
    urls_namespace="api",
    parser=LimitedJsonParser(),
    # Swagger would otherwise send the description to its makers' validator.
    docs=Swagger({"validatorUrl": None}),
)
refuse_unknown_parameters(api)
for router in devices_router, projects_router, genes_router, pipeline_router:
    api.add_router("", router)


@api.exception_handler(GeneTreeError)
def refusal(request: HttpRequest, error: GeneTreeError) -> HttpResponse:
    return api.create_response(request, {"detail": str(error)}, status=error.status)


def _describe(problem: dict[str, Any]) -> str:
    # Ninja starts with where it looked and, for a body, the name of the view's argument.
    source, *path = problem["loc"]
    field = ".".join(map(str, path[1:] if source == "body" else path)) or source
    if problem["type"] == "extra_forbidden":
        return f"There is no field {field[:100]!r}"
    return f"{field[:200]}: {problem['msg'].removeprefix('Value error, ')}"


@api.exception_handler(ValidationError)
def invalid_request(request: HttpRequest, error: ValidationError) -> HttpResponse:
    problems = map(_describe, error.errors[:10])
    return api.create_response(request, {"detail": "; ".join(problems)}, status=422)


api.add_exception_handler(SuspiciousOperation, bad_request)


@api.exception_handler(AuthenticationError)
def unknown_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    detail = "The token is missing, unknown or revoked. Send: Authorization: Bearer TOKEN"
    return api.create_response(request, {"detail": detail}, status=401)


@api.exception_handler(HttpError)
def http_error(request: HttpRequest, error: HttpError) -> HttpResponse:
    # Ninja wraps whatever the parser raises in a refusal that does not say why.
    if isinstance(error.__cause__, GeneTreeError):
        return refusal(request, error.__cause__)
    return api.create_response(request, {"detail": str(error)}, status=error.status_code)
