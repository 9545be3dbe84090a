"""The one approval mechanism, for genes and artifacts alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from django.db.models import Model, QuerySet
from django.utils import timezone

from learning import signals
from learning.accounts.access import (
    Actor,
    locked,
    require_role,
    require_signed_in,
    visible_projects,
)
from learning.errors import Conflict, InvalidInput, NotAllowed, NotFound
from learning.models import Approval, Project, Role
from learning.projects import audit

MAX_REASON = 2000


@dataclass(frozen=True)
class Basis:
    """The exact revision that a decision is about, and what it was judged against."""

    revision: str
    baseline: str


class StaleApproval(Conflict):
    pass


class Subject(Protocol):
    """What a kind of thing provides so that it can be approved."""

    template: str

    def basis(self, subject_id: int) -> Basis: ...

    def authors(self, subject_id: int) -> Collection[int]: ...

    def titles(self, subject_ids: Sequence[int]) -> dict[int, str]: ...

    def context(self, subject_id: int) -> dict[str, Any]:
        """What `template` needs to show the difference, the evidence and who is affected."""

    def approve(self, actor: Actor, subject_id: int) -> None: ...

    def deny(self, actor: Actor, subject_id: int, reason: str) -> None: ...


SUBJECTS: dict[str, Subject] = {}


def register(model: type[Model], subject: Subject) -> None:
    SUBJECTS[audit.kind_of(model)] = subject


def _open_for(subject: Model) -> QuerySet[Approval]:
    return Approval.objects.filter(
        subject_kind=audit.kind_of(subject), subject_id=subject.pk, state=Approval.State.OPEN
    )


def open_approval(subject: Model) -> Approval | None:
    return _open_for(subject).first()


def request_approval(project: Project, subject: Model, *, earned: bool = True) -> Approval:
    """Opens the subject's approval or brings it up to date. Call it under the project's lock."""
    kind = audit.kind_of(subject)
    approval = open_approval(subject) or Approval(
        project=project, subject_kind=kind, subject_id=subject.pk, earned=False
    )
    starts_waiting = earned and not approval.earned
    basis = SUBJECTS[kind].basis(subject.pk)
    approval.revision, approval.baseline, approval.earned = basis.revision, basis.baseline, earned
    approval.save()
    if starts_waiting:
        signals.approval_waiting.send(Approval, approval=approval)
    return approval


def withdraw_approval(subject: Model, reason: str) -> None:
    _open_for(subject).update(
        state=Approval.State.WITHDRAWN, reason=reason, decided_at=timezone.now()
    )


def decidable_approvals(actor: Actor) -> QuerySet[Approval]:
    """What waits for someone comes first, then what is still on trial; oldest first in each."""
    waiting = Approval.objects.filter(
        project__in=visible_projects(actor, Role.ADMIN), state=Approval.State.OPEN
    )
    return waiting.select_related("project").order_by("-earned", "id")


def get_approval(actor: Actor, approval_id: int) -> Approval:
    approval = Approval.objects.filter(pk=approval_id, project__in=visible_projects(actor)).first()
    if approval is None:
        raise NotFound("There is no such approval.")
    return approval


def why_not_approve(actor: Actor, approval: Approval) -> str:
    """Empty if this admin may approve it."""
    if approval.project.needs_second_person:
        authors = SUBJECTS[approval.subject_kind].authors(approval.subject_id)
        if actor.person.pk in authors:
            return "This project needs a second person: another admin must approve your own change."
    return ""


def approve(actor: Actor, approval: Approval, seen: Basis, reason: str = "") -> None:
    with locked(approval.project):
        approval = _reread(actor, approval, seen)
        if objection := why_not_approve(actor, approval):
            raise NotAllowed(objection)
        _close(actor, approval, Approval.State.APPROVED, seen, reason)
        SUBJECTS[approval.subject_kind].approve(actor, approval.subject_id)


def deny(actor: Actor, approval: Approval, seen: Basis, reason: str) -> None:
    with locked(approval.project):
        approval = _reread(actor, approval, seen)
        if not reason.strip():
            raise InvalidInput("Say why, so that its author knows what to change.")
        _close(actor, approval, Approval.State.DENIED, seen, reason)
        SUBJECTS[approval.subject_kind].deny(actor, approval.subject_id, reason.strip())


def _reread(actor: Actor, approval: Approval, seen: Basis) -> Approval:
    approval = Approval.objects.select_related("project").get(pk=approval.pk)
    require_role(actor, approval.project, Role.ADMIN)
    require_signed_in(actor, "approve or deny")
    if approval.state != Approval.State.OPEN:
        raise Conflict(f"This was already {approval.state}. {approval.reason}".strip())
    if SUBJECTS[approval.subject_kind].basis(approval.subject_id) != seen:
        raise StaleApproval("This changed since you opened it. Review the fresh difference.")
    return approval


def _close(actor: Actor, approval: Approval, state: str, seen: Basis, reason: str) -> None:
    if len(reason) > MAX_REASON:
        raise InvalidInput(f"A reason is at most {MAX_REASON:,} characters.")
    approval.state, approval.reason = state, reason.strip()
    approval.revision, approval.baseline = seen.revision, seen.baseline
    approval.decided_by, approval.decided_at = actor.person, timezone.now()
    approval.save()
    audit.record(actor, approval.project, approval, state, reason=approval.reason)
