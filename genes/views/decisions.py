"""Deciding the items of the inbox, one or many at a time."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from genes.actions import answers, teaching, trial
from genes.models import Hit, Invitation, Message
from genes.queries.figures import Scope
from genes.queries.invitations import choices_of, with_subjects
from genes.views.approval_rows import approval_rows
from genes.views.forms import AnswerForm, Item, SelectionForm, SuggestionForm
from learning import approvals
from learning.accounts.access import Actor, visible_projects
from learning.errors import Conflict, GeneTreeError, NotFound
from learning.models import Approval
from learning.views.approvals import DECISIONS as APPROVAL_DECISIONS
from learning.views.pages import cleaned, fetch, go_back


def _invitation(actor: Actor, invitation_id: int) -> Invitation:
    visible = Scope(actor, visible_projects(actor)).invitations()
    return fetch(with_subjects(visible), pk=invitation_id)


def _suggestion(actor: Actor, message_id: int) -> Message:
    own = Message.objects.filter(person=actor.person, project__in=visible_projects(actor))
    return fetch(own, pk=message_id)


@require_POST
def answer_invitation(request: HttpRequest, invitation_id: int) -> HttpResponse:
    actor = Actor.of(request)
    invitation = _invitation(actor, invitation_id)
    choice = cleaned(AnswerForm(request.POST))["choice"]
    answers.answer_invitation(actor, invitation, choice)
    messages.success(request, f"Answered: {choices_of(invitation)[choice]}.")
    return go_back(request, "inbox")


@require_POST
def answer_suggestion(request: HttpRequest, message_id: int) -> HttpResponse:
    actor = Actor.of(request)
    message = _suggestion(actor, message_id)
    is_rule = cleaned(SuggestionForm(request.POST))["answer"] == "yes"
    teaching.answer_suggestion(actor, message, is_rule=is_rule)
    messages.success(request, "It is on its way to the tree." if is_rule else "Dismissed.")
    return go_back(request, "inbox")


def _decide_approval(actor: Actor, item: Item, choice: str, reason: str) -> None:
    approval = approvals.get_approval(actor, item.id)
    if choice == "approve" and approval.state == Approval.State.OPEN:
        [row] = approval_rows([approval])
        if row.change.open_because:
            raise Conflict(row.change.open_because)
    APPROVAL_DECISIONS[choice](actor, approval, item.basis, reason)


def _decide_question(actor: Actor, item: Item, choice: str, reason: str) -> None:
    answers.answer_invitation(actor, _invitation(actor, item.id), choice)


def _decide_hit(actor: Actor, item: Item, choice: str, reason: str) -> None:
    trial.mark_hit(actor, fetch(Hit.objects.filter(held_for=actor.person), pk=item.id), choice)


def _decide_suggestion(actor: Actor, item: Item, choice: str, reason: str) -> None:
    teaching.answer_suggestion(actor, _suggestion(actor, item.id), is_rule=choice == "yes")


class Decision(NamedTuple):
    """`done` says, for each choice, what became of the items."""

    decide: Callable[[Actor, Item, str, str], None]
    done: dict[str, str]


DECISIONS = {
    "approvals": Decision(_decide_approval, {"approve": "approved", "deny": "denied"}),
    "questions": Decision(_decide_question, {"accept": "accepted", "decline": "declined"}),
    "hits": Decision(_decide_hit, {"real": "marked real", "false": "marked false"}),
    "suggestions": Decision(_decide_suggestion, {"yes": "made into rules", "no": "dismissed"}),
}


@require_POST
def decide_selected(request: HttpRequest, kind: str) -> HttpResponse:
    """Each item is decided by itself, so one that has changed holds up no other."""
    if kind not in DECISIONS:
        raise NotFound("The inbox has no such section.")
    actor, decision = Actor.of(request), DECISIONS[kind]
    sent = cleaned(SelectionForm(request.POST, choices=decision.done))
    refusals = Counter[str]()
    for item in sent["item"]:
        try:
            decision.decide(actor, item, sent["choice"], sent["reason"])
        except GeneTreeError as refusal:
            refusals[str(refusal)] += 1
    if decided := len(sent["item"]) - refusals.total():
        messages.success(request, f"{decided} {decision.done[sent['choice']]}.")
    for reason, count in refusals.items():
        messages.error(request, f"{count} not decided. {reason}")
    return go_back(request, "inbox")
