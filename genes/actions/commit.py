"""One change to a tree holds the project's lock and commits at most one generation.

Actions only alter facts (approved, earned, who taught it). When they are done, the state of each
gene that they touched is worked out from its facts, so the rules of who gets what are written once.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from genes.actions import lifecycle
from genes.actions.change import Change
from genes.actions.wording import drop_words_that_outlived_their_source
from genes.models import Entry, Gene, Generation, Tree
from learning.accounts.access import Actor, locked
from learning.models import Project


@contextmanager
def changing(actor: Actor, project: Project, reason: str) -> Iterator[Change]:
    """`reason` labels the generation for good, so it holds nobody's words."""
    with locked(project) as project:
        change = Change(actor, project, reason)
        yield change
        _finish(change)


def _finish(change: Change) -> None:
    while change.outdated:
        gene_id = min(change.outdated)
        change.outdated.remove(gene_id)
        lifecycle.update_state(change, change.gene(gene_id))
    project = change.project
    genes = [change.gene(gene_id) for gene_id in sorted(change.touched)]
    entries = [entry for gene in genes if (entry := lifecycle.new_entry(project, gene))]
    if entries or change.needs_generation:
        _commit_generation(change.actor, project, change.reason, entries)
    drop_words_that_outlived_their_source(change, (gene for gene in genes if gene.ended))


def _commit_generation(
    actor: Actor, project: Project, reason: str, entries: Sequence[Entry]
) -> None:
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
