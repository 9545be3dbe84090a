"""Comparing versions by the rewards that they earn, and noticing a live one that does worse."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from learning import approvals
from learning.errors import NotFound
from learning.jobs import periodic
from learning.pipeline.evidence.reward_days import Mean, means_by, objectives_of, recent_days
from learning.pipeline.models import Artifact, RollbackRequest, Target
from learning.pipeline.promotion import Z_95
from learning.pipeline.releases.registry import canary_artifact, history
from learning.pipeline.targets import locked_target
from learning.pipeline.vocabulary import lower_is_better

MIN_REWARDS = 30
# The figures are looked at again and again, so one look must be far stricter than 95%.
Z_CLEAR = 3.5
VERSIONS_COMPARED = 6


@dataclass(frozen=True)
class VersionScore:
    version: str
    count: int
    mean: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class ObjectiveScores:
    objective: str
    is_lower_better: bool
    versions: list[VersionScore]


def _score(version: str, found: Mean) -> VersionScore:
    assert found.mean is not None
    if found.error is None:
        return VersionScore(version, found.count, found.mean, None)
    # This is close to Student's t, which a handful of rewards needs.
    margin = (Z_95 + 2.4 / (found.count - 1) + 8.3 / (found.count - 1) ** 3) * found.error
    return VersionScore(
        version, found.count, found.mean, (found.mean - margin, found.mean + margin)
    )


def scores_by_objective(target: Target) -> list[ObjectiveScores]:
    """The live and the newest versions that have rewards."""
    days = recent_days(target).exclude(version="")
    rewarded = target.artifact_set.filter(version__in=days.values("version")).order_by("-pk")
    live = rewarded.filter(state__in=[Artifact.State.ACTIVE, Artifact.State.CANARY])
    names = [
        name
        for rows in (live, rewarded[:VERSIONS_COMPARED])
        for name in rows.values_list("version", flat=True)
    ]
    days = days.filter(version__in=names)
    means, compared = means_by(days, "objective", "version"), []
    for objective in objectives_of(days):
        found = {name: means.get((objective, name)) for name in names}
        scores = [_score(name, m) for name, m in found.items() if m and m.mean is not None]
        lowest = min((score.mean for score in scores), default=0)
        is_lower = lower_is_better(objective, lowest, target.directions)
        compared.append(ObjectiveScores(objective, is_lower, scores))
    return compared


@dataclass(frozen=True)
class Decline:
    live: Artifact
    fallback: Artifact
    objective: str
    since: datetime

    def __str__(self) -> str:
        return (
            f"{self.live} does clearly worse than {self.fallback} on {self.objective or 'reward'}."
        )


def _is_clearly_worse(target: Target, objective: str, new: Mean, old: Mean) -> bool:
    if new.mean is None or old.mean is None or new.error is None or old.error is None:
        return False
    loss = old.mean - new.mean
    if lower_is_better(objective, min(old.mean, new.mean), target.directions):
        loss = -loss
    # A short lucky streak has no spread of its own, so each side gets at least the other's.
    spread = max(new.error**2 * new.count, old.error**2 * old.count)
    noise = math.sqrt(spread / new.count + spread / old.count) + 1e-9 * abs(old.mean)
    return min(new.count, old.count) >= MIN_REWARDS and loss > Z_CLEAR * noise


def _declines(target: Target) -> Iterator[Decline]:
    """A canary is held against the active version, and that against the one before it."""
    current, days = history(target).first(), recent_days(target)
    if current is None:
        return
    if (canary := canary_artifact(target)) and target.canary_since:
        live, fallback, since = canary, current.artifact, target.canary_since
        days = days.filter(day__gte=since.date())
    elif current.previous and not current.is_rollback:
        live, fallback, since = current.artifact, current.previous, current.created_at
    else:
        return
    days = days.filter(version__in=[live.version, fallback.version])
    means = means_by(days, "objective", "version")
    for objective in objectives_of(days):
        new, old = means.get((objective, live.version)), means.get((objective, fallback.version))
        if new and old and _is_clearly_worse(target, objective, new, old):
            yield Decline(live, fallback, objective, since)


def find_decline(target: Target) -> Decline | None:
    return next(_declines(target), None)


def _new_decline(target: Target) -> Decline | None:
    """The admins are asked once for each release and objective."""
    for decline in _declines(target):
        asked = target.rollbackrequest_set.filter(
            artifact=decline.live, objective=decline.objective
        )
        if not asked.filter(created_at__gte=decline.since).exists():
            return decline
    return None


def _ask_about_rollback(target: Target) -> None:
    with locked_target(target) as target:
        decline = _new_decline(target)
        waits = any(map(approvals.open_approval, target.rollbackrequest_set.all()))
        if decline and not waits:
            request = RollbackRequest.objects.create(
                project=target.project,
                target=target,
                artifact=decline.live,
                fallback=decline.fallback,
                objective=decline.objective,
            )
            approvals.request_approval(target.project, request)


@periodic("watch_live_versions", timedelta(seconds=30))
def watch_live_versions(_: int) -> None:
    yesterday = timezone.now().date() - timedelta(days=1)
    rewarded = Q(rewardday__day__gte=yesterday, rewardday__version__gt="")
    for target in Target.objects.filter(rewarded, project__deleting=False).distinct():
        with suppress(NotFound):
            if _new_decline(target):
                _ask_about_rollback(target)
