"""Lines for people's conversations: leaving them, and handing each over once."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from genes.models import Conversation, Gene, Hit, Invitation, Message, Notice
from genes.queries.notices import line_of
from learning.accounts.access import locked
from learning.accounts.links import absolute_url
from learning.models import Project

NOTICES_AT_ONCE = 5


def tell(gene: Gene, people: Collection[int]) -> None:
    """They hear what has become of the gene by the time that the line is sent."""
    Notice.objects.bulk_create(
        Notice(project_id=gene.project_id, person_id=person, gene=gene) for person in people
    )


def tell_teachers(gene: Gene) -> None:
    tell(gene, gene.teachers())


def remark(project: Project, person: User, line: str, asked_in: Conversation | None = None) -> None:
    """Erasure does not look here, so the line names genes by their label alone."""
    Notice.objects.create(
        project=project, person=person, remark=line[: Notice.MAX_REMARK], told_in=asked_in
    )


def reply_to(message: Message, line: str) -> None:
    remark(message.project, message.person, line, message.conversation)


def take_confirmed_hits(project: Project, person: User) -> Sequence[Mapping[str, Any]]:
    real = Hit.objects.filter(project=project, held_for=person, verdict=Hit.Verdict.REAL)
    with locked(project):
        wanted = real.filter(gene__state__in=Gene.IN_FORCE)
        hits = list(wanted.values("id", "gene", "path", "line", "excerpt"))
        real.update(held_for=None)
    return hits


def take_replies(project: Project, person: User, conversation: Conversation) -> list[str]:
    """Only the answers to what was said there. Other news waits for the next prompt."""
    untold = Notice.objects.filter(project=project, person=person, told_at=None)
    replies = untold.filter(told_in=conversation)
    with locked(project):
        lines = list(replies.order_by("pk").values_list("remark", flat=True))
        replies.update(told_at=timezone.now())
    return lines


def take_notices(
    project: Project, person: User, conversation: Conversation | None, *, turn_ended: bool
) -> list[str]:
    untold = Notice.objects.filter(project=project, person=person, told_at=None)
    if not turn_ended:
        untold = untold.filter(suggestion=None)  # The agent may yet make a gene of it.
    wanted = untold.filter(Q(invitation=None) | Q(invitation__state=Invitation.State.OPEN))
    with locked(project):
        ids = list(wanted.order_by("pk").values_list("pk", flat=True))
        told = Notice.objects.filter(pk__in=ids[-NOTICES_AT_ONCE:]).order_by("pk")
        lines = list(dict.fromkeys(map(line_of, told)))
        told.update(told_in=conversation)
        untold.update(told_at=timezone.now())
    more = len(ids) - NOTICES_AT_ONCE
    return [*lines, f"And {more:,} more: {absolute_url('/inbox/')}"] if more > 0 else lines
