"""Which imported lines a person can decide."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet

from genes.models import ImportedLine
from learning.accounts.access import Actor, visible_projects
from learning.models import Project, Role


def decidable_lines(
    actor: Actor, projects: QuerySet[Project] | Sequence[Project]
) -> QuerySet[ImportedLine]:
    """An admin decides the team's lines, and anyone the lines that they imported."""
    own = Q(person=actor.person, project__in=visible_projects(actor, Role.MEMBER))
    as_admin = Q(personal=False, project__in=visible_projects(actor, Role.ADMIN))
    return ImportedLine.objects.filter(own | as_admin, project__in=projects).order_by("pk")
