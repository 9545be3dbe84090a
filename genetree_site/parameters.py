"""A query parameter that an endpoint does not take is refused, so that no typo is ignored."""

import re
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from django.http import HttpRequest
from ninja import NinjaAPI

from learning.errors import InvalidInput


def refuse_unknown_parameters(api: NinjaAPI) -> None:
    def decorate(view: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(view)
        def checked(request: HttpRequest, **arguments: Any) -> Any:
            if request.META.get("QUERY_STRING"):
                _check(api, request)
            return view(request, **arguments)

        return checked

    api.add_decorator(decorate)


def _check(api: NinjaAPI, request: HttpRequest) -> None:
    assert request.resolver_match
    known = _documented(api)[
        str(request.method).lower(), _shape(f"/{request.resolver_match.route}")
    ]
    if unknown := sorted(set(request.GET) - set(known)):
        takes = ", ".join(known) or "none"
        raise InvalidInput(
            f"There is no parameter {unknown[0][:100]!r}. This endpoint takes {takes}."
        )


def _shape(path: str) -> str:
    return re.sub(r"<[^>]+>|\{[^}]+\}", "*", path)


@cache
def _documented(api: NinjaAPI) -> dict[tuple[str, str], list[str]]:
    return {
        (method, _shape(path)): [p["name"] for p in operation["parameters"] if p["in"] == "query"]
        for path, operations in api.get_openapi_schema()["paths"].items()
        for method, operation in operations.items()
    }
