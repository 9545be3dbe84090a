"""AGENTS.md and its kin are read and never written. What they say is not told to an agent again."""

from collections.abc import Mapping, Sequence

from django.contrib.auth.models import User

from genes.language.comparison import Relation, relate, shortlist
from genes.language.draft import Draft
from genes.language.rule_files import rules_in
from genes.models import Gene, Instructions, Tree
from learning.accounts.access import locked
from learning.jobs import enqueue
from learning.models import Project
from learning.privacy.redaction import redact

MAX_RULES = 500


def store_instructions(project: Project, person: User, files: Mapping[str, str]) -> None:
    rules = [rule for text in files.values() for rule in rules_in(redact(text))][:MAX_RULES]
    instructions, _ = Instructions.objects.get_or_create(project=project, person=person)
    if instructions.rules != rules:
        instructions.rules = rules
        instructions.save(update_fields=["rules"])
        enqueue("match_instructions", instructions.pk, project)


def restated_in(rules: Sequence[str], genes: Sequence[Gene]) -> list[int]:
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
    """For genes that are about to come into force."""
    found: dict[tuple[str, ...], list[int]] = {}
    for instructions in Instructions.objects.filter(project=project):
        rules = tuple(instructions.rules)
        if rules not in found:
            found[rules] = restated_in(rules, genes)
        if found[rules]:
            instructions.restated_genes += found[rules]
            instructions.save(update_fields=["restated_genes"])


def record_restated(
    instructions: Instructions, compared: Sequence[Gene], restated: list[int]
) -> None:
    with locked(instructions.project):
        rows = Instructions.objects.filter(pk=instructions.pk)
        admitted_since = set(rows.get().restated_genes) - {gene.pk for gene in compared}
        rows.update(restated_genes=sorted({*restated, *admitted_since}))
        Tree.outdate_views(instructions.project)
