"""The page on which an approval is reviewed and decided."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.core.exceptions import ObjectDoesNotExist
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from learning import approvals
from learning.accounts.access import Actor, require_role, role_of
from learning.errors import InvalidInput, NotFound
from learning.models import Approval, Role
from learning.views.pages import choice_field, cleaned, page_with_forms, text_field

DECISIONS = {"approve": approvals.approve, "deny": approvals.deny}


class BasisForm(forms.Form):
    """A decision, with the revision and baseline that were on the screen."""

    revision = text_field()
    baseline = text_field()

    @property
    def basis(self) -> approvals.Basis:
        return approvals.Basis(self.cleaned_data["revision"], self.cleaned_data["baseline"])


class DecisionForm(BasisForm):
    action = choice_field(DECISIONS)
    reason = text_field()


def with_titles(listed: Iterable[Approval]) -> list[tuple[Approval, str]]:
    """With one query for each kind of subject."""
    rows = list(listed)
    titles = {
        kind: approvals.SUBJECTS[kind].titles(
            [a.subject_id for a in rows if a.subject_kind == kind]
        )
        for kind in {approval.subject_kind for approval in rows}
    }
    return [(a, titles[a.subject_kind].get(a.subject_id, "(erased)")) for a in rows]


def _queue_position(request: HttpRequest, approval: Approval) -> dict[str, Any]:
    """What waits and what is on trial are separate queues, so nobody runs on into the second."""
    queue = approvals.decidable_approvals(Actor.of(request)).filter(earned=approval.earned)
    if slug := request.GET.get("project"):
        queue = queue.filter(project__slug=slug)
    ids = list(queue.values_list("pk", flat=True))
    if approval.pk not in ids:
        return {}
    at = ids.index(approval.pk)
    return {
        "position": at + 1,
        "total": len(ids),
        "previous": ids[at - 1] if at else None,
        "next": ids[at + 1] if at + 1 < len(ids) else None,
    }


@page_with_forms
def review(request: HttpRequest, approval_id: int) -> HttpResponse:
    actor = Actor.of(request)
    approval = approvals.get_approval(actor, approval_id)
    if request.method == "GET":
        return _show(request, approval)
    require_role(actor, approval.project, Role.ADMIN)
    form = DecisionForm(request.POST)
    decide, position = DECISIONS[cleaned(form)["action"]], _queue_position(request, approval)
    try:
        decide(actor, approval, form.basis, form.cleaned_data["reason"])
    except (approvals.StaleApproval, InvalidInput) as refusal:
        messages.error(request, str(refusal))
        return _show(request, approval, refusal.status)
    messages.success(request, "Approved." if decide is approvals.approve else "Denied.")
    following = position.get("next") or position.get("previous")
    if following:
        return redirect(reverse("approval", args=[following], query=request.GET))
    return redirect(reverse("inbox", query=request.GET))


def _show(request: HttpRequest, approval: Approval, status: int = 200) -> HttpResponse:
    actor, subject = Actor.of(request), approvals.SUBJECTS[approval.subject_kind]
    try:
        # The basis is read first: if the subject moves meanwhile, the decision is refused.
        basis = subject.basis(approval.subject_id)
        context = subject.context(approval)
    except ObjectDoesNotExist:
        raise NotFound("What this approval was about was erased or taken back.") from None
    is_admin = role_of(actor, approval.project) == Role.ADMIN
    context |= {
        "project": approval.project,
        "approval": approval,
        "approval_title": with_titles([approval])[0][1],
        "subject_template": subject.template,
        "basis": basis,
        "queue": _queue_position(request, approval),
        "is_admin": is_admin,
        "objection": approvals.why_not_approve(actor, approval)
        if is_admin
        else "Only an admin of this project can decide.",
    }
    return render(request, "approval.html", context, status=status)
