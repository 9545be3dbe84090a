"""Changing the experience and reward ledgers."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from learning import audit
from learning.accounts.access import Actor, locked, refuse_agent_token, require_role, role_of
from learning.errors import InvalidInput, NotAllowed
from learning.models import Project, Role
from learning.pipeline.actions.suites import (
    note_changed_cases,
    replace_case,
    require_may_shrink_suite,
)
from learning.pipeline.evidence.queries import cases_of, get_experience
from learning.pipeline.evidence.redaction import FREE_FIELDS, input_digests, without_secrets
from learning.pipeline.evidence.reward_days import adjust_days
from learning.pipeline.evidence.row_sets import EXPERIENCE_BLANKS, REWARD_BLANKS, RowSet, attach
from learning.pipeline.evidence.schemas import (
    ExperienceFields,
    ExperienceRow,
    RewardRow,
    input_digest,
)
from learning.pipeline.evidence.serializers import experience_fields
from learning.pipeline.evidence.writer import LedgerWriter, prepare
from learning.pipeline.gate.leaks import holders_of
from learning.pipeline.limits import MAX_ROWS_PER_REQUEST
from learning.pipeline.models import Case, Experience, Reward, Target, new_key
from learning.pipeline.runner import ExperienceRecord
from learning.pipeline.targets import GENES_TARGET, locked_target, refuse_genes, require_editor
from learning.pipeline.vocabulary import FeedbackKind, TargetKind
from learning.privacy.scrubbing import scrub_after_commit


@dataclass(frozen=True)
class Recorded:
    experiences_added: int
    rewards_added: int
    rows_redacted: int


def record(
    actor: Actor,
    target: Target,
    experiences: Sequence[ExperienceRow] = (),
    rewards: Sequence[RewardRow] = (),
) -> Recorded:
    """Adds all or nothing, and gives an id to each row that has none."""
    experience_rows, reward_rows = _row_sets(experiences, rewards)
    redacted = prepare(target, experience_rows, reward_rows)
    with locked(target.project) as project:
        require_role(actor, project, Role.MEMBER)
        refuse_genes(target.name)
        writer = LedgerWriter(target)
        added = writer.add_experiences(experience_rows), writer.add_rewards(reward_rows)
        writer.require_no_problems()
        for start in range(0, len(writer.rewards_added), MAX_ROWS_PER_REQUEST):
            keys = writer.rewards_added[start : start + MAX_ROWS_PER_REQUEST]
            adjust_days(target, target.reward_set.filter(key__in=keys), +1)
    return Recorded(*added, len(redacted))


def _row_sets(
    experiences: Sequence[ExperienceRow], rewards: Sequence[RewardRow]
) -> tuple[RowSet, RowSet]:
    given: list[ExperienceRow | RewardRow] = [*experiences, *rewards]
    for each in given:
        each.id = each.id or new_key()
    rows = RowSet.of(EXPERIENCE_BLANKS, experiences, range(len(experiences)))
    inside = [reward for row in experiences for reward in row.rewards]
    owners = [place for place, row in enumerate(experiences) for _ in row.rewards]
    attached = attach(RowSet.of(REWARD_BLANKS, inside, owners), rows)
    return rows, attached + RowSet.of(REWARD_BLANKS, rewards, range(len(rows), len(given)))


def update_experience(actor: Actor, target: Target, key: str, fields: ExperienceFields) -> None:
    changes = fields.model_dump(exclude_unset=True)
    if target.redacts_secrets:
        changes |= {name: without_secrets(changes[name]) for name in changes.keys() & FREE_FIELDS}
    if "input" in changes:
        if not fields.input.strip():
            raise InvalidInput("input is empty.")
        [changes["input_digest"]] = input_digests([changes["input"]])
    with locked_target(target) as target:
        require_editor(actor, target)
        experience = get_experience(target, key)
        _update_drawn_cases(actor, target, experience, changes)
        Experience.objects.filter(pk=experience.pk).update(**changes)
        audit.record(actor, target.project, experience, "experience updated")
        scrub_after_commit()


def _update_drawn_cases(
    actor: Actor, target: Target, experience: Experience, changes: dict[str, Any]
) -> None:
    changed = {
        name: changes[name]
        for name in ("input", "expected")
        if changes.get(name, getattr(experience, name)) != getattr(experience, name)
    }
    for case in cases_of(target).filter(experience=experience) if changed else ():
        if role_of(actor, target.project) != Role.ADMIN:
            raise NotAllowed("A case was drawn from this experience, so only an admin can do this.")
        audit.record(actor, target.project, case, "case edited")
        if changed.get("expected", case.expected).strip() or case.assertions:
            replace_case(target, case, changed)
        else:
            require_may_shrink_suite(actor)
            case.delete()
            note_changed_cases(target)


def erase_experience(actor: Actor, target: Target, key: str) -> list[str]:
    """Returns the versions that still hold its text, since a version cannot be changed."""
    refuse_agent_token(actor)
    require_role(actor, target.project, Role.ADMIN)
    holders = versions_holding(target, [get_experience(target, key)])
    with locked_target(target) as target:
        require_role(actor, target.project, Role.ADMIN)
        experience = get_experience(target, key)
        if cases_of(target).filter(experience=experience).exists():
            require_may_shrink_suite(actor)
        audit.record(actor, target.project, experience, "experience erased")
        erase(target, Experience.objects.filter(pk=experience.pk))
        scrub_after_commit()
    return holders


def versions_holding(target: Target, experiences: Iterable[Experience]) -> list[str]:
    rows = (ExperienceRecord("", **experience_fields(row)) for row in experiences)
    texts = ((row.input, row.all_text()) for row in rows)
    ids = target.artifact_set.values_list("pk", flat=True)
    versions = (target.artifact_set.get(pk=pk) for pk in ids)
    return holders_of(texts, ((artifact.version, artifact.content) for artifact in versions))


def describe_holders(versions: Sequence[str]) -> str:
    return f"These versions, which cannot be changed, hold some of its text: {', '.join(versions)}."


def erase(target: Target, experiences: QuerySet[Experience]) -> None:
    """Their rewards and the cases drawn from them go too. Call it under the project's lock."""
    adjust_days(target, Reward.objects.filter(experience__in=experiences), -1)
    _, deleted = experiences.only("pk").delete()
    if deleted.get(Case._meta.label):
        note_changed_cases(target)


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
