"""What ends with time: stored words and excerpts, and rules with an end date."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, ManyToOneRel, OuterRef, Q, QuerySet
from django.utils import timezone

from genes.actions import notices
from genes.actions.commit import changing
from genes.actions.erasure import clear_messages
from genes.actions.instructions import expire_instructions
from genes.actions.reading import expire_suggestions
from genes.actions.turns import clear_disputes, clear_turns
from genes.models import Conversation, Erased, Gene, GeneSet, Message, Notice, Receipt, Source, Turn
from learning.accounts.access import SYSTEM, locked
from learning.models import Project
from learning.privacy.scrubbing import scrub_after_commit

# Longer than a client would plausibly hold an event that was already stored.
EVENTS_REMEMBERED = timedelta(days=90)
DELETED_AT_ONCE = 500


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
        _free_turns(project, cutoff)
        expire_instructions(project, cutoff)
        expire_suggestions(project)
        Notice.objects.filter(**old).delete()
        _forget_events(project, now - EVENTS_REMEMBERED)


def _delete_unreferenced(rows: QuerySet[Any]) -> int:
    for field in rows.model._meta.get_fields(include_hidden=True):
        if isinstance(field, ManyToOneRel):
            pointing = {field.field.name: OuterRef("pk")}
            rows = rows.filter(~Exists(field.field.model._base_manager.filter(**pointing)))
    return rows.only("pk").delete()[0]


def _free_turns(project: Project, cutoff: datetime) -> None:
    """A turn that is evidence of nothing goes; its genes keep their counts."""
    turns = Turn.objects.filter(project=project)
    old, no_sets = turns.filter(created_at__lt=cutoff, duty=None), dict.fromkeys(Turn.GENE_SETS)
    freed = _delete_unreferenced(old.filter(corrected=False))
    if freed + old.exclude(**no_sets).update(**no_sets):
        used = set[str]().union(*turns.values_list(*Turn.GENE_SETS).distinct())
        stored = GeneSet.objects.filter(project=project).values_list("pk", flat=True)
        unused = [digest for digest in stored if digest not in used]
        for start in range(0, len(unused), DELETED_AT_ONCE):
            GeneSet.objects.filter(pk__in=unused[start : start + DELETED_AT_ONCE]).delete()


def _forget_events(project: Project, cutoff: datetime) -> None:
    """Rows that stay only so that an event which is sent again adds nothing."""
    old = {"project": project, "created_at__lt": cutoff}
    Receipt.objects.filter(**old).delete()
    _delete_unreferenced(Message.objects.filter(erased=Erased.EXPIRED, **old))
    _delete_unreferenced(Conversation.objects.filter(deleted=False, **old))


def end_temporary_rules() -> None:
    """Views and checks honour an end date to the second; this records the end."""
    over = Gene.objects.live().filter(wording__ends_at__lte=timezone.now())
    for project in Project.objects.filter(deleting=False, pk__in=over.values("project")):
        with changing(SYSTEM, project, "A temporary rule ended") as change:
            for gene_id in over.filter(project=project).values_list("pk", flat=True):
                gene = change.gene(gene_id)
                change.retire(gene, Gene.Cause.EXPIRED)
                notices.tell_teachers(gene)
