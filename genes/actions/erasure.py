"""Deletion reaches the genes. It all happens in one transaction, and work in flight re-reads."""

import shutil
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver

from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.editing import go_back
from genes.actions.proposals import propose
from genes.actions.turns import clear_disputes, clear_turns
from genes.actions.wording import drop_words, erase_experiences_of, reword
from genes.gates.repository import clones_of
from genes.models import (
    AgendaItem,
    Conversation,
    Erased,
    Gene,
    Message,
    Notice,
    Revision,
    Source,
    SystemRecord,
    Tree,
    Turn,
)
from genes.queries.editing import previous_revision
from genes.queries.erasure import genes_that_outlive, repeats_in_other_words
from learning import audit
from learning.accounts.access import SYSTEM, Actor, refuse_agent_token
from learning.errors import NotFound
from learning.models import Project
from learning.privacy.scrubbing import scrub_after_commit


def delete_conversation(actor: Actor, conversation: Conversation) -> None:
    refuse_agent_token(actor)
    if conversation.person != actor.user:
        raise NotFound("There is no such conversation.")
    with changing(actor, conversation.project, "A conversation was deleted") as change:
        Conversation.objects.filter(pk=conversation.pk).update(deleted=True)
        _erase(change, conversation.messages.all(), Q(conversation=conversation), Erased.DELETED)
        SystemRecord.objects.filter(conversations=conversation).delete()
        audit.record(actor, change.project, conversation, "conversation deleted")


def erase_message(actor: Actor, message: Message, why: Erased) -> None:
    """For a message that was edited or rolled back."""
    with changing(actor, message.project, f"A message was {why}") as change:
        _erase(change, Message.objects.filter(pk=message.pk), Q(message=message), why)
        SystemRecord.objects.filter(conversations=message.conversation_id).delete()
        audit.record(actor, change.project, message, f"message {why}")


def _erase(change: Change, messages: QuerySet[Message], came_from_it: Q, why: Erased) -> None:
    project = change.project
    erase_sources(change, Source.objects.filter(came_from_it, erased=""), came_from_it, why)
    erase_experiences_of(project, messages.values_list("pk", flat=True))
    AgendaItem.objects.filter(came_from_it).delete()
    clear_turns(Turn.objects.filter(came_from_it), why)
    clear_disputes(came_from_it)
    clear_messages(messages, why)
    Tree.outdate_views(project, erased=True)
    scrub_after_commit()


def erase_sources(change: Change, sources: QuerySet[Source], revisions: Q, why: Erased) -> None:
    gene_ids = set(sources.values_list("gene", flat=True))
    staying = {gene.pk for gene in genes_that_outlive(sources)}
    worded = set(sources.filter(gave_words=True).values_list("gene", flat=True))
    sources.update(quote="", incident=None, erased=why)
    _erase_revisions(change, revisions, worded, why)
    for gene in map(change.gene, sorted(gene_ids)):
        if gene.pk in staying:
            change.note(gene, f"quote {why}", "It stands on something else too.")
            _take_remaining_words(change, gene)
        else:
            erase_words(change, gene)


def _erase_revisions(change: Change, came_from_it: Q, genes: set[int], why: Erased) -> None:
    """`genes` were worded from what is erased, so any revision of theirs may repeat it."""
    made_from_it = Revision.objects.filter(came_from_it, project=change.project, erased="")
    affected = list(made_from_it.values_list("pk", "gene", "state"))
    made_from_it.update(quote="", erased=why)
    for revision_id, gene_id, state in affected:
        gene = change.gene(gene_id)
        change.withdraw_revisions(gene, "Its words were erased.", pk=revision_id)
        stands = gene.approved or gene.locked or gene.said_right.exists()
        previous = None if stands or gene.ended else previous_revision(gene)
        if previous and state == Revision.State.CURRENT:
            go_back(change, gene, previous)
        gene.revisions.filter(pk=revision_id).update(words=None, detail="")
    for gene_id in genes:
        change.withdraw_revisions(change.gene(gene_id), "Words of its gene were erased.")
    Revision.objects.filter(gene__in=genes).update(words=None, detail="")


def _take_remaining_words(change: Change, gene: Gene) -> None:
    """A gene whose words came from what was erased goes on in those of someone who repeated it."""
    repeats = repeats_in_other_words(gene)
    if (
        gene.ended
        or not repeats
        or not gene.sources.filter(gave_words=True).exclude(erased="").exists()
    ):
        return
    repeat, *others = repeats
    draft = repeat.draft()
    if gene.is_check and not repeat.is_check:
        draft = replace(gene.draft(), sentence=draft.sentence, text=draft.text)
    reword(change, gene, draft, "reworded", f"It takes the words of {repeat}.")
    gene.gates.update(detail="")
    gene.sources.update(gave_words=False)
    gene.sources.filter(erased="", message__in=repeat.sources.values("message")).update(
        gave_words=True
    )
    if repeat.personal and not gene.personal:
        _make_personal(change, gene, repeat, others)


def _make_personal(change: Change, gene: Gene, repeat: Gene, others: list[Gene]) -> None:
    """Everyone who still teaches it did so in private, so each gets a gene of their own."""
    change.update(gene, owner=repeat.owner, clearance="")
    gene.sources.exclude(person=repeat.owner).update(teaches=False)
    for other in others:
        if other.owner_id != repeat.owner_id:
            sources = [source.copy() for source in other.sources.filter(erased="")]
            propose(
                SYSTEM,
                change.project,
                other.draft(),
                Gene.Origin(other.origin),
                sources,
                owner=other.owner,
            )


def erase_words(change: Change, gene: Gene) -> None:
    change.retire(gene, Gene.Cause.ERASED)
    drop_words(change, gene)


def clear_messages(messages: QuerySet[Message], why: Erased) -> None:
    Notice.objects.filter(suggestion__in=messages).delete()
    messages.filter(outcome=Message.Outcome.SUGGESTED).update(outcome=Message.Outcome.NONE)
    messages.update(text="", incident=None, read=True, erased=why)


@receiver(post_delete, sender=Project)
def remove_clone(instance: Project, **_: Any) -> None:
    clones = clones_of(instance.pk)
    transaction.on_commit(lambda: shutil.rmtree(clones, ignore_errors=True))
