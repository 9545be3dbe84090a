"""What the pages of one target have in common."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.views.decorators.http import require_http_methods

from learning.accounts.access import Actor, role_of
from learning.models import Role
from learning.pipeline.models import Target
from learning.pipeline.targets import GENES_TARGET, get_target, require_editor
from learning.views.pages import render_page

TABS = {
    "Overview": "",
    "Experiences": "experiences/",
    "Rewards": "rewards/",
    "Suite": "suite/",
    "Runs": "runs/",
    "Imports": "imports/",
    "Settings": "settings/",
}
View = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class TargetRequest:
    request: HttpRequest
    actor: Actor
    target: Target

    @property
    def is_post(self) -> bool:
        return self.request.method == "POST"

    @property
    def action(self) -> str:
        """The button that was pressed, where a page has several."""
        return self.request.POST.get("action", "")

    def has_role(self, role: Role) -> bool:
        held = role_of(self.actor, self.target.project) or Role.VIEWER
        return held >= role and self.target.name != GENES_TARGET

    def url(self, path: str = "") -> str:
        return self.target.get_absolute_url() + path

    def render(self, template: str, tab: str, context: Mapping[str, Any]) -> HttpResponse:
        is_genes = self.target.name == GENES_TARGET
        shared = {
            "project": self.target.project,
            "target": self.target,
            "target_url": self.url(),
            "tabs_of_target": {} if is_genes else TABS,
            "tab": tab,
            "is_member": self.has_role(Role.MEMBER),
            "is_admin": self.has_role(Role.ADMIN),
        }
        page = f"pipeline/{template}.html"
        return render_page(self.request, page, {**shared, **context}, fragments=["status"])


def target_page(*methods: str, to_post: Role = Role.MEMBER) -> Callable[[View], View]:
    """Gives the view a `TargetRequest`, with the role checked before any form is read."""

    def decorate(function: View) -> View:
        @require_http_methods(list(methods))
        @wraps(function)
        def page(request: HttpRequest, slug: str, name: str, **path: Any) -> HttpResponseBase:
            actor = Actor.of(request)
            view = TargetRequest(request, actor, get_target(actor, slug, name))
            if view.is_post:
                require_editor(actor, view.target, to_post)
            return function(view, **path)

        return page

    return decorate
