"""Finding one gene, or room for one. Someone else's personal gene does not exist."""

from genes.models import Entry, Gene, Wording
from genes.models.genes import TOOL_SLOTS
from genes.queries.following import genes_from_elsewhere
from learning import sql
from learning.accounts.access import Actor
from learning.errors import Conflict, NotFound
from learning.models import Project


def get_gene(actor: Actor, project: Project, gene_id: int, *, followed: bool = False) -> Gene:
    """With `followed`, also one from another project that holds in this one."""
    genes = Gene.objects.visible_to(actor.user).filter(project=project)
    if gene := genes.select_related("wording", "entry").filter(pk=gene_id).first():
        gene.project = project
    elif followed:
        gene = genes_from_elsewhere(project, actor.user).filter(pk=gene_id).first()
    if gene is None:
        raise NotFound("There is no such gene.")
    return gene


def get_own_gene(actor: Actor, project: Project, gene_id: int) -> Gene:
    """For changing it. One from another project is refused, with what can be done instead."""
    gene = get_gene(actor, project, gene_id, followed=True)
    if gene.project_id != project.pk:
        remedy = "change it there" if gene.personal else "an admin here can switch it off"
        raise Conflict(f"It comes from the project {gene.project.slug}; {remedy}.")
    return gene


def free_tool_slot(project: Project) -> int | None:
    taken = Gene.objects.filter(project=project, tool_slot__isnull=False)
    free = set(range(1, TOOL_SLOTS + 1)) - set(taken.values_list("tool_slot", flat=True))
    return min(free, default=None)


def load_gene(gene_id: int) -> Gene | None:
    """With its words and its entry, for nobody in particular. Each step of a change reads it."""
    gene = sql.find(Gene, id=gene_id)
    if gene and (wording := sql.find(Wording, gene_id=gene_id)):
        gene.wording = wording
    if gene and gene.entry_id:
        gene.entry = sql.find(Entry, id=gene.entry_id)
    return gene
