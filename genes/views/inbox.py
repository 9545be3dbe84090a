"""Everything that this person can decide."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from genes.models import Gene, Hit, ImportedLine, Invitation, Message, Revision, Rivalry
from genes.queries.invitations import (
    answerable_invitations,
    choices_of,
    question_of,
    with_subjects,
)
from genes.queries.rule_imports import decidable_lines
from genes.views.wording import full_text
from learning.accounts.access import Actor, get_project, visible_projects
from learning.approvals import decidable_approvals
from learning.models import Approval, Role
from learning.pipeline.releases.notices import notices_of
from learning.views.approvals import with_titles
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


def _with_changes(approvals: Page[Approval]) -> list[Any]:
    """Each with what it would say and replace, so that it can be decided from the list."""
    ids = defaultdict(list)
    for approval in approvals:
        ids[approval.subject_kind].append(approval.subject_id)
    after, replaced = {}, defaultdict(list)
    for gene in Gene.objects.filter(pk__in=ids["gene"]).select_related("wording"):
        after["gene", gene.pk] = gene.draft() if gene.has_words else None
    rivalries = Rivalry.objects.filter(challenger__in=ids["gene"], open=True, rival__owner=None)
    for rivalry in rivalries.select_related("rival__wording"):
        replaced["gene", rivalry.challenger_id].append(rivalry.rival.sentence)
    for edit in Revision.objects.filter(pk__in=ids["revision"]).select_related("gene__wording"):
        after["revision", edit.pk] = edit.draft()
        replaced["revision", edit.pk].append(full_text(edit.gene.draft()))
    rows = []
    for approval, title in with_titles(approvals):
        draft = after.get(key := (approval.subject_kind, approval.subject_id))
        text = full_text(draft).removeprefix(title).strip() if draft else ""
        rows.append((approval, title, text, replaced[key]))
    return rows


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
        _with_changes,
    ),
    "imports": Section("Imported rules", "One decision takes them all.", "", _imports),
    "questions": Section(
        "Questions",
        "You can also answer in your conversation.",
        "questions",
        lambda actor: with_subjects(answerable_invitations(actor)),
        _with_questions,
    ),
    "hits": Section(
        "Held hits", "Your agent is told only of those that are real.", "hits", _held_hits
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
        _with_changes,
        waits=False,
    ),
}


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
            shown.append((key, section, count, page, section.prepare(page)))
    waiting = sum(count for _, section, count in tabs if section.waits)
    slugs = visible_projects(actor, Role.MEMBER).order_by("slug").values_list("slug", flat=True)
    context = {"sections": shown, "tabs": tabs, "only": only, "waiting": waiting, "slugs": slugs}
    return render(request, "genes/inbox.html", context | ({} if slug else {"in_inbox": waiting}))
