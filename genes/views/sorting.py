"""The orders that the tree can be put in."""

from django.db.models import Count, Max, QuerySet
from django.utils import timezone

from genes.models import Hit
from genes.queries.figures import HITS, Scope

SORTS = {"": "Newest first", "catches": "Most catches", "noise": "Noisiest", "idle": "Longest idle"}


def _per_gene(hits: QuerySet[Hit]) -> dict[int, float]:
    return dict(hits.values_list("gene").annotate(rows=Count("*")).order_by())


def idle_days(scope: Scope) -> dict[int, float]:
    """Since each gene last caught something or was judged relevant; else, since it was made."""
    last_used = dict(scope.genes().values_list("pk", "created_at"))
    for uses in scope.catches(), scope.observations():
        last_used |= uses.values_list("gene").annotate(Max("created_at")).order_by()
    now = timezone.now()
    return {gene: (now - moment).total_seconds() / 86_400 for gene, moment in last_used.items()}


def ranks(scope: Scope, sort: str) -> dict[int, float]:
    match sort:
        case "catches":
            return _per_gene(scope.catches())
        case "noise":
            return _per_gene(scope.hits().filter(HITS["noise"].condition))
        case "idle":
            return idle_days(scope)
    return {}
