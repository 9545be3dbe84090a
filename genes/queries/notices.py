"""The lines that people see in their conversation."""

from genes.models import Gene, Notice
from genes.queries.invitations import choices_of, question_of
from learning.accounts.links import absolute_url


def line_of(notice: Notice) -> str:
    inbox = absolute_url("/inbox/")
    if invitation := notice.invitation:
        answers = " or ".join(
            f"“{label} Q{invitation.pk}”" for label in choices_of(invitation).values()
        )
        return f"{question_of(invitation)} Reply {answers}, or answer at {inbox}"
    if notice.suggestion_id:
        return f"Was that a rule to keep? Confirm it in one click: {inbox}"
    if gene := notice.gene:
        return f"{_news_of(gene)} {absolute_url(gene.get_absolute_url())}"
    return notice.remark


def _news_of(gene: Gene) -> str:
    rule = gene.quoted
    if gene.cause == Gene.Cause.DUPLICATE and gene.parent:
        return f"Noted again: {gene.parent.quoted}."
    if gene.ended:
        return f"{gene.get_state_display()}: {rule}. {gene.get_cause_display()}."
    if gene.waiting:
        return f"Learned {rule}. {gene.get_waiting_display()}."
    audience = "everyone" if gene.reaches_everyone else "you"
    kind, state = gene.get_kind_display().lower(), gene.get_state_display().lower()
    return f"Learned {rule}. This {kind} is {state} for {audience}."
