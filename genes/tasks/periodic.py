"""Periodic comparison of corrected turns with clean ones, and the upkeep of every tree."""

from datetime import timedelta
from itertools import combinations

from django.db.models import Count, F, Q, QuerySet
from django.utils import timezone

from genes.actions import erasure, invitations
from genes.actions.change import Change, changing
from genes.actions.skills import own_skills
from genes.actions.system_records import record_fault
from genes.authoring.authors import Comparison, Findings, author_for
from genes.gates.admission import propose
from genes.gates.revision import comparable_rules, judge_relation, nearest_rules
from genes.language.comparison import Relation, relate
from genes.language.draft import Draft
from genes.models import Gene, Invitation, Rivalry, Source, SystemRecord, Tree, Turn
from genes.tasks.after_turn import any_erased_since, source_in, work_of
from genes.tasks.retirement import raise_retire_invitations
from learning.accounts.access import SYSTEM
from learning.jobs import Work, enqueue, job, periodic
from learning.models import Job, Project

MAX_SKILL_PATCHES = 2
MAX_SYSTEM_RECORDS = 2
MAX_RETIRE_INVITATIONS = 2
TURNS_SHOWN = 8
RULES_SHOWN = 100
RULES_RECOMPARED = 20
RECOMPARE_AFTER = timedelta(days=7)
NO_EFFECT_DELIVERIES = 20
NO_EFFECT_REPEATS = 3
MOSTLY_UNCHECKED_RUNS = 10


def _for_each_project(work: Work) -> None:
    pending = Job.objects.filter(name=work.__name__).exclude(state=Job.State.FAILED)
    for project in Project.objects.filter(deleting=False).exclude(job__in=pending):
        enqueue(work, project.pk, project)


@periodic(timedelta(hours=1))
def start_upkeep(_: int) -> None:
    _for_each_project(keep_tree)


@periodic(timedelta(days=1))
def start_comparisons(_: int) -> None:
    _for_each_project(compare_turns)


@job(queue="long")
def keep_tree(project_id: int) -> None:
    if project := Project.objects.filter(pk=project_id, deleting=False).first():
        erasure.expire(project)
        raise_retire_invitations(project)


@job(queue="long")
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
        findings = author_for(project).compare(_evidence(project, corrected, clean))
    _recompare_active_rules(project)
    with changing(SYSTEM, project, "Periodic comparison") as change:
        shown = [*corrected, *clean]
        if any_erased_since(shown):
            return  # The next run reads what is left.
        _act_on(change, findings, shown)
        Tree.objects.filter(project=project).update(last_compared_turn=newest.pk)


def _text_rules(project: Project) -> QuerySet[Gene]:
    return Gene.objects.filter(project=project, state__in=Gene.IN_FORCE, kind__in=Gene.TEXT_RULES)


def _evidence(project: Project, corrected: list[Turn], clean: list[Turn]) -> Comparison:
    def with_correction(turn: Turn) -> str:
        later = Source.objects.filter(conversation=turn.conversation, said_at__gte=turn.created_at)
        quote = later.exclude(quote="").order_by("said_at").values_list("quote", flat=True).first()
        return f"{work_of(turn)}\n\nThe person's correction:\n{quote or '(erased)'}"

    rules = _text_rules(project).order_by("-deliveries")[:RULES_SHOWN]
    return Comparison(
        corrected_turns=[with_correction(turn) for turn in corrected],
        clean_turns=[work_of(turn) for turn in clean],
        rules=dict(rules.values_list("pk", "wording__sentence")),
    )


def _act_on(change: Change, findings: Findings, shown: list[Turn]) -> None:
    project = change.project
    for patch in findings.skill_patches[:MAX_SKILL_PATCHES]:
        propose(SYSTEM, project, patch, Gene.Origin.PERIODIC, [source_in(turn) for turn in shown])
    seen_in = [turn.conversation for turn in shown]
    faults = [(origin, summary, seen_in) for origin, summary in findings.system_faults]
    faults += [(SystemRecord.Origin.GENETREE, summary, []) for summary in _blind_checks(project)]
    for origin, summary, conversations in faults[:MAX_SYSTEM_RECORDS]:
        record_fault(project, origin, summary, conversations)
    _invite_one_merge(project)
    for gene in _rules_without_effect(project, findings)[:MAX_RETIRE_INVITATIONS]:
        invitations.invite_to_retire(change, gene, Invitation.Cause.NO_EFFECT)


def _blind_checks(project: Project) -> list[str]:
    checks = Gene.objects.filter(project=project, state__in=Gene.IN_FORCE)
    blind = checks.filter(unchecked_runs__gte=MOSTLY_UNCHECKED_RUNS, unchecked_runs__gt=F("runs"))
    return [f"The check of {gene} leaves most files unchecked." for gene in blind.order_by("pk")]


def _rules_without_effect(project: Project, findings: Findings) -> QuerySet[Gene]:
    """Those that the author names, and those that people keep repeating although they are told."""
    rules = _text_rules(project).exclude(invitations__cause=Invitation.Cause.NO_EFFECT)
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


def _recompare_active_rules(project: Project) -> None:
    """Rules in force are never merged or retired unasked: people already rely on them."""
    active = Gene.objects.filter(project=project, state=Gene.State.ACTIVE)
    stale = active.filter(compared_at__lt=timezone.now() - RECOMPARE_AFTER).order_by("compared_at")
    for gene in stale.select_related("project", "wording")[:RULES_RECOMPARED]:
        older = comparable_rules(gene).filter(pk__lt=gene.pk, state=Gene.State.ACTIVE)
        clear = (Relation.DUPLICATE, Relation.OPPOSITE)
        rivals = [old for old in nearest_rules(gene, older) if judge_relation(old, gene) in clear]
        with changing(SYSTEM, project, "Rules were compared again") as change:
            gene = change.gene(gene.pk)
            change.update(gene, compared_at=timezone.now())
            for old in active.filter(pk__in=[old.pk for old in rivals]) if gene.in_force else ():
                Rivalry.objects.get_or_create(
                    project=project, challenger=gene, rival=old, relation=Rivalry.Relation.DOUBTFUL
                )
