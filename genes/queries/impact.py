"""Is it helping? What a project's rules did in a period, for its page and its digest."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Length

from genes.models import Gene, Hit
from genes.queries.figures import HITS, Scope, hit_counts
from learning.judge.asking import has_model_judge

TOP = 5
# Below this many, one more case moves a share by five points, so none is shown.
ENOUGH_FOR_A_SHARE = 20


@dataclass
class Impact:
    """`scope` has a period."""

    scope: Scope

    def _in_force(self) -> QuerySet[Gene]:
        return self.scope.genes().in_force().select_related("wording")

    def _with_genes(self, rows: QuerySet[Any, Any]) -> list[dict[str, Any]]:
        top = list(rows[:TOP])
        genes = self.scope.genes().select_related("wording").in_bulk([row["gene"] for row in top])
        return [row | {"gene": genes[row["gene"]]} for row in top]

    @cached_property
    def hits(self) -> dict[str, int]:
        return self.scope.hits().aggregate(**hit_counts())

    @property
    def percent_fixed(self) -> int | None:
        caught = self.hits["caught"]
        return round(100 * self.hits["fixed"] / caught) if caught >= ENOUGH_FOR_A_SHARE else None

    @cached_property
    def followed_hits(self) -> int:
        return self.scope.followed_hits().count()

    @cached_property
    def exceptions(self) -> int:
        return self.scope.exceptions().count()

    @cached_property
    def corrections(self) -> dict[str, int]:
        repeats = Count("pk", filter=Q(repeat=True))
        return self.scope.corrections().aggregate(all=Count("pk"), repeats=repeats)

    @cached_property
    def repeated(self) -> list[dict[str, Any]]:
        """Rules that were said in the period and more than once: how often before and after."""
        said = Scope(self.scope.actor, self.scope.projects).corrections()
        recent = said.filter(gene__in=self.scope.corrections().values("gene"))
        counted = recent.values("gene").annotate(
            times=Count("pk"),
            before=Count("pk", filter=Q(repeat=False)),
            after=Count("pk", filter=Q(repeat=True)),
        )
        return self._with_genes(counted.filter(times__gt=1).order_by("-after", "-times", "-gene"))

    @cached_property
    def noisiest(self) -> list[dict[str, Any]]:
        hits = self.scope.hits().filter(gene__state__in=Gene.IN_FORCE).values("gene")
        counted = hits.annotate(all=Count("pk"), noise=Count("pk", filter=HITS["noise"].condition))
        return self._with_genes(counted.filter(noise__gt=0).order_by("-noise", "all", "gene"))

    def _idle(self) -> QuerySet[Gene]:
        """Rules older than the period that did nothing in it. Only a model knows of text rules."""
        kinds = (*Gene.CHECKS, *Gene.TEXT_RULES) if has_model_judge() else Gene.CHECKS
        old_enough = self._in_force().filter(kind__in=kinds, created_at__lt=self.scope.since)
        return old_enough.exclude(pk__in=self.scope.catches().values("gene")).exclude(
            pk__in=self.scope.observations().values("gene")
        )

    @cached_property
    def idle_count(self) -> int:
        return self._idle().count()

    @property
    def idle(self) -> QuerySet[Gene]:
        matched = Exists(Hit.objects.filter(gene=OuterRef("pk")))
        return self._idle().annotate(has_matched=matched).order_by("has_matched", "pk")

    def told(self) -> QuerySet[Gene]:
        rules = self._in_force().exclude(kind=Gene.Kind.SCHEDULE)
        sized = rules.annotate(characters=Length("wording__sentence"))
        return sized.annotate(cost=F("characters") * F("deliveries")).order_by("-cost", "pk")

    @cached_property
    def told_totals(self) -> dict[str, int]:
        return self.told().aggregate(
            rules=Count("pk"),
            size=Sum("characters", default=0),
            times=Sum("deliveries", default=0),
            left_out=Sum("omissions", default=0),
        )
