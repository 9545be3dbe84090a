"""Which column of a file feeds which field, and what its cells mean."""

import codecs
import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from dateutil import parser as dates
from pydantic import Field, field_validator

from learning.errors import InvalidInput
from learning.pipeline.evidence.schemas import (
    CaseRow,
    ExperienceRow,
    Label,
    RewardRow,
    Strict,
    validated,
)
from learning.pipeline.vocabulary import Ledger

Row = ExperienceRow | RewardRow | CaseRow

_REWARD_DETAILS = ["weight", "components", "objective", "provenance"]
FIELDS = {
    Ledger.EXPERIENCES: [
        *("input", "output", "expected", "kind", "id", "time", "feedback", "trajectory"),
        *("source", "source_run", "metadata", "reward", *_REWARD_DETAILS, "rewards"),
    ],
    Ledger.REWARDS: ["value", "experience", "id", "time", "source", *_REWARD_DETAILS],
    Ledger.SUITE: ["input", "expected", "scorer", "id"],
}
REQUIRED = {
    Ledger.EXPERIENCES: ["input"],
    Ledger.REWARDS: ["value"],
    Ledger.SUITE: ["input", "expected"],
}
SYNONYMS = {
    "input": ["text", "question", "query"],
    "output": ["response", "prediction"],
    "expected": ["expected_output", "label", "category", "intent", "route"],
    "kind": ["feedback_kind"],
    "time": ["timestamp", "created_at", "date"],
    "reward": ["value"],
    "value": ["reward"],
    "experience": ["experience_id"],
}
_TEXTS = ("input", "output", "expected")
_NUMBERS = ("reward", "value", "weight")
_STRUCTURES = ("feedback", "trajectory", "metadata", "components", "provenance", "rewards")
_GROUPING = "[ '’]"


class ImportOptions(Strict):
    columns: dict[Label, Label] = Field(default_factory=dict, max_length=30)
    defaults: dict[Label, Label] = Field(default_factory=dict, max_length=30)
    encoding: Label = "utf-8"
    decimal: Literal["", ".", ","] = ""
    date_order: Literal["", "dmy", "mdy"] = ""
    replace: bool = False

    @field_validator("encoding")
    @classmethod
    def _known(cls, name: str) -> str:
        try:
            "".encode(name)
        except (LookupError, UnicodeError):
            raise ValueError("this is not the name of a text encoding") from None
        return codecs.lookup(name).name

    def check_for(self, ledger: Ledger) -> None:
        if unknown := sorted({*self.columns, *self.defaults} - set(FIELDS[ledger])):
            raise InvalidInput(f"{unknown[0]} is not one of: {', '.join(FIELDS[ledger])}.")
        if self.replace and ledger != Ledger.SUITE:
            raise InvalidInput("Only a suite can be replaced.")


def plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().casefold())


def candidates(
    ledger: Ledger, options: ImportOptions, names: Sequence[str]
) -> dict[str, list[int]]:
    """The places that could feed each field. A field's own name beats a synonym."""
    places: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        places.setdefault(plain(name), []).append(place)
    claimed = set(map(plain, options.columns.values()))
    found = {}
    for field in FIELDS[ledger]:
        if field in options.columns:
            wanted = [plain(options.columns[field])] if options.columns[field] else []
        else:
            wanted = [field] if field in places else SYNONYMS.get(field, [])
            wanted = [name for name in wanted if name not in claimed]
        if matching := [place for name in wanted for place in places.get(name, [])]:
            found[field] = matching
    if ledger == Ledger.EXPERIENCES and "reward" not in {*found, *options.defaults}:
        return {field: at for field, at in found.items() if field not in _REWARD_DETAILS}
    return found


def match_columns(ledger: Ledger, options: ImportOptions, names: Sequence[str]) -> dict[str, int]:
    found = candidates(ledger, options, names)
    for field, places in found.items():
        if len(places) > 1:
            rivals = " and ".join(f'"{names[place]}"' for place in places[:5])
            raise InvalidInput(f"Columns {rivals} could each be {field}. Map or rename one.")
    for field in REQUIRED[ledger]:
        if field not in found and field not in options.defaults:
            listed = ", ".join(f'"{name[:40]}"' for name in names[:20])
            raise InvalidInput(f"No column holds {field}. Name one so, or map it; found {listed}.")
    return {field: places[0] for field, places in found.items()}


def build_row(ledger: Ledger, options: ImportOptions, cells: Mapping[str, Any], comma: bool) -> Row:
    """`comma` says that the file comes from where a comma may be the decimal mark."""
    values: dict[str, Any] = {}
    given = {field: cell for field, cell in cells.items() if not _is_blank(field, cell)}
    for field, cell in (options.defaults | given).items():
        try:
            values[field] = _read_cell(field, cell, options, comma)
        except ValueError as error:
            raise InvalidInput(f'{field} is "{str(cell)[:60]}", which {error}.') from None
    if ledger == Ledger.SUITE:
        return validated(CaseRow, values)
    if ledger == Ledger.REWARDS:
        return validated(RewardRow, values)
    details = {field: values.pop(field) for field in _REWARD_DETAILS if field in values}
    if "reward" in values:
        if "rewards" in values:
            raise InvalidInput("Give either reward or rewards.")
        values["rewards"] = [validated(RewardRow, {"value": values.pop("reward"), **details})]
    return validated(ExperienceRow, values)


def _is_blank(field: str, cell: Any) -> bool:
    return cell is None or cell == "" or (field not in _TEXTS and str(cell).isspace())


def _read_cell(field: str, cell: Any, options: ImportOptions, comma: bool) -> Any:
    if field == "time":
        return read_time(str(cell).strip(), options.date_order)
    if field == "components" and isinstance(cell, dict):
        return {name: _read_cell("value", part, options, comma) for name, part in cell.items()}
    if not isinstance(cell, str):
        return cell
    if field in _NUMBERS:
        return read_number(cell, options.decimal, comma)
    if field in ("kind", "scorer"):
        return plain(cell)
    if field == "feedback" and not re.match(r'\s*\{\s*["}]', cell):
        return {"comment": cell}
    if field in _STRUCTURES:
        try:
            return json.loads(cell)
        except (ValueError, RecursionError):
            raise ValueError("is not valid JSON") from None
    return cell


def read_number(cell: str, decimal: str, comma: bool) -> float:
    text = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if accounting := re.fullmatch(r"\(([0-9].*)\)|([0-9].*)-", text):
        text = f"-{accounting[1] or accounting[2]}"
    readings = {mark: _number_with(text, mark) for mark in decimal or ".,"}
    values = {value for value in readings.values() if value is not None}
    if len(values) == 2 and not comma and "," not in text:
        return float(text)
    if len(values) == 2:
        raise ValueError("could be a decimal or thousands: set the decimal mark")
    if not values:
        raise ValueError(
            "is not a finite number" + (f' with "{decimal}" as its mark' * bool(decimal))
        )
    return values.pop()


def _number_with(text: str, mark: str) -> float | None:
    point, other = (r"\.", ",") if mark == "." else (",", r"\.")
    whole = rf"[0-9]*+|[1-9][0-9]{{0,2}}(?:(?:{other}|{_GROUPING})[0-9]{{3}})++"
    found = re.fullmatch(rf"([+-]?)({whole})(?:{point}([0-9]*+))?([eE][+-]?[0-9]++)?", text)
    if not found or not (found[2] or found[3]):
        return None
    digits = found[2] if found[2].isdigit() else re.sub(r"\D", "", found[2])
    return float(f"{found[1]}{digits}.{found[3] or 0}{found[4] or ''}")


def read_time(text: str, order: str) -> datetime:
    # Twelve digits could be milliseconds too, but are likelier a date with its hour and minute.
    if re.fullmatch(r"[0-9]{9,10}(\.[0-9]+)?|[0-9]{13}", text):
        seconds = float(text)
        return datetime.fromtimestamp(seconds / 1000 if seconds > 1e10 else seconds, UTC)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        pass
    if not order and re.match(r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}", text):
        order = "dmy"  # Nobody who writes a date with dots puts the month first.
    year_first = re.match(r"[0-9]{4}\D", text)
    orders = ["ymd"] if year_first else [order] if order else ["dmy", "mdy"]
    readings = {time for each in orders if (time := _spelt_time(text, each))}
    if len(readings) == 2:
        raise ValueError("could be day first or month first: set the date order")
    if not readings:
        raise ValueError("is not a whole date, such as 2027-01-31 or 2027-01-31T09:30+01:00")
    return readings.pop()


def _zone(name: str | None, offset: int | None) -> int:
    """dateutil would ignore a zone such as CET, and reads GMT+1 with its sign reversed."""
    if name not in (None, "UTC", "GMT", "Z") and offset is None:
        raise ValueError(name)
    return offset or 0


def _spelt_time(text: str, order: str) -> datetime | None:
    if len(text) > 60 or re.fullmatch(r"[0-9]+[.,]?[0-9]*", text):
        return None
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-])", "", text)
    try:
        # dateutil fills what is missing from a default; two defaults expose that.
        first, second = (
            dates.parse(text, default=default, dayfirst=order == "dmy", tzinfos=_zone)
            for default in (datetime(2000, 1, 1, tzinfo=UTC), datetime(2004, 3, 3, tzinfo=UTC))
        )
    except (ValueError, OverflowError):
        return None
    leading = re.match(r"([0-9]{1,2})[./-][0-9]", text)
    swapped = leading and int(leading[1]) != (first.day if order == "dmy" else first.month)
    return first if first == second and not swapped else None
