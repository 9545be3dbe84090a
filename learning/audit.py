from collections.abc import Callable
from typing import Any, Protocol

from django.contrib.auth.models import User
from django.db.models import Model, Q, QuerySet

from learning import sql
from learning.models import AuditEntry, Project

Visible = Callable[[User | None], QuerySet[Any]]

_restricted: dict[str, Visible] = {}


class Actor(Protocol):
    """Who did it, and through what."""

    @property
    def user(self) -> User | None: ...

    @property
    def via(self) -> str: ...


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
    entry = AuditEntry(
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
    sql.insert(entry)


def history(subject: Model) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.filter(subject_kind=kind_of(subject), subject_id=subject.pk)
    return entries.select_related("person").order_by("id")


def restrict(model: type[Model], visible: Visible) -> None:
    """Entries about such a row are shown only to those who may see the row."""
    _restricted[kind_of(model)] = visible


def visible_entries(reader: User | None) -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.all()
    for kind, visible in _restricted.items():
        entries = entries.filter(
            ~Q(subject_kind=kind) | Q(subject_id__in=visible(reader).values("pk"))
        )
    return entries
