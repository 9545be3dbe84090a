from collections.abc import Iterable
from datetime import datetime
from typing import IO, Any, Generic, TypeVar, cast

from django.http import StreamingHttpResponse
from ninja import Field, Query, Router, Schema, Status

from learning.api import ApiRequest, Id, Items, Window
from learning.errors import InvalidInput
from learning.pipeline.actions import ledgers, suites
from learning.pipeline.api.shared import TARGET, private_target
from learning.pipeline.evidence import exports, queries, serializers
from learning.pipeline.evidence.schemas import (
    CaseRow,
    ExperienceFields,
    ExperienceRow,
    RewardRow,
    Strict,
    validated,
)
from learning.pipeline.importing import imports
from learning.pipeline.importing.columns import ImportOptions
from learning.pipeline.limits import MAX_ROWS_PER_REQUEST
from learning.pipeline.targets import get_target
from learning.pipeline.vocabulary import FeedbackKind, Ledger, Scorer

router = Router(tags=["ledgers"])
T = TypeVar("T")


class Paged(Schema, Generic[T]):
    items: list[T]
    next: str | None = Field(description="Pass it as `cursor` for the rows that follow.")


class ExperienceQuery(Schema, queries.ExperienceFilters):
    limit: int = Field(100, ge=1, le=1000)


class RewardQuery(Schema, queries.RewardFilters):
    limit: int = Field(100, ge=1, le=1000)


class ExperienceOut(Schema):
    id: str
    time: datetime
    kind: FeedbackKind
    input: str
    output: str
    expected: str
    feedback: dict[str, Any]
    trajectory: list[Any]
    source: str
    source_run: str
    metadata: dict[str, Any]
    version: str


class RewardOut(Schema):
    id: str
    time: datetime
    experience: str
    value: float
    weight: float
    components: dict[str, float]
    objective: str
    source: str
    provenance: dict[str, Any]
    version: str


class Erased(Schema):
    versions_with_its_text: list[str]


class EntriesIn(Strict):
    experiences: list[ExperienceRow] = Field(default_factory=list, max_length=MAX_ROWS_PER_REQUEST)
    rewards: list[RewardRow] = Field(default_factory=list, max_length=MAX_ROWS_PER_REQUEST)


class EntriesOut(Schema):
    experiences_added: int
    rewards_added: int
    rows_redacted: int = Field(description="How many held a secret, which was replaced.")


class CasesIn(Strict):
    cases: list[CaseRow] = Field(min_length=1, max_length=MAX_ROWS_PER_REQUEST)


class DrawIn(Strict):
    count: int | None = Field(None, ge=1, le=MAX_ROWS_PER_REQUEST, description="Half, up to 50.")
    scorer: Scorer = Scorer.EXACT


class CasesAdded(Schema):
    added: int


class OptionsQuery(Schema):
    map: list[str] = Field(default_factory=list, description="field=column")
    set: list[str] = Field(default_factory=list, description="field=value, where a row has none")
    encoding: str = "utf-8"
    decimal: str = ""
    date_order: str = ""
    separator: str = ""
    header_line: int = 0
    sheet: str = ""
    skip_bad_rows: bool = False
    skip_lacking: bool = Field(False, description="Leave out the assertions that GeneTree lacks.")
    replace: bool = Field(False, description="Refused: it takes a signed-in admin or the command.")

    def options(self) -> ImportOptions:
        plain = self.model_dump(exclude={"ledger", "map", "set"})
        pairs = {"columns": _pairs(self.map), "defaults": _pairs(self.set)}
        return validated(ImportOptions, plain | pairs)


class ImportQuery(OptionsQuery):
    ledger: Ledger


class ExportQuery(Schema, queries.ExperienceFilters, queries.RewardFilters):
    ledger: Ledger
    format: exports.Format = "jsonl"
    tag: str = ""


_EXPORT_FILTERS: dict[Ledger, Iterable[str]] = {
    Ledger.EXPERIENCES: queries.ExperienceFilters.model_fields.keys() - {"cursor"},
    Ledger.REWARDS: queries.RewardFilters.model_fields.keys() - {"cursor"},
    Ledger.SUITE: ["tag"],
}


class ImportOut(Schema):
    id: int
    ledger: Ledger
    state: str
    size: int
    bytes_read: int
    rows_read: int
    rows_added: int
    rewards_added: int
    rows_redacted: int
    bad_rows: int
    note: str = Field(description="How it was read, and each bad row on a line of its own.")


@router.post(TARGET + "/experiences", response={201: ExperienceOut, 200: ExperienceOut})
def add_experience(request: ApiRequest, slug: str, name: str, body: ExperienceRow) -> Any:
    """200 if its `id` was stored before."""
    target = get_target(request.auth, slug, name)
    added = ledgers.record(request.auth, target, experiences=[body]).experiences_added
    stored = queries.get_experience(target, body.id)
    return Status(201 if added else 200, serializers.experience_fields(stored))


@router.get(TARGET + "/experiences", response=Paged[ExperienceOut])
def list_experiences(request: ApiRequest, slug: str, name: str, ask: Query[ExperienceQuery]) -> Any:
    target = private_target(request, slug, name)
    page = queries.newest_first(queries.filtered_experiences(target, ask), ask.cursor, ask.limit)
    return {"items": [serializers.experience_fields(row) for row in page.items], "next": page.next}


@router.get(TARGET + "/experiences/{path:key}", response=ExperienceOut)
def show_experience(request: ApiRequest, slug: str, name: str, key: str) -> Any:
    target = private_target(request, slug, name)
    return serializers.experience_fields(queries.get_experience(target, key))


@router.patch(TARGET + "/experiences/{path:key}", response=ExperienceOut)
def update_experience(
    request: ApiRequest, slug: str, name: str, key: str, body: ExperienceFields
) -> Any:
    target = get_target(request.auth, slug, name)
    ledgers.update_experience(request.auth, target, key, body)
    return serializers.experience_fields(queries.get_experience(target, key))


@router.delete(TARGET + "/experiences/{path:key}", response={204: None, 200: Erased})
def erase_experience(request: ApiRequest, slug: str, name: str, key: str) -> Any:
    """200 if versions, which cannot be changed, still hold its text."""
    holders = ledgers.erase_experience(request.auth, get_target(request.auth, slug, name), key)
    return Status(200, {"versions_with_its_text": holders}) if holders else Status(204, None)


@router.post(TARGET + "/rewards", response={201: RewardOut, 200: RewardOut})
def add_reward(request: ApiRequest, slug: str, name: str, body: RewardRow) -> Any:
    """200 if its `id` was stored before."""
    target = get_target(request.auth, slug, name)
    added = ledgers.record(request.auth, target, rewards=[body]).rewards_added
    stored = queries.rewards_of(target).get(key=body.id)
    return Status(201 if added else 200, serializers.reward_fields(stored))


@router.get(TARGET + "/rewards", response=Paged[RewardOut])
def list_rewards(request: ApiRequest, slug: str, name: str, ask: Query[RewardQuery]) -> Any:
    rows = queries.filtered_rewards(private_target(request, slug, name), ask)
    page = queries.newest_first(rows, ask.cursor, ask.limit)
    return {"items": [serializers.reward_fields(row) for row in page.items], "next": page.next}


@router.post(TARGET + "/entries", response={201: EntriesOut})
def add_entries(request: ApiRequest, slug: str, name: str, body: EntriesIn) -> Any:
    """Experiences and rewards together, all or nothing."""
    target = get_target(request.auth, slug, name)
    return Status(201, ledgers.record(request.auth, target, body.experiences, body.rewards))


@router.get(TARGET + "/suite", response=Items[CaseRow])
def list_cases(
    request: ApiRequest, slug: str, name: str, window: Query[Window], tag: str = ""
) -> Any:
    rows = window.of(queries.filtered_cases(private_target(request, slug, name), tag))
    return {"items": [serializers.case_fields(case) for case in rows["items"]]}


@router.post(TARGET + "/suite", response={201: CasesAdded})
def add_cases(request: ApiRequest, slug: str, name: str, body: CasesIn) -> Any:
    target = get_target(request.auth, slug, name)
    return Status(201, {"added": suites.add_cases(request.auth, target, body.cases)})


@router.post(TARGET + "/suite/draw", response={201: CasesAdded})
def draw_cases(request: ApiRequest, slug: str, name: str, body: DrawIn) -> Any:
    target = get_target(request.auth, slug, name)
    return Status(201, {"added": suites.draw_cases(request.auth, target, body.count, body.scorer)})


def _pairs(texts: list[str]) -> dict[str, str]:
    if not all("=" in text for text in texts):
        raise InvalidInput("map and set are written as field=column and field=value.")
    return dict(text.split("=", 1) for text in texts)


_FILE_BODY = {"content": {"text/csv": {"schema": {"type": "string"}}}, "required": True}


@router.post(
    TARGET + "/imports", response={202: ImportOut}, openapi_extra={"requestBody": _FILE_BODY}
)
def start_import(request: ApiRequest, slug: str, name: str, ask: Query[ImportQuery]) -> Any:
    """The request's body is the file itself."""
    target = get_target(request.auth, slug, name)
    if (request.content_type or "").startswith("multipart/"):
        raise InvalidInput("Send the file as the body itself, as curl --data-binary does.")
    size = request.META.get("CONTENT_LENGTH") or ""
    source = imports.Upload(
        cast("IO[bytes]", request), "Sent by API", int(size) if size.isdecimal() else 0
    )
    return Status(202, imports.import_file(request.auth, target, ask.ledger, source, ask.options()))


@router.post(TARGET + "/imports/{batch_id}/retry", response={202: ImportOut})
def retry_import(
    request: ApiRequest, slug: str, name: str, batch_id: Id, ask: Query[OptionsQuery]
) -> Any:
    """Reads a failed import's file again with other options, as a new import."""
    batch = imports.get_batch(private_target(request, slug, name), batch_id)
    return Status(202, imports.start_import(request.auth, batch, ask.options()))


@router.get(TARGET + "/imports/{batch_id}", response=ImportOut)
def show_import(request: ApiRequest, slug: str, name: str, batch_id: Id) -> Any:
    return imports.get_batch(private_target(request, slug, name), batch_id)


@router.delete(TARGET + "/imports/{batch_id}", response={204: None})
def erase_import(request: ApiRequest, slug: str, name: str, batch_id: Id) -> Any:
    target = get_target(request.auth, slug, name)
    imports.erase_import(request.auth, imports.get_batch(target, batch_id))
    return Status(204, None)


@router.get(TARGET + "/export")
def export(
    request: ApiRequest, slug: str, name: str, ask: Query[ExportQuery]
) -> StreamingHttpResponse:
    """It takes the filters of that ledger's list."""
    target, filters = get_target(request.auth, slug, name), ask.model_dump()
    if foreign := request.GET.keys() - {"ledger", "format", *_EXPORT_FILTERS[ask.ledger]}:
        raise InvalidInput(f"{min(foreign)} is no filter of the {ask.ledger}.")
    return exports.download(request.auth, target, ask.ledger, ask.format, filters)
