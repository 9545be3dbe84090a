from genes.models import Gene
from learning.accounts.access import Actor
from learning.errors import NotFound
from learning.models import Project


def get_gene(actor: Actor, project: Project, gene_id: int) -> Gene:
    """Someone else's personal gene does not exist."""
    genes = Gene.objects.visible_to(actor.user).select_related("wording", "entry")
    gene = genes.filter(project=project, pk=gene_id).first()
    if gene is None:
        raise NotFound("There is no such gene.")
    gene.project = project
    return gene
