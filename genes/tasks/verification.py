"""A project's genes go through the gates one at a time, so each meets all that came before it."""

from genes.actions import verification
from genes.actions.execution import finish_verifying
from genes.actions.sharing import record_shared_comparison
from genes.gates.comparison import compare_with_rules
from genes.gates.execution import BEFORE_TRIAL, execute
from genes.gates.program_checks import run_program_checks
from genes.gates.review import review_draft
from genes.models import Gene
from genes.queries.following import followed_genes, genes_from_elsewhere
from genes.queries.genes import load_gene
from genes.tasks.authors import authoring
from learning import sql
from learning.jobs import job
from learning.models import Project


def _unsettled(gene_id: int) -> Gene | None:
    gene = load_gene(gene_id)
    project = gene and sql.find(Project, id=gene.project_id, deleting=False)
    if gene is None or gene.settled or not project:
        return None
    gene.project = project
    return gene


def _give_up(gene_id: int) -> None:
    """No gene stays in Verifying, not even one whose job keeps crashing."""
    if gene := _unsettled(gene_id):
        verification.fail_unverifiable(gene)


@job("admit_gene", one_per_project=True, on_failure=_give_up)
def admit_gene(gene_id: int) -> None:
    while (gene := _unsettled(gene_id)) and gene.compared_at is None:
        if gene.state == Gene.State.PROPOSED:
            verification.begin_verifying(gene)
        elif not gene.gates.filter(number=1).exists():
            incidents = (source.incident for source in gene.sources.all() if source.incident)
            verification.record_gate(gene, run_program_checks(gene.draft(), next(incidents, None)))
        else:
            with authoring(gene.project) as author:
                others = genes_from_elsewhere(gene.project, gene.owner)
                relations = compare_with_rules(gene, author.merge, others)
            is_repeat = relations.duplicate_of or relations.held_elsewhere
            review = (
                None if is_repeat else review_draft(gene, relations, followed_genes(gene.project))
            )
            verification.admit(gene, relations, review)


@job("run_on_repository", one_per_project=True, on_failure=_give_up)
def run_on_repository(gene_id: int) -> None:
    if gene := _unsettled(gene_id):
        finish_verifying(gene, execute(gene.project, gene.wording.definition, BEFORE_TRIAL))


@job("compare_shared_gene", one_per_project=True)
def compare_shared_gene(gene_id: int) -> None:
    genes = Gene.objects.live().filter(pk=gene_id, project__deleting=False)
    if gene := genes.select_related("project", "wording").first():
        # Its words have passed the gates as they are, so nothing is merged into them.
        relations = compare_with_rules(gene, lambda old, new: None, followed_genes(gene.project))
        record_shared_comparison(gene, relations)


@job("update_states", one_per_project=True)
def update_states(project_id: int) -> None:
    """A migration that changes facts queues this, since it cannot commit a generation itself."""
    if project := Project.objects.filter(pk=project_id, deleting=False).first():
        verification.update_states(project)
