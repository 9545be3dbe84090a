"""The fourth gate. Level, activation, demotion and questions follow from the evidence."""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from genes.actions import invitations
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.models import GateResult, Gene, Hit, Invitation, Observation, Turn
from genes.queries.genes import get_gene
from genes.queries.trial import (
    FALSE_ALARM_LIMIT,
    FALSE_ALARM_WINDOW,
    SET_SIZE,
    Record,
    is_contested,
    is_noisy,
    was_noisy_when_demoted,
)
from learning.accounts.access import SYSTEM, Actor, locked, require_role, require_signed_in
from learning.errors import InvalidInput
from learning.judge.questions import Answer
from learning.models import Project, Role

EarnedBy = Gene.EarnedBy
Cause = Invitation.Cause


def recount(change: Change, gene: Gene) -> None:
    if gene.ended:
        return
    if gene.held and not was_noisy_when_demoted(gene):
        change.update(gene, demoted_at=None, counting_since=gene.created_at)
        change.note(gene, "demotion withdrawn", "The false alarms behind it no longer count.")
    record, noisy = Record.of(gene), is_noisy(gene)
    if (level := record.level()) != gene.level:
        change.note(gene, f"{'gained' if level > gene.level else 'lost'} a level", f"Now {level}.")
        change.update(gene, level=level)
    is_active = gene.state == Gene.State.ACTIVE
    if is_active and gene.is_protected_in(change.project):
        _ask_while(gene, Cause.FALSE_ALARMS, noisy)
    elif is_active and noisy:
        demote(change, gene)
    else:
        _ask_while(gene, Cause.FALSE_ALARMS, False)
        _set_earned(change, gene, "" if noisy else _earned_by(gene, record))
    if gene.is_check:
        _ask_while(gene, Cause.DISPUTED, gene.in_force and is_contested(gene))


def _ask_while(gene: Gene, cause: Invitation.Cause, applies: bool) -> None:
    if applies:
        invitations.invite_to_retire(gene, cause)
    else:
        invitations.withdraw(gene.invitations.filter(cause=cause))


def _was_demoted(gene: Gene) -> bool:
    return gene.counting_since > gene.alarms_since


def _earned_by(gene: Gene, record: Record) -> str:
    """After a demotion, only what happened since counts."""
    was_demoted = _was_demoted(gene)
    since: datetime | None = gene.counting_since if was_demoted else None
    if gene.earned_by == EarnedBy.ACCEPTANCE:
        return gene.earned_by
    if record.has_right(since):
        return EarnedBy.RIGHT
    if record.has_full_set(since):
        return EarnedBy.TRIAL
    if was_demoted:
        return ""
    if gene.approved and (gene.earned_by == EarnedBy.APPROVAL or gene.teachers()):
        return EarnedBy.APPROVAL
    # Problems that are committed later take nothing from a guard that is active.
    stands = gene.earned_by == EarnedBy.REPOSITORY and gene.state == Gene.State.ACTIVE
    clean = gene.gates.filter(number=3, outcome=GateResult.Outcome.PASSED)
    return EarnedBy.REPOSITORY if stands or clean.exists() else ""


def _set_earned(change: Change, gene: Gene, earned_by: str) -> None:
    if earned_by == gene.earned_by:
        return
    if earned_by and not gene.earned:
        what = "real catches" if gene.is_check else "turns followed it"
        how = f"{SET_SIZE} {what}" if earned_by == EarnedBy.TRIAL else EarnedBy(earned_by).label
        change.note(gene, "earned activation", f"{how}.")
    change.update(gene, earned_by=earned_by)
    if earned_by:
        return
    reason = "The evidence on which it earned activation no longer holds."
    if not gene.approved and not gene.held:
        change.update(gene, clearance="")
    if gene.state == Gene.State.ACTIVE:
        change.move(gene, Gene.State.ON_TRIAL, reason)
    else:
        change.note(gene, "lost activation", reason)


def confirm(change: Change, gene: Gene) -> None:
    """A person's word outweighs the false alarms that kept the gene on trial."""
    if gene.held or (not gene.earned and (_was_demoted(gene) or is_noisy(gene))):
        change.update(gene, alarms_since=timezone.now())
    recount(change, gene)


def demote(change: Change, gene: Gene) -> None:
    now = timezone.now()
    change.move(
        gene,
        Gene.State.ON_TRIAL,
        f"{FALSE_ALARM_LIMIT} false alarms among its last {FALSE_ALARM_WINDOW} judged hits.",
        demoted_at=now,
        earned_by="",
        alarms_since=max(gene.alarms_since, gene.counting_since),
        counting_since=now,
    )
    # The question is settled without a Keep, so a later run of false alarms may raise it again.
    asked = gene.invitations.filter(cause=Cause.FALSE_ALARMS).exclude(answer="decline")
    asked.update(state=Invitation.State.WITHDRAWN)


def mark_hit(actor: Actor, hit: Hit, verdict: str) -> None:
    if verdict not in (Hit.Verdict.REAL, Hit.Verdict.FALSE):
        raise InvalidInput("A hit is either real or false.")
    with changing(actor, hit.project, "Its hits were judged") as change:
        require_role(actor, change.project, Role.MEMBER)
        require_signed_in(actor, "judge a hit")
        gene = change.gene(get_gene(actor, change.project, hit.gene_id).pk)
        unmarked = Hit.objects.filter(pk=hit.pk).exclude(verdict=verdict, judged_by=actor.person)
        if unmarked.update(verdict=verdict, judged_by=actor.user):
            change.note(gene, f"hit marked {verdict}")
            recount(change, gene)


def record_verdict(hit: Hit, verdict: Hit.Verdict) -> None:
    """The judge's, which never overrides a person's."""
    with changing(SYSTEM, hit.project, "Its hits were judged") as change:
        Hit.objects.filter(pk=hit.pk, judged_by=None).update(verdict=verdict)
        if verdict != Hit.Verdict.UNSURE:
            recount(change, change.gene(hit.gene_id))


def leave_unjudged(project: Project, hit_ids: Sequence[int]) -> None:
    if hit_ids:
        with locked(project):
            Hit.objects.filter(pk__in=hit_ids, verdict="").update(verdict=Hit.Verdict.UNSURE)


def record_observation(gene: Gene, turn: Turn, relevant: Answer, followed: Answer) -> None:
    with changing(SYSTEM, gene.project, "It was followed in its trial") as change:
        answers = {"relevant": relevant, "followed": followed}
        _, is_new = Observation.objects.update_or_create(
            project=change.project, turn=turn, gene=gene, defaults=answers
        )
        if relevant == followed == Answer.YES or not is_new:
            recount(change, change.gene(gene.pk))
