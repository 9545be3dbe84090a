"""What ends with time: stored words and excerpts, and rules with an end date."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from genes.actions import notices
from genes.actions.commit import changing
from genes.actions.erasure import clear_messages
from genes.actions.instructions import expire_instructions
from genes.actions.reading import expire_suggestions
from genes.actions.turns import clear_disputes, clear_turns, free_old_turns
from genes.models import Erased, Gene, Message, Notice, Receipt, Source, Turn
from learning.accounts.access import SYSTEM, locked
from learning.models import Project
from learning.privacy.scrubbing import scrub_after_commit

# Longer than a client would plausibly hold an event that was already stored.
RECEIPT_LIFETIME = timedelta(days=90)


def expire(project: Project) -> None:
    """Keeps counts and quotes, and retires nothing."""
    now = timezone.now()
    cutoff = now - timedelta(days=project.retention_days)
    old = {"project": project, "created_at__lt": cutoff}
    with locked(project):
        messages = Message.objects.filter(erased="", **old)
        turns = Turn.objects.filter(erased="", **old)
        incidents = Source.objects.filter(incident__isnull=False, **old)
        cleared = incidents.update(incident=None) + clear_disputes(Q(**old))
        if cleared or messages.exists() or turns.exists():
            clear_messages(messages, Erased.EXPIRED)
            clear_turns(turns, Erased.EXPIRED)
            scrub_after_commit()
        free_old_turns(project, cutoff)
        expire_instructions(project, cutoff)
        expire_suggestions(project)
        Notice.objects.filter(**old).delete()
        Receipt.objects.filter(project=project, created_at__lt=now - RECEIPT_LIFETIME).delete()


def end_temporary_rules() -> None:
    """Views and checks honour an end date to the second; this records the end."""
    over = Gene.objects.live().filter(wording__ends_at__lte=timezone.now())
    for project in Project.objects.filter(deleting=False, pk__in=over.values("project")):
        with changing(SYSTEM, project, "A temporary rule ended") as change:
            for gene_id in over.filter(project=project).values_list("pk", flat=True):
                gene = change.gene(gene_id)
                change.retire(gene, Gene.Cause.EXPIRED)
                notices.tell_teachers(gene)
