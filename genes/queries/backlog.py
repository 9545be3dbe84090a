"""Rules that arrived with no reader. They are in force as text until an agent goes through them."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from genes.models import Gene, Revision, Source
from learning.models import Project


def backlog_of(project: Project, person: User) -> QuerySet[Gene]:
    """Those that this person taught, oldest first, apart from any whose rewrite is under way."""
    taught = Source.objects.filter(project=project, person=person, teaches=True).values("gene")
    genes = Gene.objects.live().filter(
        project=project, in_backlog=True, pk__in=taught, verified_at__isnull=False
    )
    return (
        genes.exclude(revisions__state__in=Revision.PENDING)
        .select_related("wording")
        .order_by("pk")
    )
