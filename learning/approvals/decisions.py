"""Approving and denying."""

from django.utils import timezone

from learning import audit
from learning.accounts.access import Actor, locked, require_role, require_signed_in
from learning.approvals.subjects import SUBJECTS, Basis
from learning.errors import Conflict, InvalidInput, NotAllowed
from learning.models import Approval, Role

MAX_REASON = 2000


class StaleApproval(Conflict):
    pass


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
