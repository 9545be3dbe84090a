"""Acting on periodic findings. It only proposes and asks; a person switches things off."""

from itertools import combinations

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from genes.actions import invitations
from genes.actions.commit import changing
from genes.actions.conclusions import any_erased_since, source_in
from genes.actions.proposals import propose
from genes.actions.skills import own_skills
from genes.actions.system_records import record_fault
from genes.authoring.base import Findings
from genes.language.comparison import Relation, relate
from genes.language.draft import Draft
from genes.models import Gene, Invitation, Rivalry, SystemRecord, Tree, Turn
from genes.queries.retirement import text_rules, unhelpful_genes, unused_skills
from learning.accounts.access import SYSTEM, locked
from learning.models import Project

MAX_SKILL_PATCHES = 2
MAX_SYSTEM_RECORDS = 2
MAX_RETIRE_INVITATIONS = 2
NO_EFFECT_DELIVERIES = 20
NO_EFFECT_REPEATS = 3
MOSTLY_UNCHECKED_RUNS = 10


def _asked(project: Project, cause: Invitation.Cause) -> list[int]:
    asked = Invitation.objects.filter(project=project, cause=cause, gene__isnull=False)
    return list(asked.exclude(state=Invitation.State.WITHDRAWN).values_list("gene", flat=True))


def raise_retire_invitations(project: Project) -> None:
    suspects = unhelpful_genes(project)
    with locked(project) as project:
        for cause, genes in suspects.items():
            live = Gene.objects.in_force().filter(pk__in=[gene.pk for gene in genes])
            for gene in live.exclude(pk__in=_asked(project, cause)):
                invitations.invite_to_retire(gene, cause)
        for skill in unused_skills(project):
            invitations.invite_to_disable(project, skill)
        invitations.hand_over_orphaned_questions(project)


def record_comparison(project: Project, findings: Findings, shown: list[Turn], last: Turn) -> None:
    with locked(project) as project:
        # If not, the next run reads what is left.
        if not any_erased_since(shown):
            _act_on(project, findings, shown)
            Tree.objects.filter(project=project).update(last_compared_turn=last.pk)


def _act_on(project: Project, findings: Findings, shown: list[Turn]) -> None:
    for patch in findings.skill_patches[:MAX_SKILL_PATCHES]:
        propose(SYSTEM, project, patch, Gene.Origin.PERIODIC, [source_in(turn) for turn in shown])
    seen_in = [turn.conversation for turn in shown]
    faults = [(origin, summary, seen_in) for origin, summary in findings.system_faults]
    faults += [
        (SystemRecord.Origin.GENETREE, summary, []) for summary in _checks_that_cannot_read(project)
    ]
    for origin, summary, conversations in faults[:MAX_SYSTEM_RECORDS]:
        record_fault(project, origin, summary, conversations)
    _invite_one_merge(project)
    for gene in _rules_without_effect(project, findings)[:MAX_RETIRE_INVITATIONS]:
        invitations.invite_to_retire(gene, Invitation.Cause.NO_EFFECT)


def _checks_that_cannot_read(project: Project) -> list[str]:
    checks = Gene.objects.in_force().filter(project=project)
    unable = checks.filter(unchecked_runs__gte=MOSTLY_UNCHECKED_RUNS, unchecked_runs__gt=F("runs"))
    return [f"The check of {gene} leaves most files unchecked." for gene in unable.order_by("pk")]


def _rules_without_effect(project: Project, findings: Findings) -> QuerySet[Gene]:
    """Those that the author names, and those that people keep repeating although they are told."""
    rules = text_rules(project).exclude(pk__in=_asked(project, Invitation.Cause.NO_EFFECT))
    repeated = Q(deliveries__gte=NO_EFFECT_DELIVERIES, repeats__gte=NO_EFFECT_REPEATS)
    rules = rules.annotate(repeats=Count("sources", filter=Q(sources__repeat=True)))
    return rules.filter(repeated | Q(pk__in=findings.rules_without_effect)).order_by("pk")


def _invite_one_merge(project: Project) -> None:
    asked = Invitation.objects.filter(project=project, cause=Invitation.Cause.SKILL_MERGE)
    asked_about = set(asked.values_list("skill", flat=True))
    for older, newer in combinations(own_skills(project), 2):
        relation = relate(*(Draft("skill", "", skill.description) for skill in (older, newer)))
        if newer.pk not in asked_about and relation in (Relation.DUPLICATE, Relation.OVERLAP):
            invitations.invite_to_disable(project, newer, merge_into=older)
            return


def record_recomparison(gene: Gene, rivals: list[Gene]) -> None:
    """Rules in force are never merged or retired unasked: people already rely on them."""
    with changing(SYSTEM, gene.project, "Rules were compared again") as change:
        gene = change.gene(gene.pk)
        change.update(gene, compared_at=timezone.now())
        active = Gene.objects.filter(pk__in=[old.pk for old in rivals], state=Gene.State.ACTIVE)
        for old in active if gene.in_force else ():
            Rivalry.objects.get_or_create(
                project=change.project,
                challenger=gene,
                rival=old,
                relation=Rivalry.Relation.DOUBTFUL,
            )
