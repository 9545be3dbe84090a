"""Acting on what was read in a message, by a configured model or the fallback."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from genes.actions import editing, notices
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.proposals import propose
from genes.actions.teaching import NO_RULE
from genes.actions.withdrawal import stop_for_person
from genes.authoring.base import Proposal, Reading
from genes.gates.program_checks import run_program_checks
from genes.language.draft import Draft
from genes.models import Gene, Message, Notice, Source, Turn
from genes.queries.editing import normalised
from genes.queries.genes import get_own_gene
from genes.queries.reading import turn_before
from learning.accounts.access import Actor, Via
from learning.errors import GeneTreeError
from learning.models import Project

MAX_GENES_A_MESSAGE = 20
MAX_OPEN_SUGGESTIONS = 10
SUGGESTIONS_LAST = timedelta(days=7)


def record_reading(message: Message, reading: Reading, *, suggest: bool = False) -> None:
    with changing(Actor(message.person, Via.AGENT_TOKEN), message.project, "Learned") as change:
        # An agent may have read it first, or its author erased it, while the judge was thinking.
        rows = Message.objects.filter(pk=message.pk, read=False)
        is_first = rows.filter(outcome=Message.Outcome.NONE).exists()
        if not rows.update(read=True) or not is_first:
            return
        for proposal in reading.proposals[:MAX_GENES_A_MESSAGE]:
            _learn(change, message, proposal, reading)
        for gene_id in reading.withdrawn:
            with _reporting_refusal(message, gene_id):
                notices.reply_to(message, withdraw_gene(change, gene_id))
        if len(reading.proposals) > MAX_GENES_A_MESSAGE:
            notices.reply_to(
                message, f"Only the first {MAX_GENES_A_MESSAGE} rules of your message became genes."
            )
        if reading.proposals or reading.withdrawn:
            mark_learned(message)
        elif message.marked and not message.unconfirmed_import:
            notices.reply_to(message, NO_RULE)
        elif suggest:
            _suggest(message)


def _learn(change: Change, message: Message, proposal: Proposal, reading: Reading) -> None:
    draft = proposal.draft
    source = Source.quoting(message, draft.quote)
    # With several checks in one message, nothing says which of them the incident broke.
    if [other for other in reading.proposals if other.draft.definition] == [proposal]:
        source.incident = message.incident
    if proposal.revises:
        with _reporting_refusal(message, proposal.revises):
            _revise(change, proposal.revises, draft, source)
        return
    propose(
        change.actor,
        change.project,
        draft,
        Gene.Origin.PERSON,
        [source],
        owner=message.person if proposal.personal and not message.explicit else None,
        named_relations=proposal.relations,
        in_backlog=not reading.by_model and draft.kind in Gene.TEXT_RULES,
    )


@contextmanager
def _reporting_refusal(message: Message, gene_id: int) -> Iterator[None]:
    try:
        with transaction.atomic():
            yield
    except GeneTreeError as refusal:
        notices.reply_to(message, f"G{gene_id} was not changed. {refusal}")


def _revise(change: Change, gene_id: int, draft: Draft, source: Source) -> None:
    gene = change.gene(get_own_gene(change.actor, change.project, gene_id).pk)
    editing.require_editable(change.actor, gene)
    draft = normalised(gene.draft(), draft)
    checked = run_program_checks(draft, stored=gene.draft())
    editing.submit(change, gene, draft, checked, source=source)


def _suggest(message: Message) -> None:
    Message.objects.filter(pk=message.pk).update(outcome=Message.Outcome.SUGGESTED)
    if not message.imported:
        Notice.objects.create(project=message.project, person=message.person, suggestion=message)
        own = _suggestions(message.project).filter(person=message.person)
        _close_suggestions(
            list(own.order_by("-pk").values_list("pk", flat=True)[MAX_OPEN_SUGGESTIONS:])
        )


def _suggestions(project: Project) -> QuerySet[Message]:
    return Message.objects.filter(
        project=project, outcome=Message.Outcome.SUGGESTED, imported=False
    )


def _close_suggestions(message_ids: list[int]) -> None:
    Message.objects.filter(pk__in=message_ids).update(outcome=Message.Outcome.NONE)
    Notice.objects.filter(suggestion__in=message_ids).delete()


def expire_suggestions(project: Project) -> None:
    stale = _suggestions(project).filter(created_at__lt=timezone.now() - SUGGESTIONS_LAST)
    _close_suggestions(list(stale.values_list("pk", flat=True)))


def mark_learned(message: Message) -> None:
    Message.objects.filter(pk=message.pk).update(outcome=Message.Outcome.LEARNED)
    Notice.objects.filter(suggestion=message, told_at=None).delete()
    if corrected := turn_before(message):
        Turn.objects.filter(pk=corrected.pk).update(corrected=True)


def withdraw_gene(change: Change, gene_id: int) -> str:
    gene = change.gene(get_own_gene(change.actor, change.project, gene_id).pk)
    was_in_force = not gene.ended
    line = stop_for_person(change, gene)
    return f"{line} Reply “undo” to keep it." if was_in_force and gene.ended else line
