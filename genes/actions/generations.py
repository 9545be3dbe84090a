"""Committing, reading and comparing generations."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Max, QuerySet

from genes.models import Entry, Gene, Generation, Tree
from learning.accounts.access import Actor
from learning.models import Project


def commit_generation(
    actor: Actor, project: Project, reason: str, entries: Sequence[Entry]
) -> None:
    """Call it under the project's lock."""
    tree = Tree.of(project)
    tree.generation += 1
    tree.save(update_fields=["generation"])
    Tree.outdate_views(project)
    generation = Generation.objects.create(
        project=project, number=tree.generation, person=actor.user, reason=reason
    )
    for entry in entries:
        entry.generation = generation
        entry.save()
        Gene.objects.filter(pk=entry.gene_id).update(entry=entry)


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
            if gene in before and before[gene].reach != entry.reach
        ],
    )
