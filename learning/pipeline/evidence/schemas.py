"""What a valid experience, reward and case are, whether they come by API, page or file."""

import hashlib
import json
import math
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from learning.errors import InvalidInput
from learning.pipeline.limits import (
    MAX_JSON_DEPTH,
    MAX_NUMBER,
    MAX_REWARDS_PER_EXPERIENCE,
    MAX_TEXT,
)
from learning.pipeline.scoring import check_expectation
from learning.pipeline.templating import as_text
from learning.pipeline.vocabulary import FeedbackKind, Scorer

M = TypeVar("M", bound=BaseModel)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def comparable(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def input_digest(text: str) -> str:
    """Equal for inputs that differ only in letter case, spacing and Unicode form."""
    return hashlib.blake2b(comparable(text).encode(), digest_size=12).hexdigest()


def storable(value: Any, depth: int = 0) -> Any:
    """Raises ValueError for JSON that one of the databases would refuse or alter."""
    if isinstance(value, str):
        if "\x00" in value:
            raise ValueError("text cannot hold a NUL character")
        if not value.isascii():
            value.encode()
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError("every number must be finite")
    elif isinstance(value, dict | list):
        if depth >= MAX_JSON_DEPTH:
            raise ValueError(f"JSON is nested at most {MAX_JSON_DEPTH} levels deep")
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            storable(part, depth + 1)
    return value


def sanitized(text: str) -> str:
    """The text without what a database refuses."""
    return text.replace("\x00", "\ufffd").encode(errors="replace").decode()


def _text(value: Any) -> str:
    return "" if value is None else as_text(storable(value))


def _label(value: Any) -> Any:
    return storable(str(value).strip()) if isinstance(value, str | int) else value


def _small(value: Any) -> Any:
    if len(as_text(storable(value))) > MAX_TEXT:
        raise ValueError(f"it is longer than {MAX_TEXT:,} characters as JSON")
    return value


def _in_utc(time: datetime) -> datetime:
    time = time if time.tzinfo else time.replace(tzinfo=UTC)
    if not EPOCH <= time < EPOCH.replace(year=3000):
        raise ValueError("the year in UTC must be from 1970 to 2999")
    return time.astimezone(UTC)


def _addressable(key: str) -> str:
    if key in (".", "..") or not key.isprintable():
        raise ValueError("an id is printable, and more than dots")
    return key


Body = Annotated[
    str, Field(max_length=MAX_TEXT), BeforeValidator(_text, json_schema_input_type=Any)
]
Label = Annotated[str, Field(max_length=200), BeforeValidator(_label)]
Key = Annotated[Label, AfterValidator(_addressable)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-MAX_NUMBER, le=MAX_NUMBER)]
Time = Annotated[datetime, AfterValidator(_in_utc)]
Object = Annotated[dict[str, Any], AfterValidator(_small)]
Steps = Annotated[list[Any], AfterValidator(_small)]


class Strict(BaseModel):
    """A misspelt field is an error, not a value that silently goes missing."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, given: Any) -> Any:
        if isinstance(given, dict) and None in given.values():
            return {name: value for name, value in given.items() if value is not None}
        return given


class RewardRow(Strict):
    # An attached reward's id is its experience's with a number added, so it may be longer.
    id: Annotated[str, Field(max_length=220), BeforeValidator(_label)] = ""
    experience: Key = ""
    value: Number
    weight: Annotated[Number, Field(ge=0)] = 1
    components: Annotated[dict[str, Number], AfterValidator(_small)] = Field(default_factory=dict)
    objective: Label = ""
    source: Label = ""
    provenance: Object = Field(default_factory=dict)
    time: Time | None = None


class ExperienceFields(Strict):
    input: Body = ""
    output: Body = ""
    expected: Body = ""
    kind: FeedbackKind | None = None
    feedback: Object = Field(default_factory=dict)
    trajectory: Steps = Field(default_factory=list)
    source: Label = ""
    source_run: Label = ""
    metadata: Object = Field(default_factory=dict)


class ExperienceRow(ExperienceFields):
    id: Key = ""
    input: Body
    time: Time | None = None
    rewards: list[RewardRow] = Field(default_factory=list, max_length=MAX_REWARDS_PER_EXPERIENCE)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.input.strip():
            raise ValueError("input is empty")
        if any(reward.experience not in ("", self.id) for reward in self.rewards):
            raise ValueError("a reward inside an experience cannot name another experience")
        if self.kind is None:
            self.kind = FeedbackKind.CORRECTION if self.expected.strip() else FeedbackKind.OUTCOME
        return self


class CaseRow(Strict):
    id: Key = ""
    input: Body
    expected: Body
    scorer: Scorer = Scorer.EXACT

    @model_validator(mode="after")
    def _scorable(self) -> Self:
        for name in "input", "expected":
            if not getattr(self, name).strip():
                raise ValueError(f"{name} is empty")
        check_expectation(self.scorer, self.expected)
        return self


def validated(model: type[M], values: Mapping[str, Any]) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"]))
        if problem["type"] == "missing":
            raise InvalidInput(f"{place} is empty.") from None
        cause = problem["msg"].removeprefix("Value error, ")
        if not place:
            raise InvalidInput(f"{cause}.") from None
        found = problem["input"]
        shown = f" (found {json.dumps(found[:60])})" if isinstance(found, str) else ""
        raise InvalidInput(f"{place}: {cause}{shown}.") from None
