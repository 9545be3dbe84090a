"""What views share: fragments, pages of rows, and reading a request."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo
from typing import Any, Generic, TypeVar
from zoneinfo import ZoneInfo

from django.db.models import Model, QuerySet
from django.forms import BaseForm, CharField, ChoiceField, IntegerField
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_http_methods

from learning.accounts.access import Actor, get_project, role_of
from learning.errors import InvalidInput, NotFound
from learning.models import Project, Role

PAGE_SIZE = 50
MAX_DIGITS = 15

page_with_forms = require_http_methods(["GET", "POST"])

Row = TypeVar("Row")
Stored = TypeVar("Stored", bound=Model)


def render_page(
    request: HttpRequest,
    template: str,
    context: Mapping[str, Any],
    *,
    fragments: Sequence[str] = (),
    status: int = 200,
) -> HttpResponse:
    """The whole page, or the partial of that name when htmx targets one of `fragments`."""
    target = request.headers.get("HX-Target")
    name = f"{template}#{target}" if target in fragments else template
    return render(request, name, context, status=status)


def go_back(request: HttpRequest, otherwise: str) -> HttpResponse:
    """Redirects to the page of this site that the form names as `next`."""
    page = request.POST.get("next", "")
    is_ours = page.startswith("/") and page.isprintable()
    return redirect(page if is_ours and url_has_allowed_host_and_scheme(page, None) else otherwise)


def time_zone_of(request: HttpRequest) -> tzinfo:
    """The browser's, which app.js keeps in a cookie."""
    try:
        return ZoneInfo(request.COOKIES.get("time_zone", "UTC"))
    except (KeyError, ValueError, OSError):
        return UTC


def number(data: QueryDict, name: str, default: int | None = None) -> int:
    text = str(data.get(name, "")).strip()
    if not text and default is not None:
        return default
    if not text.isdecimal() or len(text) > MAX_DIGITS:
        raise InvalidInput(f"{name.replace('_', ' ').capitalize()} must be a whole number.")
    return int(text)


def one_of(data: QueryDict, name: str, choices: Mapping[str, Row]) -> Row:
    """The value that the parameter names."""
    try:
        return choices[str(data.get(name, ""))]
    except KeyError:
        raise InvalidInput(f"The {name} must be one of: {', '.join(choices)}.") from None


def id_field() -> IntegerField:
    return IntegerField(min_value=0, max_value=10**MAX_DIGITS)


def text_field() -> CharField:
    """For text whose action says, in its own words, when it is missing or too long."""
    return CharField(required=False)


def choice_field(names: Iterable[str]) -> ChoiceField:
    return ChoiceField(choices=[(name, name) for name in names])


def cleaned(form: BaseForm) -> dict[str, Any]:
    """The form's values, or a refusal that names each field at fault."""
    if form.is_valid():
        return form.cleaned_data
    faults = [
        f"{form[name].label}: {error}" if name in form.fields else str(error)
        for name, errors in form.errors.items()
        for error in errors
    ]
    raise InvalidInput(" ".join(faults))


def changes(form: BaseForm) -> dict[str, Any]:
    return {name: value for name, value in cleaned(form).items() if name in form.changed_data}


def fetch(rows: QuerySet[Stored], **lookup: Any) -> Stored:
    if row := rows.filter(**lookup).first():
        return row
    raise NotFound(f"There is no such {rows.model._meta.verbose_name}.")


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    number: int
    has_more: bool

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def paginate(
    request: HttpRequest, rows: QuerySet[Any, Row] | Sequence[Row], size: int = PAGE_SIZE
) -> Page[Row]:
    """It never counts, so a page costs the same in a table of millions."""
    page = max(number(request.GET, "page", 1), 1)
    found = list(rows[(page - 1) * size : page * size + 1])
    return Page(found[:size], page, has_more=len(found) > size)


def project_page(request: HttpRequest, slug: str, to_change: Role) -> tuple[Actor, Project]:
    """For a page that everyone in the project reads, and whose forms take a role."""
    actor = Actor.of(request)
    return actor, get_project(actor, slug, Role.VIEWER if request.method == "GET" else to_change)


def project_context(actor: Actor, project: Project) -> dict[str, Any]:
    role = role_of(actor, project) or 0
    return {"project": project, "is_member": role >= Role.MEMBER, "is_admin": role >= Role.ADMIN}
