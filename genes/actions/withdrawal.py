"""Stopping a gene on a person's word in a conversation, where nobody is signed in."""

from genes.actions import invitations
from genes.actions.change import Change
from genes.models import Gene, Invitation


def is_theirs_alone(change: Change, gene: Gene) -> bool:
    teachers = gene.teachers()
    return teachers == {change.actor.person.pk} and not gene.is_protected_in(change.project)


def stop_for_person(
    change: Change, gene: Gene, cause: Gene.Cause = Gene.Cause.STOPPED, reason: str = ""
) -> str:
    """Retires their own gene, and asks about any other. Returns what came of it, in a line."""
    if gene.ended:
        return f"{gene.label} has already ended."
    if is_theirs_alone(change, gene):
        change.retire(gene, cause, reason)
        return f"{gene.label} is no longer in force."
    asked = invitations.invite_to_retire(gene, Invitation.Cause.STOP_REQUESTED, change.actor.person)
    deciders = "the admins" if asked.for_admins else "its teachers"
    if asked.state != Invitation.State.OPEN:
        return f"{gene.label} stays in force: {deciders} have chosen to keep it."
    change.note(gene, "asked to stop", f"It is not theirs alone, so {deciders} decide.")
    return f"{gene.label} is not yours alone to stop, so {deciders} have been asked."
