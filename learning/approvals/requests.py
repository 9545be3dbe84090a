"""Opening, finding and withdrawing approvals."""

from django.db.models import Model, QuerySet
from django.utils import timezone

from learning import audit, signals
from learning.accounts.access import Actor, visible_projects
from learning.approvals.subjects import SUBJECTS
from learning.errors import NotFound
from learning.models import Approval, Project, Role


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
    if starts_waiting:
        approval.mailed = []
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
