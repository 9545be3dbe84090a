"""The slow parts of the third gate, for which no trial waits."""

from genes.actions.execution import record_replay, record_rerun
from genes.gates.execution import IN_BACKGROUND, execute, replay
from genes.models import Gene
from learning.jobs import job


def _live(gene_id: int) -> Gene | None:
    genes = Gene.objects.live().filter(pk=gene_id, project__deleting=False)
    return genes.select_related("project", "wording").first()


@job("rerun_on_repository", queue="long", one_per_project=True)
def rerun_on_repository(gene_id: int) -> None:
    if gene := _live(gene_id):
        record_rerun(gene, execute(gene.project, gene.wording.definition, IN_BACKGROUND))


@job("replay_guard", queue="long", one_per_project=True)
def replay_guard(gene_id: int) -> None:
    if (gene := _live(gene_id)) and gene.is_check:
        record_replay(gene, replay(gene))
