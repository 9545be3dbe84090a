from dataclasses import dataclass

from genes.actions import invitations
from genes.actions.change import changing
from genes.models import GateResult, Gene
from learning.accounts.access import SYSTEM
from learning.privacy.redaction import redact

Outcome = GateResult.Outcome


@dataclass(frozen=True)
class Result:
    number: int
    outcome: Outcome
    detail: str
    cause: Gene.Cause | None = None


def record_gate(gene: Gene, result: Result) -> None:
    """A failure ends the gene. Nothing is kept for one that ended meanwhile: it may be erased."""
    with changing(SYSTEM, gene.project, "Failed a gate") as change:
        gene = change.gene(gene.pk)
        if gene.ended:
            return
        GateResult.objects.update_or_create(
            project=change.project,
            gene=gene,
            number=result.number,
            defaults={"outcome": result.outcome, "detail": redact(result.detail)},
        )
        if result.cause:
            change.fail(gene, result.cause)
            invitations.tell_teachers(gene)


def unsettled_gene(gene_id: int) -> Gene | None:
    genes = Gene.objects.select_related("project", "wording").filter(project__deleting=False)
    return genes.filter(pk=gene_id, verified=False).exclude(state__in=Gene.ENDED).first()


def fail_unverifiable(gene_id: int) -> None:
    """No gene stays in Verifying, not even one whose job keeps crashing."""
    if gene := unsettled_gene(gene_id):
        with changing(SYSTEM, gene.project, "Could not be verified") as change:
            change.fail(change.gene(gene_id), Gene.Cause.FAULT, "The server's log has the cause.")
            invitations.tell_teachers(gene)
