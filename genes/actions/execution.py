"""Recording what the third gate found in the repository."""

from django.utils import timezone

from genes.actions import invitations, notices
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.trial import recount
from genes.actions.verification import apply_gate
from genes.gates.execution import Execution
from genes.models import Gene, Hit, Replay
from learning.accounts.access import SYSTEM, locked
from learning.jobs import enqueue

KEPT_FINDINGS = 20


def _record(change: Change, gene: Gene, execution: Execution) -> None:
    apply_gate(change, gene, execution.result)
    gene.hits.filter(turn=None, verdict="").delete()
    judged = set(gene.hits.filter(turn=None).values_list("path", "excerpt"))
    unseen = [hit for hit in execution.findings if (hit.path, hit.excerpt) not in judged]
    Hit.objects.bulk_create(
        Hit(project=change.project, gene=gene, path=hit.path, line=hit.line, excerpt=hit.excerpt)
        for hit in unseen[:KEPT_FINDINGS]
    )
    if execution.problems:
        invitations.invite_to_fix(gene, execution.problems, execution.files)
    else:
        invitations.withdraw(gene.invitations.filter(kind="fix"))
    if gene.is_check:
        recount(change, gene)
        enqueue("replay_guard", gene.pk, change.project)


def finish_verifying(gene: Gene, execution: Execution) -> None:
    """A slow repository holds up no trial: the gate goes on in the background."""
    with changing(SYSTEM, gene.project, "Passed the gates") as change:
        gene = change.gene(gene.pk)
        if gene.settled:
            return
        notices.tell_teachers(gene)
        if execution.finished:
            _record(change, gene, execution)
        else:
            apply_gate(change, gene, execution.result)
            enqueue("rerun_on_repository", gene.pk, change.project)
        change.update(gene, verified_at=timezone.now())


def record_rerun(gene: Gene, execution: Execution) -> None:
    """`gene` is as it was run. If it has been edited since, that edit has a run of its own."""
    with changing(SYSTEM, gene.project, "Ran on the repository") as change:
        fresh = change.gene(gene.pk)
        if not fresh.ended and fresh.wording.definition == gene.wording.definition:
            _record(change, fresh, execution)


def record_replay(gene: Gene, replay: Replay) -> None:
    with locked(gene.project):
        fresh = Gene.objects.live().filter(pk=gene.pk).select_related("wording").first()
        if fresh and fresh.wording.definition == gene.wording.definition:
            Replay.objects.filter(gene=gene).delete()
            replay.save()
