"""Reading and comparing generations."""

from dataclasses import dataclass

from django.db.models import Max, Q, QuerySet
from django.utils import timezone

from genes.models import Entry, FollowingChange, Gene, Generation
from genes.queries.following import held_back, origins_of
from learning.models import Project


def _last_of_each_gene(entries: QuerySet[Entry]) -> QuerySet[Entry]:
    latest = entries.values("gene").annotate(last=Max("pk")).values("last")
    return Entry.objects.filter(pk__in=latest).select_related("gene__wording").order_by("gene_id")


def entries_as_of(project: Project, number: int) -> QuerySet[Entry]:
    """The last entry of every gene that had been in force by then, retired ones included."""
    return _last_of_each_gene(Entry.objects.filter(project=project, generation__number__lte=number))


def followed_as_of(project: Project, number: int) -> QuerySet[Entry]:
    """The other projects' entries that held here when that generation ended, or that hold now."""
    successor = Generation.objects.filter(project=project, number=number + 1).first()
    until = successor.created_at if successor else timezone.now()
    so_far = FollowingChange.objects.filter(
        Q(project=project, generation__lte=number) | ~Q(project=project) & Q(created_at__lt=until)
    )
    latest = so_far.values("project", "origin", "gene").annotate(last=Max("pk")).values("last")
    standing = FollowingChange.objects.filter(pk__in=latest)
    through = origins_of(project.pk, standing.filter(gene=None, on=True))
    switches = standing.filter(gene__isnull=False, on=False)
    entries = _last_of_each_gene(Entry.objects.filter(project__in=through, created_at__lt=until))
    return (
        entries.filter(state=Gene.State.ACTIVE, everyone=True, gene__owner=None)
        .exclude(gene__kind=Gene.Kind.SCHEDULE)
        .exclude(gene__in=switches.filter(project=project).values("gene"))
        .exclude(gene__in=held_back(project.pk, through, switches))
        .select_related("project")
    )


def _in_force_as_of(project: Project, number: int) -> dict[int, Entry]:
    own = entries_as_of(project, number).filter(state__in=Gene.IN_FORCE)
    return {entry.gene_id: entry for entry in (*own, *followed_as_of(project, number))}


@dataclass(frozen=True)
class Difference:
    added: list[Entry]
    removed: list[Entry]
    changed: list[tuple[Entry, Entry]]


def compare_generations(project: Project, first: int, second: int) -> Difference:
    before, after = _in_force_as_of(project, first), _in_force_as_of(project, second)
    return Difference(
        added=[entry for gene, entry in after.items() if gene not in before],
        removed=[entry for gene, entry in before.items() if gene not in after],
        changed=[
            (before[gene], entry)
            for gene, entry in after.items()
            if gene in before and before[gene].content != entry.content
        ],
    )
