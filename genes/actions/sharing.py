"""A person gives their personal gene, or their words on a team gene, to the team."""

from genes.actions import lifecycle
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.proposals import record_correction
from genes.actions.rivalries import apply_relations
from genes.gates.comparison import Relations
from genes.models import Gene, Tree
from learning.accounts.access import SYSTEM
from learning.errors import Conflict
from learning.jobs import enqueue


def share_gene(change: Change, gene: Gene) -> None:
    person = change.actor.person
    private = list(gene.sources.filter(person=person, teaches=True, shared=False))
    if gene.ended or not (gene.owner_id == person.pk or any(source.quote for source in private)):
        raise Conflict(f"{gene.label} has nothing of yours that is still to be shared.")
    for source in private:
        source.shared = True
        source.save(update_fields=["shared"])
        record_correction(source)
    change.note(gene, "shared" if gene.personal else "words shared")
    if gene.personal:
        _give_to_team(change, gene)


def _give_to_team(change: Change, gene: Gene) -> None:
    change.update(gene, owner=None, everywhere=False)
    Tree.outdate_views(change.project)  # It may reach the same people, and so need no generation.
    if gene.state == Gene.State.ACTIVE:
        change.move(gene, Gene.State.ON_TRIAL, "It was shared, so the project's mode decides now.")
    # At once, so that an admin's Right finds the approval that it also gives.
    lifecycle.update_state(change, gene)
    if gene.compared_at:
        enqueue("compare_shared_gene", gene.pk, change.project)


def record_shared_comparison(gene: Gene, relations: Relations) -> None:
    """Teammates could not see it while it was personal, so theirs may repeat or contradict it."""
    with changing(SYSTEM, gene.project, "Compared with the team's rules") as change:
        gene, first = change.gene(gene.pk), relations.duplicate_of
        if gene.ended or (first and change.gene(first.pk).ended):
            return
        apply_relations(change, gene, relations)
