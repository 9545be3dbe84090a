from collections.abc import Iterable

from django.db.models import F
from django.utils import timezone

from genes.models import Conversation, SystemRecord
from learning.accounts.access import locked
from learning.models import Project
from learning.privacy.redaction import redact


def record_fault(
    project: Project, origin: str, summary: str, seen_in: Iterable[Conversation] = ()
) -> None:
    """Deleting one of `seen_in` deletes the record."""
    with locked(project):
        record, is_new = SystemRecord.objects.get_or_create(
            project=project, origin=origin, summary=redact(summary)[:500]
        )
        if not is_new:
            SystemRecord.objects.filter(pk=record.pk).update(
                count=F("count") + 1, last_at=timezone.now()
            )
        record.conversations.add(*seen_in)
