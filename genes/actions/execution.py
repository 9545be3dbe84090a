"""Recording what the third gate found in the repository."""

from django.utils import timezone

from genes.actions import invitations
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.trial import recount
from genes.actions.verification import record_gate
from genes.gates.execution import Execution
from genes.models import Gene, Hit
from learning.accounts.access import SYSTEM
from learning.privacy.redaction import redact

KEPT_FINDINGS = 20


def record_execution(change: Change, gene: Gene, execution: Execution) -> None:
    record_gate(gene, execution.result)
    gene.hits.filter(turn=None, verdict="").delete()
    judged = set(gene.hits.filter(turn=None).values_list("path", "excerpt"))
    unseen = [hit for hit in execution.findings if (hit.path, redact(hit.excerpt)) not in judged]
    Hit.objects.bulk_create(
        Hit(
            project=change.project,
            gene=gene,
            path=hit.path,
            line=hit.line,
            excerpt=redact(hit.excerpt),
        )
        for hit in unseen[:KEPT_FINDINGS]
    )
    if execution.findings:
        files = len({hit.path for hit in execution.findings})
        invitations.invite_to_fix(gene, len(execution.findings), files)
    else:
        invitations.withdraw(gene.invitations.filter(kind="fix"))
    recount(change, gene)


def finish_verifying(gene: Gene, execution: Execution) -> None:
    with changing(SYSTEM, gene.project, "Passed the gates") as change:
        gene = change.gene(gene.pk)
        if not gene.settled:
            invitations.tell_teachers(gene)
            record_execution(change, gene, execution)
            change.update(gene, verified_at=timezone.now())


def record_rerun(gene: Gene, execution: Execution) -> None:
    with changing(SYSTEM, gene.project, "Deep check") as change:
        fresh = change.gene(gene.pk)
        if not fresh.ended and fresh.revision == gene.revision:
            record_execution(change, fresh, execution)
