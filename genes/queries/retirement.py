"""Which genes and skills seem to be of no help."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from genes.models import Duty, Gene, Hit, Invitation, Message, Skill, Turn
from learning.judge.questions import Answer
from learning.models import Project

Cause = Invitation.Cause

MONTH = timedelta(days=30)
MESSAGES_IN_AN_ACTIVE_MONTH = 10
IDLE_RUNS = 30
IGNORED_TURNS = 8
# With fewer turns on either side, one bad day would look like a trend.
DUTY_TURNS_EACH_SIDE = 3
DUTY_TURNS_READ = 200


def _in_force(project: Project) -> QuerySet[Gene]:
    return Gene.objects.in_force().filter(project=project)


def _checks_that_found_nothing(project: Project) -> QuerySet[Gene]:
    caught = Hit.objects.filter(gene=OuterRef("pk"), turn__isnull=False)
    return _in_force(project).filter(~Exists(caught), kind__in=Gene.CHECKS, runs__gte=IDLE_RUNS)


def _lessons_never_followed(project: Project) -> QuerySet[Gene]:
    relevant = Q(observations__relevant=Answer.YES)
    lessons = _in_force(project).filter(kind=Gene.Kind.LESSON)
    return lessons.annotate(
        relevant=Count("observations", filter=relevant),
        followed=Count("observations", filter=relevant & Q(observations__followed=Answer.YES)),
    ).filter(relevant__gte=IGNORED_TURNS, followed=0)


def _correction_rate(turns: list[Turn]) -> float:
    return sum(turn.corrected for turn in turns) / len(turns)


def _rules_that_made_a_duty_worse(project: Project) -> Iterator[Gene]:
    for duty in Duty.objects.filter(project=project, gene__state__in=Gene.IN_FORCE):
        latest = duty.turns.only("in_context", "corrected", "duty").order_by("-pk")
        turns = list(latest.prefetch_related("in_context")[:DUTY_TURNS_READ])
        knew = {turn: turn.genes_in("in_context") for turn in turns}
        for gene in _in_force(project).filter(pk__in=set().union(*knew.values())):
            after = [turn for turn in turns if gene.pk in knew[turn]]
            before = [turn for turn in turns if turn.pk < after[-1].pk]
            enough = min(len(before), len(after)) >= DUTY_TURNS_EACH_SIDE
            if enough and _correction_rate(after) > _correction_rate(before):
                yield gene


def unused_skills(project: Project) -> QuerySet[Skill]:
    month_ago = timezone.now() - MONTH
    recent = Message.objects.filter(project=project, created_at__gte=month_ago, imported=False)
    is_active = recent[:MESSAGES_IN_AN_ACTIVE_MONTH].count() >= MESSAGES_IN_AN_ACTIVE_MONTH
    if project.created_at > month_ago or not is_active:
        return Skill.objects.none()
    skills = Skill.objects.filter(project=project, enabled=True, created_at__lte=month_ago)
    return skills.exclude(last_loaded_at__gt=month_ago)


def unhelpful_genes(project: Project) -> dict[Invitation.Cause, list[Gene]]:
    return {
        Cause.FOUND_NOTHING: list(_checks_that_found_nothing(project)),
        Cause.NEVER_FOLLOWED: list(_lessons_never_followed(project)),
        Cause.MORE_CORRECTIONS: list(_rules_that_made_a_duty_worse(project)),
    }


def text_rules(project: Project) -> QuerySet[Gene]:
    return _in_force(project).filter(kind__in=Gene.TEXT_RULES)
