"""Handing over what a client is told only once."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from genes.models import Conversation, Gene, Hit, Invitation, Notice
from genes.queries.notices import line_of
from learning.accounts.access import locked
from learning.accounts.links import absolute_url
from learning.models import Project

NOTICES_AT_ONCE = 5


def take_confirmed_hits(project: Project, person: User) -> Sequence[Mapping[str, Any]]:
    real = Hit.objects.filter(project=project, held_for=person, verdict=Hit.Verdict.REAL)
    hits = list(
        real.filter(gene__state__in=Gene.IN_FORCE).values("id", "gene", "path", "line", "excerpt")
    )
    if hits:
        with locked(project):
            real.filter(pk__in=[hit["id"] for hit in hits]).update(held_for=None)
    return hits


def take_notices(
    project: Project, person: User, conversation: Conversation | None, *, turn_ended: bool
) -> list[str]:
    untold = Notice.objects.filter(project=project, person=person, told_at=None)
    if not turn_ended:
        untold = untold.filter(suggestion=None)  # The agent may yet make a gene of it.
    wanted = untold.filter(Q(invitation=None) | Q(invitation__state=Invitation.State.OPEN))
    notices = list(wanted.order_by("-pk")[:NOTICES_AT_ONCE])
    if not notices:
        return []
    more = wanted.filter(pk__lt=notices[-1].pk).count()
    with locked(project):
        wanted.filter(pk__in=[notice.pk for notice in notices]).update(told_in=conversation)
        untold.filter(pk__lte=notices[0].pk).update(told_at=timezone.now())
    lines = list(dict.fromkeys(line_of(notice) for notice in reversed(notices)))
    return [*lines, f"And {more:,} more: {absolute_url('/inbox/')}"] if more else lines
