"""Where every gene is created, whoever wrote it."""

import uuid
from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User

from genes.actions.wording import set_wording
from genes.language.draft import Draft
from genes.models import Conversation, Gene, Message, Source
from learning import audit
from learning.accounts.access import Actor
from learning.jobs import enqueue
from learning.models import Project
from learning.pipeline.actions.ledgers import record_gene_feedback


def propose(
    actor: Actor,
    project: Project,
    draft: Draft,
    origin: Gene.Origin,
    sources: Sequence[Source],
    **facts: Any,
) -> Gene:
    """The sources are not saved yet."""
    gene = Gene.objects.create(project=project, kind=draft.kind, origin=origin, **facts)
    set_wording(gene, draft)
    for source in sources:
        source.project, source.gene = project, gene
        source.save()
        if source.shared and origin != Gene.Origin.HARDENING:
            record_correction(source)
    audit.record(actor, project, gene, "proposed", to_state=gene.state, reason=str(origin.label))
    enqueue("admit_gene", gene.pk, project)
    return gene


def source_from_form(project: Project, person: User, text: str, *, shared: bool) -> Source:
    """An unsaved one. Its words get a conversation of their own, which the person can delete."""
    key = f"form-{uuid.uuid4()}"
    message = Message.objects.create(
        project=project,
        person=person,
        conversation=Conversation.objects.create(project=project, person=person, key=key),
        key=key,
        text=text,
        explicit=shared,
        read=True,
        outcome=Message.Outcome.LEARNED,
    )
    return Source.quoting(message, text)


def record_correction(source: Source) -> None:
    """The whole team reads the ledger of experiences, so only a shared quote goes there."""
    if source.quote and source.message_id:
        origin = f"message:{source.message_id}"
        record_gene_feedback(
            source.project,
            source=origin,
            kind="correction",
            text=source.quote,
            gene_id=source.gene_id,
        )
