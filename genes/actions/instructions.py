"""AGENTS.md and its kin are read and never written. What they say is not told to an agent again."""

from collections.abc import Mapping, Sequence

from django.contrib.auth.models import User

from genes.language.comparison import Relation, relate, shortlist
from genes.language.draft import Draft
from genes.language.rule_files import rules_in
from genes.models import Gene, Instructions, Tree
from learning.accounts.access import locked
from learning.jobs import enqueue, job
from learning.models import Project
from learning.privacy.redaction import redact

MAX_RULES = 500


def store_instructions(project: Project, person: User, files: Mapping[str, str]) -> None:
    rules = [rule for text in files.values() for rule in rules_in(redact(text))][:MAX_RULES]
    instructions, _ = Instructions.objects.get_or_create(project=project, person=person)
    if instructions.rules != rules:
        instructions.rules = rules
        instructions.save(update_fields=["rules"])
        enqueue(match_instructions, instructions.pk, project)


def _restated(rules: Sequence[str], genes: Sequence[Gene]) -> list[int]:
    written = [Draft("skill", "", rule) for rule in rules]
    told = {gene.pk: Draft("skill", "", gene.sentence, gene.wording.text) for gene in genes}
    return [
        gene_id
        for gene_id, rule in told.items()
        if any(
            relate(written[index], rule) == Relation.DUPLICATE for index in shortlist(rule, written)
        )
    ]


def find_restated_genes(project: Project, genes: Sequence[Gene]) -> None:
    """For genes that are about to come into force. Call it under the project's lock."""
    found: dict[tuple[str, ...], list[int]] = {}
    for instructions in Instructions.objects.filter(project=project):
        rules = tuple(instructions.rules)
        if rules not in found:
            found[rules] = _restated(rules, genes)
        if found[rules]:
            instructions.restated_genes += found[rules]
            instructions.save(update_fields=["restated_genes"])


@job(queue="long", one_per_project=True)
def match_instructions(instructions_id: int) -> None:
    rows = Instructions.objects.filter(pk=instructions_id, project__deleting=False)
    instructions = rows.select_related("project").first()
    if instructions is None:
        return
    live = Gene.objects.filter(project=instructions.project).exclude(state__in=Gene.ENDED)
    genes = list(live.select_related("wording"))
    restated = _restated(instructions.rules, genes)
    with locked(instructions.project):
        admitted_since = set(rows.get().restated_genes) - {gene.pk for gene in genes}
        rows.update(restated_genes=sorted({*restated, *admitted_since}))
        Tree.outdate_views(instructions.project)
