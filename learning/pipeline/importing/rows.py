"""Turning a file's records into checked rows, a step at a time."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import lru_cache, partial
from io import RawIOBase
from itertools import islice
from typing import Any

from learning.errors import InvalidInput
from learning.pipeline.evidence import schemas
from learning.pipeline.evidence.redaction import without_secrets
from learning.pipeline.evidence.row_sets import EXPERIENCE_BLANKS, REWARD_BLANKS, RowSet, attach
from learning.pipeline.evidence.schemas import CaseRow, sanitized
from learning.pipeline.gate.assertions import format_assertion
from learning.pipeline.importing.columns import (
    OTHER_COLUMNS,
    REWARD_DETAILS,
    ImportOptions,
    match_columns,
    plain,
)
from learning.pipeline.importing.fields import Cells, FieldReader, Problems, note
from learning.pipeline.importing.readers import FileReader
from learning.pipeline.importing.row_ids import RowIds
from learning.pipeline.importing.tables import Record
from learning.pipeline.vocabulary import Ledger, Scorer

PREVIEW_ROWS = 5
PREVIEW_REACH = 2000
ROWS_PER_STEP = 2000
BYTES_PER_STEP = 1 << 20


@dataclass(frozen=True)
class Preview:
    names: list[str]
    rows: list[list[str]]
    problems: list[str]


@dataclass
class Step:
    """What is written in one transaction. Rows and problems go by their index in `numbers`."""

    numbers: list[int]
    problems: Problems = field(default_factory=dict)
    experiences: RowSet = field(default_factory=lambda: RowSet.of(EXPERIENCE_BLANKS, [], []))
    rewards: RowSet = field(default_factory=lambda: RowSet.of(REWARD_BLANKS, [], []))
    cases: dict[int, CaseRow] = field(default_factory=dict)


@dataclass(frozen=True)
class _Layout:
    """Which cell of a record feeds each field, and which are the prompt's variables."""

    fields: dict[str, int]
    variables: dict[str, int]


class RowReader:
    def __init__(self, file: RawIOBase, ledger: Ledger, options: ImportOptions) -> None:
        self.file, self._position = FileReader(file, ledger, options), file.tell
        self._ledger, self._options = ledger, options
        comma = bool(self.file.header and self.file.header.separator not in ",")
        self._fields = FieldReader(options, comma)
        self._read_as: dict[str, str] = {}
        self._ignored: dict[str, None] = {}
        self._interpreted = 0
        self._layout = lru_cache(maxsize=100)(self._make_layout)

    def at(self, number: int, problem: object) -> str:
        return sanitized(f"{self.file.unit} {number}: {without_secrets(str(problem))}")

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

    def steps(self, ids: RowIds, skip: int = 0) -> Iterator[Step]:
        records = self.file.records()
        with closing(ids):
            # The skipped rows are read too, since equal rows are numbered through the file.
            for some in self._in_steps(islice(records, skip)):
                self._step(some, ids)
            yield from map(partial(self._step, ids=ids), self._in_steps(records))
        for name, column in self._options.columns.items():
            if column and self._read_as and name not in self._read_as:
                raise InvalidInput(f'{name} is mapped to "{column}", which nothing was read from.')

    def _in_steps(self, records: Iterator[Record]) -> Iterator[list[Record]]:
        some: list[Record] = []
        position, weight = self._position, 0
        full_at = position() + BYTES_PER_STEP
        try:
            for record in records:
                some.append(record)
                weight += _rows_in(record) if "rewards" in record[1] else 1
                if weight >= ROWS_PER_STEP or position() > full_at:
                    yield some
                    some, weight, full_at = [], 0, position() + BYTES_PER_STEP
        except InvalidInput:
            # The bad rows before an unreadable one are still to be named.
            yield some
            raise
        if some:
            yield some

    def _make_layout(self, names: tuple[str, ...]) -> _Layout:
        places = match_columns(self._ledger, self._options, names)
        self._read_as |= {name: names[place] for name, place in places.items()}
        unused = {name: at for at, name in enumerate(names) if at not in places.values()}
        if self._options.columns.get("input") == OTHER_COLUMNS:
            self._read_as["input"] = ", ".join(unused)[:200]
            return _Layout(places, unused)
        if len(self._ignored) < 20:
            self._ignored |= dict.fromkeys(repr(name[:40])[1:-1] for name in islice(unused, 20))
        return _Layout(places, {})

    def _cells(self, records: Sequence[Record], problems: Problems) -> Cells:
        """Each field's cell in each record. Only a table's records all have the same names."""
        groups: dict[tuple[str, ...], dict[int, list[Any]]] = defaultdict(dict)
        for place, (_, names, cells) in enumerate(records):
            if isinstance(cells, InvalidInput):
                problems[place] = str(cells)
            else:
                groups[names][place] = cells
        columns: Cells = defaultdict(lambda: [""] * len(records))
        for names, rows in groups.items():
            try:
                _spread(rows, self._layout(names), columns)
            except InvalidInput as problem:
                if header := self.file.header:
                    raise InvalidInput(self.at(header.line, problem)) from None
                problems |= dict.fromkeys(rows, str(problem))
        return dict(columns)

    def _step(self, records: Sequence[Record], ids: RowIds) -> Step:
        step, places = Step([record[0] for record in records]), range(len(records))
        cells = self._cells(records, step.problems)
        if self._ledger == Ledger.SUITE:
            self._add_cases(step, cells)
        elif self._ledger == Ledger.REWARDS:
            rewards = self._fields.rewards(cells, places, step.problems)
            ids.fill(rewards["id"], records)
            step.rewards = rewards.without(step.problems)
        else:
            rows = self._fields.experiences(cells, places, step.problems)
            ids.fill(rows["id"], records)
            rewards = self._attached_rewards(cells, rows, step.problems)
            step.experiences = rows.without(step.problems)
            step.rewards = attach(rewards, rows).without(step.problems)
        return step

    def _attached_rewards(self, cells: Cells, rows: RowSet, problems: Problems) -> RowSet:
        own = {name: cells[name] for name in cells.keys() & {"reward", *REWARD_DETAILS}}
        single = self._fields.single_rewards(own, rows.places, problems)
        if "rewards" not in cells:
            return single
        listed = self._fields.listed_rewards(cells["rewards"], problems)
        for place in set(single.places).intersection(listed.places):
            note(problems, place, "Give either reward or rewards.")
        for place, key in zip(listed.places, listed["experience"], strict=True):
            if key not in ("", rows["id"][place]):
                note(problems, place, f"{schemas.OTHER_EXPERIENCE}.")
        return single.without(problems) + listed.without(problems)

    def _add_cases(self, step: Step, cells: Cells) -> None:
        for place in range(len(step.numbers)):
            if place not in step.problems:
                try:
                    given = {name: column[place] for name, column in cells.items()}
                    step.cases[place] = self._case(self._fields.case_values(given))
                except InvalidInput as problem:
                    step.problems[place] = str(problem)
                except (ValueError, TypeError) as error:
                    step.problems[place] = f"{error}."

    def _case(self, values: dict[str, Any]) -> CaseRow:
        defaults = {name: cell for name, cell in self._options.defaults.items() if cell}
        scorer = plain(defaults.pop("scorer", Scorer.EXACT))
        if self.file.converter.has_literal_answers:
            defaults["scorer"] = scorer
        read = schemas.read_expected(defaults | values, scorer)
        self._interpreted += bool(values.get("expected") and not read["expected"])
        return schemas.validated(CaseRow, read)

    def summary(self) -> str:
        """What was assumed, so that a wrong guess cannot go unnoticed."""
        file, read = self.file, self._read_as.items()
        renamed = [f'"{name.strip()}" as {to}' for to, name in read if plain(name) != to]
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


def _rows_in(record: Record) -> int:
    """About how many rows it makes, with the rewards that it lists."""
    _, names, cells = record
    listed = None if isinstance(cells, InvalidInput) else cells[names.index("rewards")]
    return max(len(listed) if isinstance(listed, list) else str(listed).count("{"), 1)


def _spread(rows: dict[int, list[Any]], layout: _Layout, columns: Cells) -> None:
    for name, at in layout.fields.items():
        column = columns[name]
        for place, cells in rows.items():
            if cells[at] is not None:
                column[place] = cells[at]
    for place, cells in rows.items() if layout.variables else ():
        given = {name: cells[at] for name, at in layout.variables.items()}
        columns["input"][place] = {name: "" if c is None else c for name, c in given.items()}


def _shown(cell: Any) -> str:
    if isinstance(cell, list) and cell and all(_is_assertion(each) for each in cell):
        cell = "\n".join(map(format_assertion, cell))
    text = cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False, default=str)
    return "" if cell is None else sanitized(without_secrets(text[:2000])[:200])


def _is_assertion(value: Any) -> bool:
    return (
        isinstance(value, dict) and value.keys() == {"type", "value"} and type(value["type"]) is str
    )
