"""The root of the JSON API."""

from itertools import islice
from typing import Any, NoReturn

from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, HttpError

from genes.api import router as genes_router
from genetree_site.failures import bad_request
from genetree_site.limits import LimitedJsonParser
from genetree_site.parameters import refuse_unknown_parameters
from learning.api import TokenAuth
from learning.api import router as projects_router
from learning.devices.api import router as devices_router
from learning.errors import GeneTreeError, InvalidInput
from learning.pipeline.api import router as pipeline_router
from learning.validation import problems_in

PROBLEMS_NAMED = 10


def _describe(source: str, problem: dict[str, Any]) -> str:
    # Fields that are gathered in one of the view's arguments come after its name.
    path = problem["loc"][1:] if source == "body" else problem["loc"][1:] or problem["loc"]
    field = ".".join(map(str, path)) or source
    if problem["type"] == "extra_forbidden":
        return f"There is no field {field[:100]!r}"
    cause = problem["msg"].removeprefix("Value error, ").replace(" after validation", "")
    if cause.startswith("Value should have"):  # Pydantic no longer knows that it is a text.
        cause = cause.replace("Value", "String").replace(" item", " character")
    return f"{field[:200]}: {cause}"


class _Api(NinjaAPI):
    def validation_error_from_error_contexts(self, error_contexts: list[Any]) -> NoReturn:
        described = (
            _describe(context.model.__ninja_param_source__, problem)
            for context in error_contexts
            for problem in problems_in(context.pydantic_validation_error)
        )
        raise InvalidInput("; ".join(islice(described, PROBLEMS_NAMED)))


api = _Api(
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
