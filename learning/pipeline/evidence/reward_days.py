"""Rewards summed by day, objective and version, so that no page reads the whole ledger."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.db.models import Count, DateField, F, Max, Min, QuerySet, Sum
from django.db.models.functions import Cast
from django.utils import timezone

from learning.pipeline.evidence.queries import visible_rows
from learning.pipeline.models import Reward, RewardDay, Target

CHART_DAYS = 180
MAX_OBJECTIVES = 20
_GROUP = ("batch_id", "day", "objective", "version")
_SUMS = {
    "count": Count("pk"),
    "weight": Sum("weight"),
    "weighted_value": Sum(F("weight") * F("value")),
    "weighted_square": Sum(F("weight") * F("value") * F("value")),
    "weight_square": Sum(F("weight") * F("weight")),
}


def sum_by_day(target: Target, rewards: QuerySet[Reward]) -> Iterator[RewardDay]:
    """Unsaved rows. Django's connections are in UTC, so the days are."""
    groups = rewards.annotate(day=Cast("created_at", DateField())).values_list(*_GROUP).order_by()
    for row in groups.annotate(**{f"sum_{name}": total for name, total in _SUMS.items()}):
        fields = dict(zip([*_GROUP, *_SUMS], row, strict=True))
        yield RewardDay(project_id=target.project_id, target=target, **fields)


def adjust_days(target: Target, rewards: QuerySet[Reward], sign: int) -> None:
    for sums in sum_by_day(target, rewards):
        row = target.rewardday_set.filter(**{name: getattr(sums, name) for name in _GROUP})
        found = row.update(**{name: F(name) + sign * getattr(sums, name) for name in _SUMS})
        if sign < 0:
            row.filter(count__lte=0).delete()
        elif not found:
            sums.save()


def recent_days(target: Target) -> QuerySet[RewardDay]:
    """The half year up to the latest reward. One that is dated far ahead must not hide the rest."""
    days = RewardDay.objects.filter(visible_rows(target))
    past = days.filter(day__lte=timezone.now().date())
    last = past.aggregate(last=Max("day"))["last"] or days.aggregate(last=Min("day"))["last"]
    reach = timedelta(days=CHART_DAYS)
    return days.filter(day__gt=last - reach, day__lt=last + reach) if last else days.none()


def objectives_of(days: QuerySet[RewardDay]) -> list[str]:
    """The most used first."""
    counted = days.values_list("objective").annotate(n=Sum("count")).order_by("-n", "objective")
    return [objective for objective, _ in counted[:MAX_OBJECTIVES]]


@dataclass(frozen=True)
class Mean:
    """A weighted mean, and its standard error where there is enough to estimate one."""

    count: int
    mean: float | None
    error: float | None

    @classmethod
    def of(cls, count: int, weight: float, total: float, squares: float, weights: float) -> "Mean":
        if weight <= 1e-12:
            return cls(count, None, None)
        # Kish's effective size: a few heavy rewards are worth less than their number.
        mean, size = total / weight, weight**2 / weights if weights > 0 else 0
        variance = max(squares / weight - mean**2, 0)
        return cls(count, mean, math.sqrt(variance / (size - 1)) if size > 1.5 else None)


def means_by(days: QuerySet[RewardDay], *group: str) -> dict[tuple[Any, ...], Mean]:
    rows = days.values_list(*group).annotate(*(Sum(name) for name in _SUMS)).order_by(*group)
    return {row[: len(group)]: Mean.of(*row[len(group) :]) for row in rows}


def daily_means(days: QuerySet[RewardDay]) -> dict[date, Mean]:
    return {day: mean for (day,), mean in means_by(days, "day").items()}
