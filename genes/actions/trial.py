"""The fourth gate: counting what a gene does in real work."""

from collections.abc import Sequence

from django.utils import timezone

from genes.actions import invitations
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.models import Gene, Hit, Invitation, Observation, Turn
from genes.models.genes import MAX_LEVEL
from learning.accounts.access import SYSTEM, Actor, locked, require_role, require_signed_in
from learning.errors import InvalidInput
from learning.judge.questions import Answer
from learning.models import Project, Role

SET_SIZE = 3
FALSE_ALARM_LIMIT = 3
FALSE_ALARM_WINDOW = 10


def counted(gene: Gene) -> int:
    """Confirmed catches, or turns that followed it, since it was last corrected."""
    since = {"turn__created_at__gte": gene.counting_since}
    if gene.is_check:
        return gene.hits.filter(verdict=Hit.Verdict.REAL, **since).count()
    return gene.observations.filter(relevant=Answer.YES, followed=Answer.YES, **since).count()


def recount(change: Change, gene: Gene) -> None:
    if not gene.in_force:
        return
    sets = counted(gene) // SET_SIZE
    if sets > gene.sets_counted:
        level = min(gene.level + sets - gene.sets_counted, MAX_LEVEL)
        evidence = f"{sets * SET_SIZE} {'real catches' if gene.is_check else 'turns followed it'}."
        change.note(gene, "gained a level" if gene.earned else "earned activation", evidence)
        change.update(
            gene, level=level, sets_counted=sets, earned_by=gene.earned_by or Gene.EarnedBy.TRIAL
        )
    if gene.state == Gene.State.ACTIVE and _false_alarms(gene) >= FALSE_ALARM_LIMIT:
        if change.may_end(gene):
            demote(change, gene)
        else:
            invitations.invite_to_retire(gene, Invitation.Cause.FALSE_ALARMS)


def _false_alarms(gene: Gene) -> int:
    judged = gene.hits.filter(
        verdict__in=[Hit.Verdict.REAL, Hit.Verdict.FALSE], created_at__gte=gene.alarms_since
    )
    latest = judged.order_by("-pk").values_list("verdict", flat=True)[:FALSE_ALARM_WINDOW]
    return list(latest).count(Hit.Verdict.FALSE)


def demote(change: Change, gene: Gene) -> None:
    now = timezone.now()
    change.move(
        gene,
        Gene.State.ON_TRIAL,
        f"{FALSE_ALARM_LIMIT} false alarms among its last {FALSE_ALARM_WINDOW} judged hits.",
        demoted_at=now,
        earned_by="",
        counting_since=now,
        sets_counted=0,
        alarms_since=now,
    )
    # The question is settled without a Keep, so a later run of false alarms may raise it again.
    asked = gene.invitations.filter(cause=Invitation.Cause.FALSE_ALARMS).exclude(answer="decline")
    asked.update(state=Invitation.State.WITHDRAWN)


def mark_hit(actor: Actor, hit: Hit, verdict: str) -> None:
    if verdict not in (Hit.Verdict.REAL, Hit.Verdict.FALSE):
        raise InvalidInput("A hit is either real or false.")
    with changing(actor, hit.project, "Its hits were judged") as change:
        require_role(actor, change.project, Role.MEMBER)
        require_signed_in(actor, "judge a hit")
        Hit.objects.filter(pk=hit.pk).update(verdict=verdict, judged_by=actor.user)
        gene = change.gene(hit.gene_id)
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
        Observation.objects.update_or_create(
            project=change.project, turn=turn, gene=gene, defaults=answers
        )
        recount(change, change.gene(gene.pk))
