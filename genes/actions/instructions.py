"""AGENTS.md and its kin are read and never written. A host that reads one is not told it again."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef

from genes.actions.rule_imports import note_edited_file
from genes.language.comparison import Relation, nearest, relate
from genes.language.draft import Draft
from genes.language.rule_files import rules_in
from genes.models import Checkout, Gene, Instructions, Tree
from learning.accounts.access import locked
from learning.jobs import enqueue
from learning.models import Project
from learning.privacy.redaction import redact
from learning.privacy.scrubbing import scrub_after_commit

MAX_RULES = 500
RULES_COMPARED = 5


def store_instructions(
    project: Project, person: User, checkout: str, files: Mapping[str, str]
) -> None:
    """`files` is all that the checkout has now, so any other file is forgotten."""
    own = {"project": project, "person": person, "checkout": checkout}
    found = {name: rules_in(redact(text))[:MAX_RULES] for name, text in files.items()}
    stored = list(Instructions.objects.filter(**own))
    for row in stored:
        if row.file in found:
            note_edited_file(project, row.file, row.rules, found[row.file])
    if outdated := [row.pk for row in stored if found.get(row.file) != row.rules]:
        Instructions.objects.filter(pk__in=outdated).delete()
        Tree.outdate_views(project)
        scrub_after_commit()
    unchanged = {row.file for row in stored if row.pk not in outdated}
    for name, rules in found.items():
        if rules and name not in unchanged:
            row = Instructions.objects.create(file=name, rules=rules, **own)
            enqueue("match_instructions", row.pk, project)


def expire_instructions(project: Project, cutoff: datetime) -> None:
    """Those of checkouts that have not been heard from since."""
    heard = Checkout.objects.filter(
        project=project, person=OuterRef("person"), key=OuterRef("checkout")
    )
    old = Instructions.objects.filter(project=project, created_at__lt=cutoff)
    if old.filter(~Exists(heard.filter(last_event_at__gte=cutoff))).delete()[0]:
        Tree.outdate_views(project)
        scrub_after_commit()


def restated_in(rules: Sequence[str], genes: Sequence[Gene]) -> list[int]:
    written = [Draft("skill", "", rule) for rule in rules]
    told = {gene.pk: Draft("skill", "", gene.sentence, gene.wording.text) for gene in genes}
    return [
        gene_id
        for gene_id, rule in told.items()
        if any(
            relate(written[index], rule) == Relation.DUPLICATE
            for index in nearest(rule.sentence, rules, RULES_COMPARED)
        )
    ]


def find_restated_genes(project: Project, genes: Sequence[Gene]) -> None:
    """For genes whose words are about to come into force."""
    found: dict[tuple[str, ...], list[int]] = {}
    for instructions in Instructions.objects.filter(project=project):
        rules = tuple(instructions.rules)
        if rules not in found:
            found[rules] = restated_in(rules, genes)
        _replace_matches(instructions, genes, found[rules])


def _replace_matches(row: Instructions, compared: Sequence[Gene], restated: list[int]) -> bool:
    matches = sorted(set(row.restated_genes) - {gene.pk for gene in compared} | set(restated))
    if matches == row.restated_genes:
        return False
    return bool(Instructions.objects.filter(pk=row.pk).update(restated_genes=matches))


def record_restated(
    instructions: Instructions, compared: Sequence[Gene], restated: list[int]
) -> None:
    with locked(instructions.project) as project:
        row = Instructions.objects.filter(pk=instructions.pk).first()
        if row and _replace_matches(row, compared, restated):
            Tree.outdate_views(project)
