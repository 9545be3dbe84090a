"""Storing a gene's words, and removing them from every row that holds them."""

from collections.abc import Iterable
from contextlib import suppress

from django.db.models import Q

from genes.actions.change import Change
from genes.checks.definition import validate_definition
from genes.language.draft import Draft
from genes.models import Dispute, Erased, Gene, Invitation, Notice, Replay, Source, Tree, Wording
from learning.errors import InvalidInput
from learning.models import Project
from learning.pipeline.actions.ledgers import erase_experiences_from
from learning.privacy.scrubbing import scrub_after_commit


def erase_experiences_of(project: Project, message_ids: Iterable[int | None]) -> None:
    erase_experiences_from(project, [f"message:{pk}" for pk in message_ids])


def drop_words(change: Change, gene: Gene) -> None:
    if not Wording.objects.filter(gene=gene).delete()[0]:
        return
    quoting = gene.sources.exclude(quote="")
    erase_experiences_of(change.project, quoting.values_list("message", flat=True))
    quoting.update(quote="", erased=Erased.DELETED)
    gene.sources.update(incident=None)
    gene.gates.update(detail="")
    gene.revisions.update(words=None, quote="", detail="")
    gene.hits.update(excerpt="", path="")
    Replay.objects.filter(gene=gene).delete()
    Dispute.objects.filter(gene=gene).update(reason="")
    gene.agenda_items.all().delete()
    gene.imported_lines.all().delete()
    Invitation.objects.filter(Q(gene=gene) | Q(rivalry__rival=gene)).delete()
    Notice.objects.filter(gene=gene).delete()
    change.note(gene, "words erased")
    Tree.outdate_views(change.project, erased=True)
    scrub_after_commit()


def drop_words_that_outlived_their_source(change: Change, ended: Iterable[Gene]) -> None:
    """Erased words may stay in a rule only for as long as that rule works."""
    erased = Source.objects.filter(gave_words=True).exclude(erased="")
    for gene in ended:
        edited_from_erased = gene.revisions.filter(state="current").exclude(erased="")
        if erased.filter(gene=gene).exists() or edited_from_erased.exists():
            drop_words(change, gene)


def set_wording(gene: Gene, draft: Draft) -> None:
    words = {name: value for name, value in vars(draft).items() if name not in ("kind", "quote")}
    # The first gate reports an invalid definition; a valid one is stored in its normal form.
    with suppress(InvalidInput):
        words["definition"] = draft.definition and validate_definition(draft.definition)
    Wording.objects.filter(gene=gene).delete()
    gene.wording = Wording.objects.create(project_id=gene.project_id, gene=gene, **words)


def reword(change: Change, gene: Gene, draft: Draft, action: str, reason: str = "") -> None:
    set_wording(gene, draft)
    change.update(gene, kind=draft.kind)
    change.note(gene, action, reason)
