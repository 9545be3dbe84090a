"""Reading the ledgers, at a cost that does not grow with their length."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated, Any, Generic, TypeVar

from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.expressions import Func
from django.db.models.functions import Cast
from pydantic import AfterValidator, BaseModel, Field

from learning.errors import NotFound
from learning.pipeline.evidence.schemas import EPOCH, Label, Time, storable
from learning.pipeline.models import Batch, Case, Experience, LedgerRow, Reward, Target
from learning.pipeline.targets import suite_batches
from learning.pipeline.vocabulary import FeedbackKind

R = TypeVar("R", Experience, Reward, Case)
MICROSECOND = timedelta(microseconds=1)
ROWS_PER_READ = 500


def visible_rows(target: Target) -> Q:
    """A subquery, so that an import which ends during the read shows whole or not at all."""
    unfinished = Batch.objects.filter(target=target).exclude(state=Batch.State.DONE)
    return Q(target=target) & ~Q(batch__in=unfinished.values("pk"))


def experiences_of(target: Target) -> QuerySet[Experience]:
    return Experience.objects.filter(visible_rows(target))


def rewards_of(target: Target) -> QuerySet[Reward]:
    return Reward.objects.filter(visible_rows(target)).annotate(experience_key=F("experience__key"))


def cases_of(target: Target, batches: list[int] | None = None) -> QuerySet[Case]:
    return Case.objects.filter(batch__in=suite_batches(target) if batches is None else batches)


def get_experience(target: Target, key: str) -> Experience:
    experience = experiences_of(target).filter(key=key).first() if key.isprintable() else None
    if experience is None:
        raise NotFound(f"{target.name} has no such experience.")
    return experience


class Filters(BaseModel):
    source: Label = ""
    version: Label = ""
    since: Time | None = None
    until: Time | None = None
    cursor: str = Field("", pattern=r"^([0-9]{1,17}-[0-9]{1,18})?$")

    def common(self) -> Q:
        period = {"created_at__gte": self.since, "created_at__lt": self.until}
        asked = {"source": self.source, "version": self.version, **period}
        return Q(**{lookup: value for lookup, value in asked.items() if value})


class ExperienceFilters(Filters):
    kind: FeedbackKind | None = None
    metadata: list[
        Annotated[str, Field(pattern=r"^[^=]+=", max_length=400), AfterValidator(storable)]
    ] = Field(default_factory=list, max_length=10, description="name=value")
    outside_suite: bool = Field(False, description="Only what an optimizer may see.")


class RewardFilters(Filters):
    objective: Label = ""
    experience: Label = ""


class _MetadataText(Func):
    """One top-level value as text. Django's own lookup reads a name like "7" as an index."""

    output_field = TextField()

    def __init__(self, name: str) -> None:
        super().__init__(F("metadata"), Value(name))

    def as_postgresql(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, template="(%(expressions)s)", arg_joiner=" ->> ")

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        # Unlike a path, json_each also finds a name that is stored with \u escapes.
        text = "SELECT IIF(type IN ('true', 'false'), type, value) FROM json_each(%(expressions)s"
        return self.as_sql(compiler, connection, template=f"({text})", arg_joiner=") WHERE key = ")


def indexed_experiences(target: Target, filters: ExperienceFilters) -> QuerySet[Experience]:
    """The part of the filters that an index serves."""
    rows = experiences_of(target).filter(filters.model_copy(update={"version": ""}).common())
    return rows.filter(kind=filters.kind) if filters.kind else rows


def _narrowed(
    rows: QuerySet[Experience], target: Target, filters: ExperienceFilters
) -> QuerySet[Experience]:
    for number, pair in enumerate(filters.metadata):
        name, _, value = pair.partition("=")
        text = {f"metadata_{number}": Cast(_MetadataText(name), TextField())}
        rows = rows.alias(**text).filter(**{f"metadata_{number}": value})
    if filters.version:
        rows = rows.filter(version=filters.version)
    if not filters.outside_suite:
        return rows
    twins = cases_of(target).filter(target=target, input_digest=OuterRef("input_digest"))
    return rows.filter(~Exists(twins))


def filtered_experiences(target: Target, filters: ExperienceFilters) -> QuerySet[Experience]:
    return _narrowed(indexed_experiences(target, filters), target, filters)


def filtered_cases(target: Target, tag: str = "") -> list[Case]:
    return [case for case in cases_of(target).order_by("pk") if not tag or tag in case.tags]


def filtered_rewards(target: Target, filters: RewardFilters) -> QuerySet[Reward]:
    rows = rewards_of(target).filter(filters.common())
    if filters.experience:
        # Asked with the target too, SQLite would read all of its rewards in the order of time.
        owner = experiences_of(target).filter(key=filters.experience).values("pk")
        own = Reward.objects.filter(experience__in=owner).values_list("pk", flat=True)
        rows = rows.filter(pk__in=list(own))
    return rows.filter(objective=filters.objective) if filters.objective else rows


@dataclass(frozen=True)
class Page(Generic[R]):
    items: list[R]
    next: str | None


def cursor_of(row: LedgerRow) -> str:
    return f"{(row.created_at - EPOCH) // MICROSECOND}-{row.pk}"


def _after(rows: QuerySet[R], cursor: str, limit: int, forwards: bool = False) -> list[R]:
    """Two index ranges, since thousands of imported rows can share one time."""
    sign, beyond = ("", "gt") if forwards else ("-", "lt")
    rows = rows.order_by(f"{sign}created_at", f"{sign}pk")
    if not cursor:
        return list(rows[:limit])
    microseconds, pk = map(int, cursor.split("-"))
    time = EPOCH + microseconds * MICROSECOND
    found = list(rows.filter(created_at=time, **{f"pk__{beyond}": pk})[:limit])
    return found + list(rows.filter(**{f"created_at__{beyond}": time})[: limit - len(found)])


def newest_first(rows: QuerySet[R], cursor: str, limit: int) -> Page[R]:
    found = _after(rows, cursor, limit + 1)
    return Page(found[:limit], cursor_of(found[limit - 1]) if len(found) > limit else None)


def every_row(rows: QuerySet[R], *, oldest_first: bool = False) -> Iterator[R]:
    """In short reads, which leave SQLite's log free to be cut."""
    cursor = ""
    while found := _after(rows, cursor, ROWS_PER_READ, oldest_first):
        yield from found
        cursor = cursor_of(found[-1])


def bounded_search(
    target: Target, filters: ExperienceFilters, limit: int, reach: int
) -> Page[Experience]:
    """Looks through about `reach` rows, so that a filter with no index cannot stall a page."""
    rows = indexed_experiences(target, filters)
    keys: QuerySet[Any] = rows.values_list("pk", flat=True)
    ids = _after(keys, filters.cursor, reach)
    within = _narrowed(Experience.objects.filter(pk__in=ids), target, filters)
    page = newest_first(within, "", limit)
    if page.next or len(ids) < reach:
        return page
    return Page(page.items, cursor_of(Experience.objects.get(pk=ids[-1])))
