"""Reading and comparing generations."""

from dataclasses import dataclass

from django.db.models import Max, QuerySet

from genes.models import Entry, Gene
from learning.models import Project


def entries_as_of(project: Project, number: int) -> QuerySet[Entry]:
    """The last entry of every gene that had been in force by then, retired ones included."""
    so_far = Entry.objects.filter(project=project, generation__number__lte=number)
    latest = so_far.values("gene").annotate(last=Max("pk")).values("last")
    return Entry.objects.filter(pk__in=latest).select_related("gene__wording").order_by("gene_id")


@dataclass(frozen=True)
class Difference:
    added: list[Entry]
    removed: list[Entry]
    changed: list[tuple[Entry, Entry]]


def compare_generations(project: Project, first: int, second: int) -> Difference:
    before, after = (
        {e.gene_id: e for e in entries_as_of(project, number).filter(state__in=Gene.IN_FORCE)}
        for number in (first, second)
    )
    return Difference(
        added=[entry for gene, entry in after.items() if gene not in before],
        removed=[entry for gene, entry in before.items() if gene not in after],
        changed=[
            (before[gene], entry)
            for gene, entry in after.items()
            if gene in before and before[gene].content != entry.content
        ],
    )
