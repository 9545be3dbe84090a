"""Everything that this person can decide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from genes.actions import answers, teaching
from genes.models import Hit, Invitation, Message
from genes.queries.invitations import answerable_invitations, choices_of, question_of, with_subjects
from genes.views.forms import AnswerForm, SuggestionForm
from learning.accounts.access import Actor, visible_projects
from learning.approvals import decidable_approvals
from learning.models import Role
from learning.views.approvals import with_titles
from learning.views.pages import Page, cleaned, fetch, one_of, paginate

PREVIEW = 5
PAGE_SIZE = 25


def _held_hits(actor: Actor) -> QuerySet[Hit]:
    hits = Hit.objects.filter(held_for=actor.person, verdict=Hit.Verdict.UNSURE)
    hits = hits.filter(project__in=visible_projects(actor, Role.MEMBER), gene__ended_at=None)
    return hits.select_related("project", "gene__wording").order_by("pk")


def _suggestions(actor: Actor) -> QuerySet[Message]:
    own = Message.objects.filter(person=actor.person, outcome=Message.Outcome.SUGGESTED)
    own = own.filter(project__in=visible_projects(actor, Role.MEMBER))
    return own.select_related("project").order_by("-pk")


def _with_questions(invitations: Page[Invitation]) -> list[Any]:
    return [(i, question_of(i), choices_of(i)) for i in invitations]


@dataclass(frozen=True)
class Section:
    title: str
    hint: str
    rows: Callable[[Actor], QuerySet[Any]]
    prepare: Callable[[Page[Any]], list[Any]] = list
    waits: bool = True


SECTIONS = {
    "approvals": Section(
        "Approvals",
        "They reach everyone once you approve.",
        lambda actor: decidable_approvals(actor).filter(earned=True),
        with_titles,
    ),
    "questions": Section(
        "Questions",
        "You can also answer in your conversation.",
        lambda actor: with_subjects(answerable_invitations(actor)),
        _with_questions,
    ),
    "hits": Section("Held hits", "Your agent is told only of those that are real.", _held_hits),
    "suggestions": Section("Was this a rule?", "Only you see these messages.", _suggestions),
    "trials": Section(
        "On trial",
        "Nothing waits for you here, but you can approve early.",
        lambda actor: decidable_approvals(actor).filter(earned=False),
        with_titles,
        waits=False,
    ),
}


def waiting_counts(request: HttpRequest) -> dict[str, int]:
    """Counted once a request, for the navigation and the inbox alike."""
    if not hasattr(request, "waiting_counts"):
        actor = Actor.of(request)
        counts = {key: part.rows(actor).count() for key, part in SECTIONS.items() if part.waits}
        vars(request)["waiting_counts"] = counts
    return dict(vars(request)["waiting_counts"])


@require_GET
def inbox(request: HttpRequest) -> HttpResponse:
    actor, counts = Actor.of(request), waiting_counts(request)
    waiting = sum(counts.values())
    counts["trials"] = SECTIONS["trials"].rows(actor).count()
    only = one_of(request.GET, "show", {key: key for key in ("", *SECTIONS)})
    shown = []
    for key, section in SECTIONS.items():
        if counts[key] and only in ("", key):
            page = paginate(request, section.rows(actor), PAGE_SIZE if only else PREVIEW)
            shown.append((key, section, counts[key], page, section.prepare(page)))
    tabs = [(key, section.title, counts[key]) for key, section in SECTIONS.items()]
    context = {"sections": shown, "tabs": tabs, "only": only, "waiting": waiting}
    return render(request, "genes/inbox.html", context)


def back_to_inbox(request: HttpRequest, done: str) -> HttpResponse:
    messages.success(request, done)
    only = request.GET.get("show")
    return redirect(f"/inbox/?show={only}" if only in SECTIONS else "inbox")


@require_POST
def answer_invitation(request: HttpRequest, invitation_id: int) -> HttpResponse:
    actor = Actor.of(request)
    visible = Invitation.objects.filter(project__in=visible_projects(actor))
    invitation = fetch(with_subjects(visible), pk=invitation_id)
    choice = cleaned(AnswerForm(request.POST))["choice"]
    answers.answer_invitation(actor, invitation, choice)
    return back_to_inbox(request, f"Answered: {choices_of(invitation)[choice]}.")


@require_POST
def answer_suggestion(request: HttpRequest, message_id: int) -> HttpResponse:
    actor = Actor.of(request)
    own = Message.objects.filter(person=actor.person, project__in=visible_projects(actor))
    message = fetch(own, pk=message_id)
    is_rule = cleaned(SuggestionForm(request.POST))["answer"] == "yes"
    teaching.answer_suggestion(actor, message, is_rule=is_rule)
    return back_to_inbox(request, "It is on its way to the tree." if is_rule else "Dismissed.")
