"""A person's own tokens, and the agents' tokens of a project."""

from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from learning.accounts.access import Actor, get_project
from learning.accounts.tokens import create_token, revoke_token
from learning.forms import TokenForm
from learning.models import Token
from learning.views.pages import cleaned, fetch, number, page_with_forms, paginate, project_context


@page_with_forms
def own_tokens(request: HttpRequest) -> HttpResponse:
    owned = Token.objects.filter(owner=Actor.of(request).person)
    return _tokens_page(request, "account/tokens.html", owned, {})


@page_with_forms
def agent_tokens(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    context = project_context(actor, get_project(actor, slug))
    listed = Token.objects.filter(project=context["project"])
    listed = listed if context["is_admin"] else listed.filter(owner=actor.person)
    return _tokens_page(request, "projects/tokens.html", listed, context)


def _tokens_page(
    request: HttpRequest, template: str, listed: QuerySet[Token], context: dict[str, Any]
) -> HttpResponse:
    actor, live = Actor.of(request), listed.filter(revoked_at=None)
    if "token" in request.POST:
        revoke_token(actor, fetch(live, pk=number(request.POST, "token")))
        messages.success(request, "The token is revoked.")
        return redirect(request.path)
    if request.method == "POST":
        label = cleaned(TokenForm(request.POST))["label"]
        # Answered without a redirect, so that the secret is never kept in a session or cookie.
        context["secret"] = create_token(actor, label, context.get("project"))
    context["page"] = paginate(request, live.select_related("owner", "project").order_by("-pk"))
    return render(request, template, context, status=201 if "secret" in context else 200)
