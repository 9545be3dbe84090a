"""What a valid experience, reward and case are, whether they come by API, page or file."""

import hashlib
import json
import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)
from pydantic_core import to_json

from learning.errors import InvalidInput
from learning.pipeline.content.templating import as_text
from learning.pipeline.gate.assertions import (
    Assertion,
    assertion_of,
    make_assertion,
    parse_assertion,
)
from learning.pipeline.limits import (
    MAX_ASSERTIONS,
    MAX_JSON_DEPTH,
    MAX_LABEL,
    MAX_NUMBER,
    MAX_REWARDS_PER_EXPERIENCE,
    MAX_TAGS,
    MAX_TEXT,
)
from learning.pipeline.vocabulary import FeedbackKind, Scorer
from learning.validation import Closed, at_most

M = TypeVar("M", bound=BaseModel)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
END_OF_TIME = EPOCH.replace(year=3000)
OTHER_EXPERIENCE = "a reward inside an experience cannot name another experience"
_UNSTORABLE = re.compile(rb"\\u0000|NaN|Infinity")


def comparable(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


_WORDS = re.compile(r"\w+")
_ASCII_WORDS = re.sub(rb"\W", b" ", bytes(range(256)).lower())


def _values_in(value: Any, depth: int = 0) -> list[str]:
    """A JSON text's values without its keys, a chat's roles, or its own spelling."""
    if depth < MAX_JSON_DEPTH:
        if isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
            with suppress(ValueError, RecursionError):
                return _values_in(json.loads(value), depth + 1)
        if isinstance(value, dict):
            is_turn = "role" in value and "content" in value
            spoken = [] if value.get("role") in ("system", "developer") else [value.get("content")]
            value = spoken if is_turn else list(value.values())
        if isinstance(value, list):
            return [text for part in value for text in _values_in(part, depth + 1)]
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return [] if value in (None, "") else [as_text(value)]


def _spelling(text: str) -> str:
    if not text.isascii():
        marks = ("Mn", "Cf")
        decomposed = unicodedata.normalize("NFKD", text)
        text = "".join(char for char in decomposed if unicodedata.category(char) not in marks)
    return " ".join(_WORDS.findall(text.casefold())) or text.strip()


def input_digest(text: str) -> str:
    """Equal for inputs that hold the same words, as a bare text or as the values of JSON."""
    # Most inputs are plain ASCII, whose words are found far faster.
    if text.isascii() and text[:1].isalnum():
        same = b" ".join(text.encode().translate(_ASCII_WORDS).split())
    else:
        same = "\n".join(sorted(map(_spelling, _values_in(text)))).encode(errors="replace")
    return hashlib.blake2b(same, digest_size=12).hexdigest()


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
    """A look at its JSON spares most values, and the largest, the walk through their parts."""
    try:
        data = to_json(value)
    except ValueError:
        data = b""
    is_shallow = data.count(b"{") + data.count(b"[") < MAX_JSON_DEPTH
    if is_shallow and 0 < len(data) < MAX_TEXT // 2 and not _UNSTORABLE.search(data):
        return value
    if len(data) > 10 * MAX_TEXT or len(as_text(storable(value))) > MAX_TEXT:
        raise ValueError(f"it is longer than {MAX_TEXT:,} characters as JSON")
    return value


def _in_utc(time: datetime) -> datetime:
    time = time if time.tzinfo else time.replace(tzinfo=UTC)
    if not EPOCH <= time < END_OF_TIME:
        raise ValueError("the year in UTC must be from 1970 to 2999")
    return time.astimezone(UTC)


def _addressable(key: str) -> str:
    if key in (".", "..") or not key.isprintable():
        raise ValueError("an id is printable, and more than dots")
    return key


Body = Annotated[
    str, Field(max_length=MAX_TEXT), BeforeValidator(_text, json_schema_input_type=Any)
]
Label = Annotated[str, Field(max_length=MAX_LABEL), BeforeValidator(_label)]
Key = Annotated[Label, AfterValidator(_addressable)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-MAX_NUMBER, le=MAX_NUMBER)]
Time = Annotated[datetime, AfterValidator(_in_utc)]
Object = Annotated[dict[str, Any], AfterValidator(_small)]
Components = Annotated[dict[str, Number], at_most(MAX_TEXT // 5), AfterValidator(_small)]
Steps = Annotated[list[Any], AfterValidator(_small)]


class Strict(Closed):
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
    components: Components = Field(default_factory=dict)
    objective: Label = ""
    source: Label = ""
    provenance: Object = Field(default_factory=dict)
    version: Label = Field(default="", description="By default, that of its experience.")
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
    version: Label = Field(default="", description="The version that gave the output.")
    time: Time | None = None
    rewards: list[RewardRow] = Field(default_factory=list, max_length=MAX_REWARDS_PER_EXPERIENCE)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if not self.input.strip():
            raise ValueError("input is empty")
        if any(reward.experience not in ("", self.id) for reward in self.rewards):
            raise ValueError(OTHER_EXPERIENCE)
        return self


def _assertion(given: Any) -> Assertion:
    given = _small(given)
    if isinstance(given, str):
        kind, colon, value = given.partition(":")
        return make_assertion(kind.strip(), value.strip() if colon else None)
    if not isinstance(given, dict) or not isinstance(given.get("type"), str):
        raise ValueError('an assertion is {"type": ..., "value": ...}, or "type: value"')
    if unknown := given.keys() - {"type", "value"}:
        raise ValueError(f"an assertion has no {min(unknown)[:60]}")
    return make_assertion(given["type"], given.get("value"))


def _tags(given: Any) -> Any:
    tags = re.split(r"[,;|]", given) if isinstance(given, str) else given
    return [tag for tag in tags if str(tag).strip()] if isinstance(tags, list) else tags


def _alternatives(expected: Any) -> list[str]:
    with suppress(ValueError, RecursionError):
        listed = json.loads(expected) if isinstance(expected, str) else expected
        if isinstance(listed, list) and all(isinstance(each, str) for each in listed):
            return listed
    return []


def read_expected(given: Mapping[str, Any], scorer: str = Scorer.EXACT) -> dict[str, Any]:
    """Where a case names no scorer, its expected value may be an assertion or alternatives."""
    expected, assertions = given.get("expected"), given.get("assertions") or []
    found = None
    if not given.get("scorer") and isinstance(assertions, list):
        any_of = {Scorer.EXACT: "equals-any", Scorer.CONTAINS: "icontains-any"}
        if scorer in any_of and (alternatives := _alternatives(expected)):
            found = make_assertion(any_of[Scorer(scorer)], alternatives)
        elif isinstance(expected, str):
            found = parse_assertion(expected)
    read = {"expected": "", "assertions": [found, *assertions]} if found else {}
    return {**given, **read, "scorer": given.get("scorer") or scorer}


class CaseRow(Strict):
    id: Key = ""
    input: Body
    expected: Body = ""
    scorer: Scorer = Scorer.EXACT
    assertions: list[Annotated[Assertion, BeforeValidator(_assertion)]] = Field(
        default_factory=list, max_length=MAX_ASSERTIONS, description="All must hold."
    )
    tags: Annotated[list[Label], Field(max_length=MAX_TAGS), BeforeValidator(_tags)] = Field(
        default_factory=list
    )

    @model_validator(mode="before")
    @classmethod
    def _read_expected(cls, given: Any) -> Any:
        return read_expected(given) if isinstance(given, dict) else given

    @model_validator(mode="after")
    def _scorable(self) -> Self:
        if not self.input.strip():
            raise ValueError("input is empty")
        if self.expected.strip():
            assertion_of(self.scorer, self.expected)
        elif self.assertions:
            self.expected = ""
        else:
            raise ValueError("expected is empty, and there is no assertion")
        return self


def describe(error: ValidationError, field: str = "") -> str:
    problem = error.errors()[0]
    place = ".".join(filter(None, [field, *map(str, problem["loc"])]))
    if problem["type"] == "missing":
        return f"{place} is empty."
    cause = problem["msg"].removeprefix("Value error, ")
    if not place:
        return f"{cause}."
    found = problem["input"]
    shown = f" (found {json.dumps(found[:60])})" if isinstance(found, str) else ""
    return f"{place}: {cause}{shown}."


def validated(model: type[M], values: Mapping[str, Any]) -> M:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidInput(describe(error)) from None
