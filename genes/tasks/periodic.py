"""Periodic comparison of corrected turns with clean ones, and the upkeep of every tree."""

from datetime import timedelta

from django.utils import timezone

from genes.actions import agenda, expiry, following, upkeep
from genes.authoring.base import Comparison, Findings
from genes.gates.comparison import comparable_rules, contradicting, judge_relation, nearest_rules
from genes.language.comparison import Relation
from genes.models import Gene, Source, Tree, Turn
from genes.queries.following import followed_genes
from genes.queries.retirement import text_rules
from genes.tasks.authors import authoring
from learning.jobs import enqueue, job, periodic
from learning.models import Job, Project

TURNS_SHOWN = 8
RULES_SHOWN = 100
RULES_RECOMPARED = 20
RECOMPARE_AFTER = timedelta(days=7)


def _for_each_project(name: str) -> None:
    pending = Job.objects.filter(name=name).exclude(state=Job.State.FAILED)
    for project in Project.objects.filter(deleting=False).exclude(job__in=pending):
        enqueue(name, project.pk, project)


@periodic("put_due_duties_on_the_agenda", timedelta(minutes=1))
def add_due_duties(_: int) -> None:
    agenda.add_due_duties()


@periodic("end_temporary_rules", timedelta(minutes=1))
def end_temporary_rules(_: int) -> None:
    expiry.end_temporary_rules()


@periodic("start_upkeep", timedelta(hours=1))
def start_upkeep(_: int) -> None:
    _for_each_project("keep_tree")


@periodic("start_comparisons", timedelta(days=1))
def start_comparisons(_: int) -> None:
    _for_each_project("compare_turns")
    for project in Project.objects.filter(deleting=False, following__isnull=False).distinct():
        enqueue("compare_with_followed", project.pk, project)


@job("compare_with_followed", queue="long", one_per_project=True)
def compare_with_followed(project_id: int) -> None:
    """A new rule is compared at its second gate; this finds what following brought in later."""
    if project := Project.objects.filter(pk=project_id, deleting=False).first():
        own = Gene.objects.in_force().filter(project=project)
        opposed = [gene.pk for gene in contradicting(own, followed_genes(project))]
        following.ask_about_contradictions(project, opposed)


@job("keep_tree", queue="long")
def keep_tree(project_id: int) -> None:
    if project := Project.objects.filter(pk=project_id, deleting=False).first():
        expiry.expire(project)
        upkeep.raise_retire_invitations(project)


@job("compare_turns", queue="long")
def compare_turns(project_id: int) -> None:
    """With no turn since the last run it does nothing, and so costs no model call."""
    project = Project.objects.filter(pk=project_id, deleting=False).first()
    if project is None:
        return
    turns = Turn.objects.filter(project=project, pk__gt=Tree.of(project).last_compared_turn)
    newest = turns.order_by("pk").last()
    if newest is None:
        return
    readable = turns.filter(erased="", pk__lte=newest.pk).select_related("conversation")
    corrected = list(readable.filter(corrected=True).order_by("-pk")[:TURNS_SHOWN])
    clean = list(readable.filter(corrected=False).order_by("-pk")[:TURNS_SHOWN])
    findings = Findings()
    if corrected:
        with authoring(project) as author:
            findings = author.compare(_evidence(project, corrected, clean))
    _recompare_active_rules(project)
    upkeep.record_comparison(project, findings, [*corrected, *clean], newest)


def _evidence(project: Project, corrected: list[Turn], clean: list[Turn]) -> Comparison:
    def with_correction(turn: Turn) -> str:
        later = Source.objects.filter(conversation=turn.conversation, said_at__gte=turn.created_at)
        later = later.filter(gene__owner=None).exclude(quote="")
        quote = later.order_by("said_at").values_list("quote", flat=True).first()
        return f"{turn.work}\n\nThe person's correction:\n{quote or '(erased)'}"

    # What it proposes is the team's, so it is shown nothing that is personal.
    rules = text_rules(project).filter(owner=None).order_by("-deliveries")[:RULES_SHOWN]
    return Comparison(
        corrected_turns=[with_correction(turn) for turn in corrected],
        clean_turns=[turn.work for turn in clean],
        rules=dict(rules.values_list("pk", "wording__sentence")),
    )


def _recompare_active_rules(project: Project) -> None:
    active = Gene.objects.filter(project=project, state=Gene.State.ACTIVE)
    stale = active.filter(compared_at__lt=timezone.now() - RECOMPARE_AFTER).order_by("compared_at")
    for gene in stale.select_related("project", "wording")[:RULES_RECOMPARED]:
        older = comparable_rules(gene).filter(pk__lt=gene.pk, state=Gene.State.ACTIVE)
        clear = (Relation.DUPLICATE, Relation.OPPOSITE)
        rivals = [old for old in nearest_rules(gene, older) if judge_relation(old, gene) in clear]
        upkeep.record_recomparison(gene, rivals)
