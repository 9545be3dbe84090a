"""Reading a file's cells as the fields of experiences, rewards and cases."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache, partial
from typing import Annotated, Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from learning.errors import InvalidInput
from learning.pipeline.evidence.row_sets import (
    EXPERIENCE_BLANKS,
    JSON_FIELDS,
    REWARD_BLANKS,
    RowSet,
    stored_form,
    time_texts,
)
from learning.pipeline.evidence.schemas import (
    END_OF_TIME,
    EPOCH,
    ExperienceRow,
    RewardRow,
    describe,
    storable,
)
from learning.pipeline.importing.cells import read_number, read_time
from learning.pipeline.importing.columns import REWARD_DETAILS, ImportOptions, plain
from learning.pipeline.limits import MAX_LABEL, MAX_REWARDS_PER_EXPERIENCE, MAX_TEXT

# Each field's cells, one for each row. A missing cell is empty.
Cells = dict[str, list[Any]]
Problems = dict[int, str]
Model = type[BaseModel]

_TEXTS = ("input", "output", "expected", "id")
_NUMBERS = ("reward", "value", "weight")
_OBJECT_START = re.compile(r'\s*\{\s*["}]')


def note(problems: Problems, place: int, problem: str) -> None:
    if problem not in (earlier := problems.get(place, "")):
        problems[place] = f"{earlier} {problem}".lstrip()


@cache
def _check_of(model: Model, name: str) -> Callable[[Any], Any]:
    field = model.model_fields["value" if name == "reward" else name]
    kind: Any = Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
    return TypeAdapter(kind).validator.validate_python


def _plain_texts(cells: list[str]) -> list[str] | None:
    storable("".join(cells))
    return cells if max(map(len, cells)) <= MAX_TEXT else None


def _plain_labels(cells: list[str]) -> list[str] | None:
    labels = list(map(str.strip, cells))
    is_plain = "".join(labels).isprintable() and "." not in labels and ".." not in labels
    return labels if is_plain and max(map(len, labels)) <= MAX_LABEL else None


def _iso_times(cells: list[str]) -> list[str] | None:
    # A shorter one could be a count of seconds.
    if min(map(len, cells)) < len("2027-01-31T09:30"):
        return None
    read = map(datetime.fromisoformat, cells)
    times = [time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC) for time in read]
    return time_texts(times) if min(times) >= EPOCH and max(times) < END_OF_TIME else None


# Each takes a whole column in its usual form at once. Any other is read cell by cell.
_WHOLE_COLUMN = {
    **dict.fromkeys(["input", "output", "expected"], _plain_texts),
    **dict.fromkeys(["id", "experience", "source", "source_run", "objective"], _plain_labels),
    "time": _iso_times,
}


class FieldReader:
    """`comma` says that the file comes from where a comma may be the decimal mark."""

    def __init__(self, options: ImportOptions, comma: bool) -> None:
        self._options, self._comma = options, comma
        self._defaults = {name: cell for name, cell in options.defaults.items() if cell.strip()}

    def experiences(self, cells: Cells, places: Sequence[int], problems: Problems) -> RowSet:
        rows = self._rows(ExperienceRow, self._blanks(ExperienceRow), cells, places, problems)
        for place, text in zip(places, rows["input"], strict=True):
            if not text or text.isspace():
                problems.setdefault(place, "input is empty.")
        return rows

    def rewards(self, cells: Cells, places: Sequence[int], problems: Problems) -> RowSet:
        rows = self._rows(RewardRow, self._blanks(RewardRow), cells, places, problems)
        return _with_values(rows, problems)

    def single_rewards(self, cells: Cells, places: Sequence[int], problems: Problems) -> RowSet:
        """Those that experiences hold in a `reward` column and its details."""
        blanks = REWARD_BLANKS | {"reward": ""}
        for name in self._defaults.keys() & {"reward", *REWARD_DETAILS}:
            blanks[name] = self._value(RewardRow, name, blanks[name], self._defaults[name])
        rows = self._rows(RewardRow, blanks, cells, places, problems)
        rows.columns["value"] = rows.columns.pop("reward")
        return rows.only([at for at, value in enumerate(rows["value"]) if value != ""])

    def listed_rewards(self, cells: list[Any], problems: Problems) -> RowSet:
        """Those that experiences hold in a `rewards` column."""
        rewards, places = list[dict[str, Any]](), list[int]()
        for place, cell in enumerate(cells):
            try:
                listed = self._reward_list(cell or self._defaults.get("rewards", ""))
            except InvalidInput as problem:
                note(problems, place, str(problem))
            else:
                rewards += listed
                places += [place] * len(listed)
        columns = {
            name: ["" if (cell := each.get(name)) is None else cell for each in rewards]
            for name in set().union(*rewards)
        }
        rows = self._rows(RewardRow, REWARD_BLANKS, columns, places, problems)
        return _with_values(rows, problems)

    def _reward_list(self, cell: Any) -> list[dict[str, Any]]:
        listed = self._read("rewards", cell) or []
        if not isinstance(listed, list) or len(listed) > MAX_REWARDS_PER_EXPERIENCE:
            raise InvalidInput(f"rewards is a list of at most {MAX_REWARDS_PER_EXPERIENCE}.")
        for each in listed:
            if not isinstance(each, dict) or not each.keys() <= REWARD_BLANKS.keys():
                raise InvalidInput(f"A reward is an object with: {', '.join(REWARD_BLANKS)}.")
        return listed

    def case_values(self, cells: Mapping[str, Any]) -> dict[str, Any]:
        read = {name: self._read(name, cell) for name, cell in cells.items()}
        return {name: value for name, value in read.items() if value is not None}

    def _blanks(self, model: Model) -> dict[str, Any]:
        blanks = EXPERIENCE_BLANKS if model is ExperienceRow else REWARD_BLANKS
        defaults = self._defaults
        return {f: self._value(model, f, blank, defaults.get(f, "")) for f, blank in blanks.items()}

    def _rows(
        self,
        model: Model,
        blanks: Mapping[str, Any],
        cells: Cells,
        places: Sequence[int],
        problems: Problems,
    ) -> RowSet:
        columns = {}
        for name, blank in blanks.items():
            if name not in cells:
                columns[name] = [blank] * len(places)
                continue
            columns[name], failures = self._column(model, name, blank, cells[name])
            for at, problem in failures.items():
                note(problems, places[at], problem)
        return RowSet(places, columns)

    def _column(
        self, model: Model, field: str, blank: Any, cells: list[Any]
    ) -> tuple[list[Any], Problems]:
        """Its values, and what is wrong with the others by their index."""
        with suppress(ValueError, TypeError, OverflowError):
            if field in _WHOLE_COLUMN and not blank and (values := _WHOLE_COLUMN[field](cells)):
                return values, {}
        read: Callable[[Any], Any] = partial(self._value, model, field, blank)
        # As keys, 1 and true would be one cell.
        if set(map(type, cells)) == {str}:
            read = cache(read)
        values, failures = [], {}
        for at, cell in enumerate(cells):
            try:
                values.append(read(cell))
            except InvalidInput as problem:
                values.append(blank)
                failures[at] = str(problem)
        return values, failures

    def _value(self, model: Model, field: str, blank: Any, cell: Any) -> Any:
        if (value := self._read(field, cell)) is None:
            return blank
        try:
            return stored_form(field, _check_of(model, field)(value))
        except ValidationError as error:
            raise InvalidInput(describe(error, field)) from None

    def _read(self, field: str, cell: Any) -> Any:
        """What the cell says, as JSON would give it. None if it is empty."""
        try:
            if isinstance(cell, str) or field == "time":
                return self._read_text(field, str(cell))
            if field == "components" and isinstance(cell, dict):
                return {name: self._read("value", part) for name, part in cell.items()}
        except ValueError as error:
            raise InvalidInput(f'{field} is "{str(cell)[:60]}", which {error}.') from None
        return cell

    def _read_text(self, field: str, cell: str) -> Any:
        if field in _TEXTS or not cell:
            return cell or None
        if cell.isspace():
            return None
        if field in _NUMBERS:
            return read_number(cell, self._options.decimal, self._comma)
        if field == "time":
            return read_time(cell.strip(), self._options.date_order)
        if field in ("kind", "scorer"):
            return plain(cell)
        if field == "feedback" and not _OBJECT_START.match(cell):
            return {"comment": cell}
        is_list = field in ("assertions", "tags") and cell.startswith("[")
        if is_list or field in JSON_FIELDS or field == "rewards":
            try:
                return json.loads(cell)
            except (ValueError, RecursionError):
                raise ValueError("is not valid JSON") from None
        return [cell] if field == "assertions" else cell


def _with_values(rewards: RowSet, problems: Problems) -> RowSet:
    for place, value in zip(rewards.places, rewards["value"], strict=True):
        if value == "":
            problems.setdefault(place, "value is empty.")
    return rewards
