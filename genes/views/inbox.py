"""Everything that this person can decide."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from genes.models import Hit, ImportedLine, Invitation, Message
from genes.queries.invitations import (
    answerable_invitations,
    choices_of,
    question_of,
    with_subjects,
)
from genes.queries.rule_imports import decidable_lines
from genes.views.approval_rows import approval_rows
from learning.accounts.access import Actor, get_project, visible_projects
from learning.approvals import decidable_approvals
from learning.models import Role
from learning.pipeline.releases.notices import notices_of
from learning.views.pages import Page, one_of, paginate

PREVIEW = 5
PAGE_SIZE = 100


def _held_hits(actor: Actor) -> QuerySet[Hit]:
    hits = Hit.objects.filter(held_for=actor.person, verdict=Hit.Verdict.UNSURE)
    hits = hits.filter(project__in=visible_projects(actor, Role.MEMBER), gene__ended_at=None)
    return hits.select_related("project", "gene__wording").order_by("pk")


def _suggestions(actor: Actor) -> QuerySet[Message]:
    own = Message.objects.filter(person=actor.person, outcome=Message.Outcome.SUGGESTED)
    own = own.filter(project__in=visible_projects(actor, Role.MEMBER))
    return own.select_related("project").order_by("-pk")


def _imports(actor: Actor) -> QuerySet[Any, Any]:
    """One row for each project, since its lines are decided together."""
    lines = decidable_lines(actor, visible_projects(actor)).filter(state=ImportedLine.State.WAITING)
    return lines.values(slug=F("project__slug")).annotate(lines=Count("pk")).order_by("slug")


def _with_questions(invitations: Page[Invitation]) -> list[Any]:
    return [(i, question_of(i), choices_of(i)) for i in invitations]


@dataclass(frozen=True)
class Section:
    """`decision` names the entry of `decisions.DECISIONS` that decides its rows, if any."""

    title: str
    hint: str
    decision: str
    rows: Callable[[Actor], QuerySet[Any]]
    prepare: Callable[[Page[Any]], list[Any]] = list
    waits: bool = True


SECTIONS = {
    "approvals": Section(
        "Approvals",
        "They reach everyone once you approve.",
        "approvals",
        lambda actor: decidable_approvals(actor).filter(earned=True),
        approval_rows,
    ),
    "imports": Section("Imported rules", "Review them together, on one page.", "", _imports),
    "questions": Section(
        "Questions",
        "You can also answer in your conversation.",
        "questions",
        lambda actor: with_subjects(answerable_invitations(actor)),
        _with_questions,
    ),
    "hits": Section(
        "Held hits", "Your agent hears of one only if you say that it is real.", "hits", _held_hits
    ),
    "suggestions": Section(
        "Was this a rule?", "Only you see these messages.", "suggestions", _suggestions
    ),
    "versions": Section("Your versions", "They did not go live.", "", notices_of),
    "trials": Section(
        "On trial",
        "Nothing waits for you here, but you can approve early.",
        "approvals",
        lambda actor: decidable_approvals(actor).filter(earned=False),
        approval_rows,
        waits=False,
    ),
}


def _selectable(section: Section, rows: list[Any]) -> int:
    if section.prepare is approval_rows:
        return sum(not row.change.open_because for row in rows)
    return len(rows) if section.decision else 0


def waiting_count(actor: Actor) -> int:
    return sum(section.rows(actor).count() for section in SECTIONS.values() if section.waits)


@require_GET
def inbox(request: HttpRequest) -> HttpResponse:
    actor, slug = Actor.of(request), request.GET.get("project", "")
    within = {"project": get_project(actor, slug)} if slug else {}
    only = one_of(request.GET, "show", {key: key for key in ("", *SECTIONS)})
    tabs, shown = [], []
    for key, section in SECTIONS.items():
        rows = section.rows(actor).filter(**within)
        tabs.append((key, section, count := rows.count()))
        if count and only in ("", key):
            page = paginate(request, rows, PAGE_SIZE if only else PREVIEW)
            listed = section.prepare(page)
            shown.append((key, section, count, page, listed, _selectable(section, listed)))
    waiting = sum(count for _, section, count in tabs if section.waits)
    slugs = visible_projects(actor, Role.MEMBER).order_by("slug").values_list("slug", flat=True)
    context = {"sections": shown, "tabs": tabs, "only": only, "waiting": waiting, "slugs": slugs}
    return render(request, "genes/inbox.html", context | ({} if slug else {"in_inbox": waiting}))
