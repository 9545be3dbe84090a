"""What becomes of a person's words and genes when they leave a project."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Q
from django.dispatch import receiver

from genes.actions import erasure, invitations
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.turns import clear_disputes, clear_turns
from genes.actions.wording import erase_experiences_of
from genes.models import (
    AgendaItem,
    Checkout,
    Conversation,
    Erased,
    Gene,
    ImportedLine,
    Instructions,
    Message,
    Notice,
    Source,
    SystemRecord,
    Tree,
    Turn,
)
from learning import signals
from learning.accounts.access import Actor
from learning.models import Project
from learning.privacy.scrubbing import scrub_after_commit


@receiver(signals.member_removed)
def forget_member(
    actor: Actor, project: Project, person: User, erase_words: bool, through_group: bool, **_: Any
) -> None:
    """Their private words go with them; what they said to the team, only if asked."""
    with changing(actor, project, "A member left") as change:
        Checkout.objects.filter(project=project, person=person).delete()
        if not through_group:  # One slip, at the provider or here, can drop a whole group.
            _erase_sources(change, person, also_shared=erase_words)
            _erase_records(project, person, also_shared=erase_words)
        invitations.hand_over_orphaned_questions(project)


def _erase_sources(change: Change, person: User, *, also_shared: bool) -> None:
    theirs = Source.objects.filter(project=change.project, person=person)
    for_the_team = Q(gene__owner=None) & (Q(shared=True) | Q(gene__origin=Gene.Origin.AGENT))
    intact = theirs.filter(erased="")
    erased = intact if also_shared else intact.exclude(for_the_team)
    erasure.erase_sources(change, erased, Q(conversation__person=person), Erased.DELETED)
    intact.filter(shared=False).update(quote="")
    intact.update(incident=None)
    for gene_id in set(theirs.filter(teaches=True).values_list("gene", flat=True)):
        _lose_teacher(change, change.gene(gene_id), person)


def _erase_records(project: Project, person: User, *, also_shared: bool) -> None:
    theirs = {"project": project, "person": person}
    messages = Message.objects.filter(**theirs)
    if also_shared:
        erase_experiences_of(project, messages.values_list("pk", flat=True))
    erasure.clear_messages(messages, Erased.DELETED)
    clear_turns(Turn.objects.filter(project=project, conversation__person=person), Erased.DELETED)
    clear_disputes(Q(**theirs))
    SystemRecord.objects.filter(project=project, conversations__person=person).delete()
    Conversation.objects.filter(**theirs).update(deleted=True)
    for model in Instructions, Notice:
        model.objects.filter(**theirs).delete()
    lines = ImportedLine.objects.filter(**theirs)
    lines.exclude(personal=False, state=ImportedLine.State.CHOSEN).delete()
    AgendaItem.objects.filter(kind=AgendaItem.Kind.COMMITMENT, **theirs).delete()
    Tree.outdate_views(project, erased=True)
    scrub_after_commit()


def _lose_teacher(change: Change, gene: Gene, person: User) -> None:
    """A gene that was on trial for them alone would otherwise wait for nobody."""
    gene.sources.filter(person=person).update(teaches=False)
    if gene.owner_id == person.pk:
        erasure.erase_words(change, gene)
    elif not (gene.teachers() or gene.for_everyone or gene.reaches_everyone):
        change.retire(gene, Gene.Cause.TEACHER_LEFT)
