"""Removing an ended gene's words from every row that holds them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from django.db.models import Q

from genes.models import Erased, Gene, Invitation, Notice, Source, Tree, Wording
from learning.models import Project
from learning.pipeline.ledgers import erase_experiences_from
from learning.privacy.scrubbing import scrub_after_commit

if TYPE_CHECKING:
    from genes.actions.change import Change


def erase_experiences_of(project: Project, message_ids: Iterable[int | None]) -> None:
    erase_experiences_from(project, [f"message:{pk}" for pk in message_ids])


def drop_words(change: "Change", gene: Gene) -> None:
    if not Wording.objects.filter(gene=gene).delete()[0]:
        return
    quoting = gene.sources.exclude(quote="")
    erase_experiences_of(change.project, quoting.values_list("message", flat=True))
    quoting.update(quote="", erased=Erased.DELETED)
    gene.sources.update(incident=None)
    gene.gates.update(detail="")
    gene.hits.update(excerpt="", path="")
    gene.agenda_items.all().delete()
    Invitation.objects.filter(Q(gene=gene) | Q(rivalry__rival=gene)).delete()
    Notice.objects.filter(gene=gene).delete()
    change.note(gene, "words erased")
    Tree.outdate_views(change.project, erased=True)
    scrub_after_commit()


def drop_words_that_outlived_their_source(change: "Change", ended: Iterable[Gene]) -> None:
    """Erased words may stay in a rule only for as long as that rule works."""
    erased = Source.objects.filter(gave_words=True).exclude(erased="")
    for gene in ended:
        if erased.filter(gene=gene).exists():
            drop_words(change, gene)
