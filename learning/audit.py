from django.db.models import Model, QuerySet

from learning.accounts.access import Actor
from learning.models import AuditEntry, Project


def kind_of(subject: Model | type[Model]) -> str:
    return str(subject._meta.model_name)


def record(
    actor: Actor,
    project: Project,
    subject: Model,
    action: str,
    *,
    reason: str = "",
    from_state: str = "",
    to_state: str = "",
) -> None:
    """Call this in the transaction that makes the change."""
    AuditEntry.objects.create(
        project=project,
        subject_kind=kind_of(subject),
        subject_id=subject.pk,
        action=action,
        from_state=from_state,
        to_state=to_state,
        person=actor.user,
        via=actor.via,
        reason=reason,
    )


def history(subject: Model) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.filter(subject_kind=kind_of(subject), subject_id=subject.pk)
    return entries.select_related("person").order_by("id")
