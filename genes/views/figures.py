"""What the pages count. A figure and the list behind it start from the same queryset here."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple, TypeVar

from django.db.models import Count, DateField, Model, Q, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone

from genes.models import Gene, Hit, Observation, Source
from learning.accounts.access import Actor
from learning.models import Project

MAX_DAYS = 3650

Row = TypeVar("Row", bound=Model)


class Subset(NamedTuple):
    label: str
    condition: Q


_FALSE = Q(verdict=Hit.Verdict.FALSE)
NOISE = _FALSE
HITS = {
    "": Subset("All", Q()),
    "caught": Subset("Caught", Q(turn__isnull=False) & ~_FALSE),
    "false": Subset("False alarms", _FALSE),
    "existing": Subset("In existing files", Q(turn__isnull=True)),
}


@dataclass(frozen=True)
class Scope:
    """What one viewer may see of some projects: over the last `days` or, with 0, ever."""

    actor: Actor
    projects: QuerySet[Project] | Sequence[Project]
    days: int = 0

    @property
    def since(self) -> datetime:
        first_day = timezone.localdate() - timedelta(days=min(self.days, MAX_DAYS) - 1)
        return datetime.combine(first_day, time.min, timezone.get_current_timezone())

    def genes(self) -> QuerySet[Gene]:
        return Gene.objects.filter(project__in=self.projects)

    def rows(self, model: type[Row], gene: str = "gene") -> QuerySet[Row]:
        """The rows of the period that are about no gene which the viewer may not see."""
        rows = model._default_manager.filter(project__in=self.projects)
        return rows.filter(created_at__gte=self.since) if self.days else rows

    def hits(self) -> QuerySet[Hit]:
        return self.rows(Hit)

    def catches(self) -> QuerySet[Hit]:
        return self.hits().filter(HITS["caught"].condition)

    def observations(self) -> QuerySet[Observation]:
        return self.rows(Observation).filter(relevant="yes")

    def corrections(self) -> QuerySet[Source]:
        """A repeat is kept with the rule that it repeats, so its retired copy does not count."""
        said = self.rows(Source).filter(teaches=True, message__imported=False)
        return said.exclude(gene__cause=Gene.Cause.DUPLICATE)


def hit_counts() -> dict[str, Count]:
    """To aggregate or annotate hits with the size of each named subset."""
    return {name or "all": Count("pk", filter=part.condition) for name, part in HITS.items()}


def day_of(field: str) -> Cast:
    # SQLite runs TruncDate as a Python function for every row; a cast stays in the database.
    return Cast(field, DateField())


def per_day(rows: QuerySet[Any]) -> dict[date, float]:
    return dict(rows.values_list(day_of("created_at")).annotate(rows=Count("*")).order_by())
