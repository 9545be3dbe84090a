"""Recording what the first two gates found, and finding a new gene its place in the tree."""

from django.utils import timezone

from genes.actions import invitations, notices
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.instructions import find_restated_genes
from genes.actions.rivalries import apply_relations
from genes.actions.skills import main_skill
from genes.actions.wording import reword
from genes.gates.comparison import Relations
from genes.gates.results import Result
from genes.models import GateResult, Gene, Invitation
from genes.models.genes import TOOL_SLOTS
from genes.queries.genes import free_tool_slot
from learning import sql
from learning.accounts.access import SYSTEM
from learning.jobs import enqueue
from learning.models import Project
from learning.privacy.redaction import redact

MAX_LIVE_GENES = 5000


def begin_verifying(gene: Gene) -> None:
    with changing(SYSTEM, gene.project, "Verifying") as change:
        gene = change.gene(gene.pk)
        if gene.state == Gene.State.PROPOSED:
            change.move(gene, Gene.State.VERIFYING, "The gates began.")


def record_gate(gene: Gene, result: Result) -> None:
    with changing(SYSTEM, gene.project, "Failed a gate") as change:
        apply_gate(change, change.gene(gene.pk), result)


def apply_gate(change: Change, gene: Gene, result: Result) -> None:
    """A failure ends the gene. Nothing is kept for one that ended meanwhile: it may be erased."""
    if gene.ended:
        return
    found = {"outcome": result.outcome, "detail": redact(result.detail)}
    row = GateResult(project=change.project, gene=gene, number=result.number, **found)
    if not sql.insert(row, if_new=True):
        gene.gates.filter(number=result.number).update(**found)
    if result.cause:
        change.fail(gene, result.cause)
        notices.tell_teachers(gene)


def admit(gene: Gene, relations: Relations, review: Result | None) -> None:
    with changing(SYSTEM, gene.project, "Revised") as change:
        if Gene.objects.filter(pk__in=relations.relies_on(), state__in=Gene.ENDED).exists():
            return  # The plan is out of date, so the caller makes another.
        gene = change.gene(gene.pk)
        if review:
            apply_gate(change, gene, review)
        if gene.ended or gene.compared_at:
            return
        apply_relations(change, gene, relations)
        if gene.ended:
            return
        if relations.merged:
            reword(change, gene, relations.draft, "merged with the rule that it replaces")
        _find_room(change, gene)
        if not gene.ended:
            change.update(gene, compared_at=timezone.now())
            enqueue("run_on_repository", gene.pk, change.project)
            find_restated_genes(change.project, [gene])


def _find_room(change: Change, gene: Gene) -> None:
    live = Gene.objects.live().filter(project=change.project)
    if live.filter(compared_at__isnull=False).count() >= MAX_LIVE_GENES:
        change.fail(gene, Gene.Cause.TREE_FULL, f"A project holds {MAX_LIVE_GENES:,} live genes.")
        notices.tell_teachers(gene)
        return
    if gene.kind == Gene.Kind.TOOL:
        if slot := free_tool_slot(change.project):
            change.update(gene, tool_slot=slot)
        else:
            _make_skill_rule(change, gene, list(live.filter(tool_slot__isnull=False)))
    if gene.kind == Gene.Kind.SKILL and not (gene.skill and gene.skill.enabled):
        change.update(gene, skill=main_skill(change.project))


def _make_skill_rule(change: Change, gene: Gene, tools: list[Gene]) -> None:
    as_text = gene.draft().as_text("skill")
    reason = f"All {TOOL_SLOTS} check-tool slots are taken."
    reword(change, gene, as_text, "became a skill rule", reason)
    for tool in tools:
        # A file that a tool could not read is no sign that the tool is idle.
        if tool.runs == 0 and tool.unchecked_runs == 0:
            invitations.invite_to_retire(tool, Invitation.Cause.NEVER_RAN)


def fail_unverifiable(gene: Gene) -> None:
    with changing(SYSTEM, gene.project, "Could not be verified") as change:
        change.fail(change.gene(gene.pk), Gene.Cause.FAULT, "The server's log has the cause.")
        notices.tell_teachers(gene)


def update_states(project: Project) -> None:
    with changing(SYSTEM, project, "GeneTree was upgraded") as change:
        for gene_id in Gene.objects.live().filter(project=project).values_list("pk", flat=True):
            change.touch(gene_id)
