"""Finding one gene. Someone else's personal gene does not exist."""

from genes.models import Gene
from genes.queries.following import genes_from_elsewhere
from learning.accounts.access import Actor
from learning.errors import NotFound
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
