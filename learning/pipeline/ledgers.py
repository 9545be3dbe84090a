"""Changing the experience and reward ledgers."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime

from django.db.models import F, QuerySet

from learning.accounts.access import Actor, locked, refuse_agent_token, require_role
from learning.errors import InvalidInput
from learning.models import Project, Role
from learning.pipeline.evidence.queries import cases_of, get_experience
from learning.pipeline.evidence.schemas import (
    ExperienceFields,
    ExperienceRow,
    RewardRow,
    input_digest,
)
from learning.pipeline.evidence.writer import LedgerWriter
from learning.pipeline.models import Experience, Reward, RewardDay, Target, new_key
from learning.pipeline.releases.activation import reevaluate_waiting
from learning.pipeline.suites import require_may_shrink_suite
from learning.pipeline.targets import GENES_TARGET, refuse_genes, require_editor
from learning.pipeline.vocabulary import FeedbackKind, TargetKind
from learning.privacy.scrubbing import scrub_after_commit
from learning.projects import audit

# A reward's batch, time, objective, value and weight.
Entry = tuple[int | None, datetime, str, float, float]
ENTRY_COLUMNS = ("batch_id", "created_at", "objective", "value", "weight")
DayKey = tuple[int | None, date, str]


def record(
    actor: Actor,
    target: Target,
    experiences: Sequence[ExperienceRow] = (),
    rewards: Sequence[RewardRow] = (),
) -> tuple[int, int]:
    """Adds all or nothing, gives each row an id, and counts the new experiences and rewards."""
    rows: list[ExperienceRow | RewardRow] = [*experiences, *rewards]
    for row in rows:
        row.id = row.id or new_key()
    with locked(target.project) as project:
        require_role(actor, project, Role.MEMBER)
        refuse_genes(target.name)
        writer = LedgerWriter(target)
        added = writer.add_experiences(experiences)
        writer.add_rewards(rewards)
        entries = [
            (None, row.time, row.objective, row.value, row.weight)
            for row in writer.rewards_added
            if row.time
        ]
        _adjust_days(target, entries, +1)
    return len(added), len(entries)


def sum_by_day(entries: Iterable[Entry]) -> dict[DayKey, list[float]]:
    """Each day's count, weight and weighted value."""
    days: dict[DayKey, list[float]] = defaultdict(lambda: [0, 0, 0])
    for batch_id, time, objective, value, weight in entries:
        sums = days[batch_id, time.astimezone(UTC).date(), objective]
        sums[0] += 1
        sums[1] += weight
        sums[2] += value * weight
    return days


def _adjust_days(target: Target, entries: Iterable[Entry], sign: int) -> None:
    for (batch_id, day, objective), (count, weight, weighted) in sum_by_day(entries).items():
        place = {"target": target, "batch_id": batch_id, "day": day, "objective": objective}
        row = RewardDay.objects.filter(**place)
        found = row.update(
            count=F("count") + sign * count,
            weight=F("weight") + sign * weight,
            weighted_value=F("weighted_value") + sign * weighted,
        )
        if sign < 0:
            row.filter(count__lte=0).delete()
        elif not found:
            sums = {"count": count, "weight": weight, "weighted_value": weighted}
            RewardDay.objects.create(project_id=target.project_id, **place, **sums)


def update_experience(actor: Actor, target: Target, key: str, fields: ExperienceFields) -> None:
    changes = fields.model_dump(exclude_unset=True)
    if "input" in changes:
        if not fields.input.strip():
            raise InvalidInput("input is empty.")
        changes["input_digest"] = input_digest(fields.input)
    with locked(target.project) as project:
        require_editor(actor, target)
        experience = get_experience(target, key)
        Experience.objects.filter(pk=experience.pk).update(**changes)
        audit.record(actor, project, experience, "experience updated")
        scrub_after_commit()


def erase_experience(actor: Actor, target: Target, key: str) -> None:
    refuse_agent_token(actor)
    with locked(target.project) as project:
        require_role(actor, project, Role.ADMIN)
        experience = get_experience(target, key)
        if cases_of(target).filter(experience=experience).exists():
            require_may_shrink_suite(actor)
        audit.record(actor, project, experience, "experience erased")
        erase(target, Experience.objects.filter(pk=experience.pk))
        scrub_after_commit()


def erase(target: Target, experiences: QuerySet[Experience]) -> None:
    """Their rewards and the cases drawn from them go too. Call it under the project's lock."""
    rewards = Reward.objects.filter(experience__in=experiences)
    _adjust_days(target, rewards.values_list(*ENTRY_COLUMNS), -1)
    experiences.only("pk").delete()
    reevaluate_waiting(target)


def record_gene_feedback(
    project: Project, *, source: str, kind: str, text: str, gene_id: int
) -> None:
    """Notes a correction or review of a gene. Call it in the transaction that stores its cause."""
    target, _ = Target.objects.get_or_create(
        project=project, name=GENES_TARGET, defaults={"kind": TargetKind.CUSTOM}
    )
    Experience.objects.create(
        project=project,
        target=target,
        kind=FeedbackKind(kind),
        input=text,
        input_digest=input_digest(text),
        source=source,
        metadata={"gene": gene_id},
    )


def erase_experiences_from(project: Project, sources: Collection[str]) -> None:
    if target := project.target_set.filter(name=GENES_TARGET).first():
        erase(target, target.experience_set.filter(source__in=sources))
        scrub_after_commit()
