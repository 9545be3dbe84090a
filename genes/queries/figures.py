"""What the pages count. A figure and the list behind it start from the same queryset here."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Any, NamedTuple, TypeVar

from django.contrib.auth.models import User
from django.db.models import Count, DateField, Exists, Model, OuterRef, Q, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone

from genes.models import (
    Entry,
    FollowedHit,
    Gene,
    Generation,
    Hit,
    Invitation,
    Observation,
    RuleException,
    Source,
)
from genes.models.genes import GeneQuerySet
from learning.accounts.access import Actor, Via
from learning.models import Project

Row = TypeVar("Row", bound=Model)


class Subset(NamedTuple):
    label: str
    condition: Q


_FALSE = Q(verdict=Hit.Verdict.FALSE)
_CAUGHT = Q(turn__isnull=False) & ~_FALSE
_DOUBTED = (Hit.Outcome.DISPUTED, Hit.Outcome.ALLOWED)
HITS = {
    "": Subset("All", Q()),
    "caught": Subset("Caught", _CAUGHT),
    "fixed": Subset("Fixed", _CAUGHT & Q(outcome=Hit.Outcome.FIXED)),
    "left": Subset("Left or unknown", _CAUGHT & Q(outcome__in=(Hit.Outcome.LEFT, ""))),
    "doubted": Subset("Disputed or allowed", _CAUGHT & Q(outcome__in=_DOUBTED)),
    "false": Subset("False alarms", _FALSE),
    "noise": Subset("Noise", _FALSE | Q(outcome__in=_DOUBTED)),
    "existing": Subset("In existing files", Q(turn__isnull=True)),
}


@dataclass(frozen=True)
class Scope:
    """What one viewer may see of some projects: in `days` up to `until` or, with 0, ever."""

    actor: Actor
    projects: QuerySet[Project] | Sequence[Project]
    days: int = 0
    until: date | None = None

    @property
    def last_day(self) -> date:
        return self.until or timezone.localdate()

    @property
    def since(self) -> datetime:
        first_day = self.last_day - timedelta(days=self.days - 1)
        return datetime.combine(first_day, time.min, timezone.get_current_timezone())

    @property
    def period(self) -> str:
        """The query string that asks another page for the same days."""
        return f"days={self.days}&until={self.until}" if self.until else f"days={self.days}"

    @property
    def person(self) -> User | None:
        """Whose private things are shown. In the staff admin, nobody's."""
        return None if self.actor.via == Via.STAFF else self.actor.user

    def genes(self) -> GeneQuerySet:
        return Gene.objects.filter(project__in=self.projects).visible_to(self.person)

    def hidden_genes(self) -> QuerySet[Gene]:
        """Other people's personal genes. They are few, so rows are filtered by leaving them out."""
        personal = Gene.objects.filter(project__in=self.projects, owner__isnull=False)
        return personal.exclude(owner=self.person) if self.person else personal

    def rows(self, model: type[Row], gene: str = "gene") -> QuerySet[Row]:
        """The rows of the period whose field `gene` names no hidden gene."""
        rows = model._default_manager.exclude(**{f"{gene}__in": self.hidden_genes()})
        return self._within(rows)

    def _within(self, rows: QuerySet[Row]) -> QuerySet[Row]:
        rows = rows.filter(project__in=self.projects)
        if not self.days:
            return rows
        end = self.since + timedelta(days=self.days)
        return rows.filter(created_at__gte=self.since, created_at__lt=end)

    def invitations(self) -> QuerySet[Invitation]:
        return Invitation.objects.filter(project__in=self.projects).visible_to(self.person)

    def generations(self) -> QuerySet[Generation]:
        """All but those that changed hidden genes alone."""
        entries = Entry.objects.filter(generation=OuterRef("pk"))
        shown = Exists(entries.exclude(gene__in=self.hidden_genes())) | ~Exists(entries)
        return Generation.objects.filter(shown, project__in=self.projects)

    def hits(self) -> QuerySet[Hit]:
        return self.rows(Hit)

    def catches(self) -> QuerySet[Hit]:
        return self.hits().filter(HITS["caught"].condition)

    def _of_any_project(self, model: type[Row]) -> QuerySet[Row]:
        """For rows whose gene may live in another project."""
        visible = Q(gene__owner=None) | Q(gene__owner=self.person)
        return self._within(model._default_manager.filter(visible))

    def followed_hits(self) -> QuerySet[FollowedHit]:
        return self._of_any_project(FollowedHit)

    def exceptions(self) -> QuerySet[RuleException]:
        return self._of_any_project(RuleException).exclude(kind=RuleException.Kind.RESUME)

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
