"""Turning a file's records into checked rows."""

import hashlib
import json
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from io import RawIOBase
from itertools import islice
from typing import Annotated, Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from learning.errors import InvalidInput
from learning.pipeline.evidence import schemas
from learning.pipeline.evidence.schemas import CaseRow, ExperienceRow, RewardRow, sanitized
from learning.pipeline.importing.cells import read_number, read_time
from learning.pipeline.importing.columns import (
    OTHER_COLUMNS,
    REWARD_DETAILS,
    ImportOptions,
    match_columns,
    plain,
)
from learning.pipeline.importing.readers import FileReader
from learning.pipeline.limits import MAX_TEXT
from learning.pipeline.scoring import format_assertion
from learning.pipeline.vocabulary import Ledger, Scorer

PREVIEW_ROWS = 5
PREVIEW_REACH = 2000
_TEXTS = ("input", "output", "expected")
_NUMBERS = ("reward", "value", "weight")
_STRUCTURES = ("feedback", "trajectory", "metadata", "components", "provenance", "rewards")
_REWARD_FIELDS = ("reward", *REWARD_DETAILS)

# The fields of an ExperienceRow, RewardRow or CaseRow, checked by that schema.
Row = Any
Convert = Callable[[Any], Any]


@cache
def _field_check(model: type[BaseModel], name: str) -> Convert:
    field = model.model_fields[name]
    kind: Any = Annotated[field.annotation, *field.metadata] if field.metadata else field.annotation
    return TypeAdapter(kind).validator.validate_python


def _row_class(model: type[BaseModel]) -> type:
    """A plain class with the schema's defaults, for values that are checked already."""
    defaults = {
        name: "" if field.is_required() else field.get_default(call_default_factory=True)
        for name, field in model.model_fields.items()
    }
    return type(model.__name__, (), defaults)


_Experience, _Reward = _row_class(ExperienceRow), _row_class(RewardRow)


@dataclass(frozen=True)
class Preview:
    names: list[str]
    rows: list[list[str]]
    problems: list[str]


class RowReader:
    """Cells are checked one by one, which lets a column's repeated values be checked once."""

    def __init__(self, file: RawIOBase, ledger: Ledger, options: ImportOptions) -> None:
        self.file = FileReader(file, ledger, options)
        self._ledger, self._options = ledger, options
        self._comma = bool(self.file.header and self.file.header.separator not in ",")
        self._is_csv = bool(self.file.header and self.file.header.separator)
        self._read_as: dict[str, str] = {}
        self._ignored: dict[str, None] = {}
        self._interpreted = 0
        self._converter = cache(self._make_converter)
        self._plan = lru_cache(maxsize=100)(self._make_plan)

    def at(self, number: int, problem: object) -> str:
        return sanitized(f"{self.file.unit} {number}: {problem}")

    def preview(self) -> Preview:
        names: dict[str, None] = {}
        rows, problems = list[dict[str, str]](), []
        for number, columns, cells in islice(self.file.records(), PREVIEW_REACH):
            if isinstance(cells, InvalidInput):
                problems.append(self.at(number, cells))
                continue
            names |= dict.fromkeys(map(_shown, columns[: 1000 - len(names)]))
            if len(rows) < PREVIEW_ROWS:
                rows.append(dict(zip(map(_shown, columns), map(_shown, cells), strict=False)))
            elif self.file.header and not self.file.converter.format:
                break
        return Preview(list(names), [[row.get(n, "") for n in names] for row in rows], problems)

    def rows(self, skip: int = 0, id_prefix: str = "") -> Iterator[tuple[int, Row | InvalidInput]]:
        """Each record's number, and its row or what is wrong with it.

        With `id_prefix`, a row with no id is known by its number and not by its cells.
        """
        known, plan, needs_id = None, None, self._ledger != Ledger.SUITE
        with closing(_Occurrences()) as occurrences:
            for count, (number, names, cells) in enumerate(self.file.records()):
                row: Row = cells
                if not isinstance(cells, InvalidInput):
                    if names is not known:
                        known, plan = names, self._plan_at(number, names)
                    row = plan if isinstance(plan, InvalidInput) else self._build(plan, cells)
                    if needs_id and not isinstance(row, InvalidInput) and not row.id:
                        row.id = (
                            f"{id_prefix}{number:07}"
                            if id_prefix
                            else occurrences.id_of(names, cells)
                        )
                if count >= skip:
                    yield number, row
        for field, column in self._options.columns.items():
            if column and known and field not in self._read_as:
                raise InvalidInput(f'{field} is mapped to "{column}", which nothing was read from.')

    def _plan_at(self, number: int, names: list[str]) -> Any:
        try:
            return self._plan(tuple(names))
        except InvalidInput as problem:
            if header := self.file.header:
                raise InvalidInput(self.at(header.line, problem)) from None
            return problem

    def _make_plan(self, names: tuple[str, ...]) -> Any:
        """Each field's place and converter, and the places that are variables."""
        places = match_columns(self._ledger, self._options, names)
        self._read_as |= {field: names[place] for field, place in places.items()}
        unused = {name: at for at, name in enumerate(names) if at not in places.values()}
        if self._options.columns.get("input") == OTHER_COLUMNS:
            self._read_as["input"] = ", ".join(unused)[:200]
        else:
            if len(self._ignored) < 20:
                self._ignored |= dict.fromkeys(repr(name[:40])[1:-1] for name in islice(unused, 20))
            unused = {}
        return [(field, at, self._converter(field)) for field, at in places.items()], unused

    def _build(self, plan: Any, cells: list[Any]) -> Row | InvalidInput:
        columns, variables = plan
        try:
            values = {
                field: value
                for field, place, convert in columns
                if (cell := cells[place]) is not None and cell != ""
                if (value := convert(cell)) is not None
            }
            if variables:
                given = {
                    name: "" if cells[at] is None else cells[at] for name, at in variables.items()
                }
                values["input"] = self._converter("input")(given)
            if self._ledger == Ledger.SUITE:
                return self._case(values)
            for field, cell in self._options.defaults.items():
                if field not in values and cell.strip():
                    values[field] = self._converter(field)(cell)
            return _experience(values) if self._ledger == Ledger.EXPERIENCES else _reward(values)
        except InvalidInput as problem:
            return InvalidInput(" ".join(_cell_problems(columns, cells)) or str(problem))
        except (ValueError, TypeError) as error:
            return InvalidInput(f"{error}.")

    def _case(self, values: dict[str, Any]) -> CaseRow:
        defaults = {field: cell for field, cell in self._options.defaults.items() if cell}
        scorer = plain(defaults.pop("scorer", Scorer.EXACT))
        if self.file.converter.has_literal_answers:
            defaults["scorer"] = scorer
        read = schemas.read_expected(defaults | values, scorer)
        self._interpreted += bool(values.get("expected") and not read["expected"])
        return schemas.validated(CaseRow, read)

    def _make_converter(self, field: str) -> Convert:
        is_reward = self._ledger == Ledger.REWARDS or field in _REWARD_FIELDS
        model = RewardRow if is_reward else ExperienceRow
        is_case = self._ledger == Ledger.SUITE
        check = None if is_case else _field_check(model, "value" if field == "reward" else field)
        read = None if field in (*_TEXTS, "id") else partial(self._read_cell, field)

        def convert(cell: Any) -> Any:
            try:
                value = read(cell) if read else cell
                return check(value) if check and value is not None else value
            except ValidationError as error:
                raise InvalidInput(schemas.describe(error, field)) from None
            except ValueError as error:
                raise InvalidInput(f'{field} is "{str(cell)[:60]}", which {error}.') from None

        # Rewards get their ids filled in, so no two rows may share one.
        if not self._is_csv or self.file.converter.format or field in ("id", "time", "rewards"):
            return convert
        if field in _TEXTS:
            # Decoding has refused what a database would, which leaves only the length.
            return lambda cell: (
                cell if type(cell) is str and len(cell) <= MAX_TEXT else convert(cell)
            )
        return lru_cache(maxsize=250)(convert)

    def _read_cell(self, field: str, cell: Any) -> Any:
        if field == "time":
            text = str(cell).strip()
            return read_time(text, self._options.date_order) if text else None
        if field == "components" and isinstance(cell, dict):
            return {name: self._read_cell("value", part) for name, part in cell.items()}
        if not isinstance(cell, str):
            return cell
        if cell.isspace():
            return None
        if field in _NUMBERS:
            return read_number(cell, self._options.decimal, self._comma)
        if field in ("kind", "scorer"):
            return plain(cell)
        if field == "feedback" and not re.match(r'\s*\{\s*["}]', cell):
            return {"comment": cell}
        if field in _STRUCTURES or (field in ("assertions", "tags") and cell.startswith("[")):
            try:
                return json.loads(cell)
            except (ValueError, RecursionError):
                raise ValueError("is not valid JSON") from None
        return [cell] if field == "assertions" else cell

    def summary(self) -> str:
        """What was assumed, so that a wrong guess cannot go unnoticed."""
        file, read = self.file, self._read_as.items()
        renamed = [f'"{name.strip()}" as {field}' for field, name in read if plain(name) != field]
        if self._interpreted:
            renamed.append(f"{self._interpreted:,} of the expected values as assertions")
        parts = {
            "Took the file as": file.converter.format,
            "Read": ", ".join(renamed),
            "Ignored": ", ".join(f'"{name}"' for name in self._ignored),
            "Left out the assertions": ", ".join(file.converter.skipped),
            "Tests with no assertion, left out of the gate:": file.converter.unasserted,
            "Of several sheets, read": file.format if len(file.sheets) > 1 else "",
        }
        if file.header and file.header.line > 1:
            parts["Took the header from"] = f"{file.unit.lower()} {file.header.line}"
        return sanitized(" ".join(f"{verb} {names}." for verb, names in parts.items() if names))


def _cell_problems(columns: list[tuple[str, int, Convert]], cells: list[Any]) -> Iterator[str]:
    for _, place, convert in columns:
        try:
            if cells[place] not in (None, ""):
                convert(cells[place])
        except InvalidInput as problem:
            yield str(problem)


def _reward(values: dict[str, Any]) -> Row:
    if "value" not in values:
        raise InvalidInput("value is empty.")
    row = _Reward()
    row.__dict__ = values
    return row


def _experience(values: dict[str, Any]) -> Row:
    row = _Experience()
    row.__dict__ = values
    if "reward" in values:
        if row.rewards:
            raise InvalidInput("Give either reward or rewards.")
        reward = {"value": row.reward}
        for field in values.keys() & REWARD_DETAILS:
            reward[field] = values[field]
        row.rewards = [_reward(reward)]
    schemas.complete_experience(row)
    return row


class _Occurrences:
    """Gives a row with no id one from its cells, so that a longer file finds its old rows.

    Equal rows of one file are numbered, in a temporary database that spares memory.
    """

    def __init__(self) -> None:
        self._counts = sqlite3.connect("", check_same_thread=False)
        self._counts.execute("CREATE TABLE seen (digest TEXT PRIMARY KEY, n INTEGER) WITHOUT ROWID")

    def close(self) -> None:
        self._counts.close()

    def id_of(self, names: list[str], cells: list[Any]) -> str:
        pairs = zip(names, cells, strict=False)
        filled = sorted([f"{n.casefold()}={c}".rstrip() for n, c in pairs if c not in (None, "")])
        text = "\0".join(filled).replace("\r\n", "\n").encode(errors="replace")
        digest = hashlib.blake2b(text, digest_size=12).hexdigest()
        if self._counts.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", [digest]).rowcount:
            return digest
        self._counts.execute("UPDATE seen SET n = n + 1 WHERE digest = ?", [digest])
        (number,) = self._counts.execute("SELECT n FROM seen WHERE digest = ?", [digest]).fetchone()
        return f"{digest}-{number}"


def _shown(cell: Any) -> str:
    if isinstance(cell, list) and cell and all(_is_assertion(each) for each in cell):
        cell = "\n".join(map(format_assertion, cell))
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, default=str)
    return "" if cell is None else sanitized(text[:200])


def _is_assertion(value: Any) -> bool:
    return (
        isinstance(value, dict) and value.keys() == {"type", "value"} and type(value["type"]) is str
    )
