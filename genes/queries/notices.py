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
        question = question_of(invitation, lambda gene: _name_for(notice.person_id, gene))
        return f"{question} Reply {answers}, or answer at {inbox}"
    if notice.suggestion_id:
        return f"Was that a rule to keep? Confirm it in one click: {inbox}"
    if gene := notice.gene:
        return f"{_news_of(gene, notice.person_id)} {absolute_url(gene.get_absolute_url())}"
    return notice.remark


def _name_for(person_id: int, gene: Gene) -> str:
    """Some hosts pass these lines through the agent, which must read only its own rules."""
    is_theirs = gene.reaches(person_id) or person_id in gene.teachers()
    return f"{gene.label} {gene.quoted}" if is_theirs else f"{gene.label} (not in force for you)"


def _news_of(gene: Gene, person_id: int) -> str:
    rule = _name_for(person_id, gene)
    if gene.cause == Gene.Cause.DUPLICATE and gene.parent:
        return f"Noted again: {_name_for(person_id, gene.parent)}."
    if gene.ended:
        return f"{gene.get_state_display()}: {rule}. {gene.get_cause_display()}."
    if gene.waiting == Gene.Waiting.TEAM_RULE:
        way_on = f"Reply “share {gene.label}” to ask the team."
        return f"{rule} contradicts a team rule, which holds. {way_on}"
    if gene.waiting:
        return f"Learned {rule}. {gene.get_waiting_display()}."
    if gene.approved:
        return f"An admin approved {rule}. It holds everyone.{_replacement(gene)}"
    audience = "everyone" if gene.reaches_everyone else "you alone" if gene.personal else "you"
    kind, state = gene.get_kind_display().lower(), gene.get_state_display().lower()
    until = f" until {gene.wording.ends_at:%Y-%m-%d %H:%M} UTC" if gene.wording.ends_at else ""
    share = f", or “share {gene.label}” for the team" * gene.personal
    return (
        f"Learned {rule}. This {kind} is {state} for {audience}{until}.{_replacement(gene)} "
        f"Reply “undo” to take it back{share}."
    )


def _replacement(gene: Gene) -> str:
    old = gene.parent
    if old is None or not old.ended:
        return ""
    loss = ", whose guard no longer runs" * (old.is_check and not gene.is_check)
    return f" It replaces {old.label}{loss}."
