"""Finding the genes that a person's AGENTS.md already states."""

from genes.actions.instructions import record_restated, restated_in
from genes.models import Gene, Instructions
from learning.jobs import job


@job("match_instructions", queue="long", one_per_project=True)
def match_instructions(instructions_id: int) -> None:
    rows = Instructions.objects.filter(pk=instructions_id, project__deleting=False)
    if found := rows.select_related("project").first():
        live = Gene.objects.live().filter(project=found.project)
        genes = list(live.select_related("wording"))
        record_restated(found, genes, restated_in(found.rules, genes))
