"""Reading CSV and JSON Lines as people save them, one row at a time."""

import csv
import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, tee
from typing import IO, Any

from learning.errors import InvalidInput
from learning.pipeline.evidence.schemas import sanitized
from learning.pipeline.importing.columns import (
    REQUIRED,
    ImportOptions,
    Row,
    build_row,
    candidates,
    match_columns,
    plain,
)
from learning.pipeline.limits import MAX_LINE
from learning.pipeline.templating import as_text
from learning.pipeline.vocabulary import Ledger

SEPARATORS = ",;\t|"
SAMPLE_LINES = 40
PREVIEW_ROWS = 5
MAX_COLUMNS = 1000
OBJECT_LINE = re.compile(r'\{ *"[^"]+" *:.*\}\s*')
UNDECODED = re.compile("[\udc80-\udcff]")
TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|sum|summe|gesamt|average|mean|合计|合計):?", re.I)
FIGURE = re.compile(r"[-−(]?[0-9][0-9., '’]*\)?")
# Exports put one more quote before whatever a spreadsheet could take for a formula.
FORMULA = re.compile(r"'*+(?:[\t\r\n]| *+[=+\-@＝＋－＠])")


def at_line(number: int, problem: object) -> InvalidInput:
    return InvalidInput(f"Line {number}: {problem}")


@dataclass(frozen=True)
class Header:
    separator: str
    line: int
    names: list[str]


class RowReader:
    def __init__(self, file: IO[bytes], ledger: Ledger, options: ImportOptions) -> None:
        encoding = "utf-8-sig" if options.encoding == "utf-8" else options.encoding
        self._text = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
        self._ledger, self._options = ledger, options
        self._read_as: dict[str, str] = {}
        self._ignored: dict[str, None] = {}
        self._row_size = 0
        lines = self._lines()
        self._sample = list(islice(lines, SAMPLE_LINES))
        self._all_lines = chain(self._sample, lines)
        start = "".join(self._sample).lstrip()
        if not start:
            raise InvalidInput("The file is empty.")
        if re.match(r"\[\s*[{\]]|\{\s*\n", start):
            raise InvalidInput(
                "This is one JSON document. Save it as JSON Lines: an object a line."
            )
        # A stray line above JSON Lines must be reported as that, not as a strange CSV header.
        is_json = start.startswith("{") or any(map(OBJECT_LINE.fullmatch, self._sample[:3]))
        self.header = None if is_json else self._find_header()

    def _lines(self) -> Iterator[str]:
        number = 1
        try:
            while line := self._text.readline(MAX_LINE + 1):
                self._row_size = self._row_size * (number > SAMPLE_LINES) + len(line)
                if self._row_size > MAX_LINE:
                    raise at_line(number, f"A row is at most {MAX_LINE:,} characters.")
                if UNDECODED.search(line):
                    raise UnicodeError
                if "\x00" in line:
                    raise at_line(number, "It holds a NUL character. Is the encoding utf-16?")
                yield line
                number += 1
        except UnicodeError:
            raise at_line(
                number,
                f"This is not {self._options.encoding} text. Save the file as CSV UTF-8, "
                "or set its encoding (such as cp1252 or utf-16).",
            ) from None

    def _find_header(self) -> Header:
        """The row that names the most fields; title rows above it are passed over."""
        ranked = []
        for separator in SEPARATORS:
            rows = self._sample_rows(separator)
            widths = [len(cells) for _, cells in rows]
            for line, cells in rows:
                found = candidates(self._ledger, self._options, cells[:MAX_COLUMNS])
                usable = all(field in found for field in REQUIRED[self._ledger])
                filled = sum(1 for cell in cells if cell.strip())
                regular = widths.count(len(cells)) if filled > 1 else 0
                rank = (len(found) if usable else 0, regular, filled, -line)
                ranked.append((rank, Header(separator, line, [cell.strip() for cell in cells])))
        if not ranked:
            raise InvalidInput("The file has no header row.")
        header = max(ranked, key=lambda entry: entry[0])[1]
        if len(header.names) > MAX_COLUMNS:
            raise at_line(header.line, f"A file has at most {MAX_COLUMNS:,} columns.")
        return header

    def _sample_rows(self, separator: str) -> list[tuple[int, list[str]]]:
        reader = csv.reader(self._sample, delimiter=separator, skipinitialspace=True)
        rows, line = [], 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)):
                    rows.append((line, cells))
                line = reader.line_num + 1
        except csv.Error:
            pass  # Either the wrong separator, or an error that the full read will name.
        return rows

    def records(self) -> Iterator[tuple[int, list[str], list[Any]]]:
        """Each row's first line, column names and cells."""
        for record in self._csv_records(self.header) if self.header else self._json_records():
            self._row_size = 0
            yield record

    def _csv_records(self, header: Header) -> Iterator[tuple[int, list[str], list[Any]]]:
        lines, copies = tee(islice(self._all_lines, header.line - 1, None))
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
        width = max(place for place, name in enumerate(header.names, 1) if name)
        line = header.line
        try:
            for cells in reader:
                written = "".join(islice(copies, header.line + reader.line_num - line))
                if any(map(str.strip, cells)) and [c.strip() for c in cells] != header.names:
                    if len(cells) < width or any(map(str.strip, cells[width:])):
                        raise at_line(line, _miscounted(cells, width, header.separator))
                    _refuse_total(line, cells, written)
                    yield line, header.names, [_meant(cell, written) for cell in cells]
                line, self._row_size = header.line + reader.line_num, 0
        except csv.Error as error:
            if "field larger" in str(error):
                raise at_line(line, "A cell is too long, or a quote is never closed.") from None
            raise at_line(
                line, 'A quote is not closed properly. Inside a quoted cell, write " as "".'
            ) from None

    def _json_records(self) -> Iterator[tuple[int, list[str], list[Any]]]:
        for line, text in enumerate(self._all_lines, 1):
            if text.isspace():
                continue
            try:
                record = json.loads(text)
            except (ValueError, RecursionError) as error:
                cause = getattr(error, "msg", "it is too deep or a number is too long")
                raise at_line(line, f"This is not valid JSON ({cause}).") from None
            if not isinstance(record, dict):
                raise at_line(line, "Each line must be one JSON object.")
            yield line, list(record), list(record.values())

    def preview(self) -> tuple[list[str], list[list[str]]]:
        """The column names and the first few rows."""
        first = [
            {_shown(name): _shown(as_text(cell)) for name, cell in zip(names, cells, strict=False)}
            for _, names, cells in islice(self.records(), SAMPLE_LINES)
        ]
        names = list(dict.fromkeys(name for row in first for name in row if name))[:MAX_COLUMNS]
        return names, [[row.get(name, "") for name in names] for row in first[:PREVIEW_ROWS]]

    def rows(self, skip: int = 0) -> Iterator[tuple[int, Row]]:
        comma = self.header is not None and self.header.separator != ","
        known_names, places = None, {}
        if self.header:
            known_names, places = (
                self.header.names,
                self._match(self.header.line, self.header.names),
            )
        for count, (line, names, cells) in enumerate(self.records()):
            if names != known_names:
                known_names, places = names, self._match(line, names)
            if count >= skip:
                named = {field: cells[place] for field, place in places.items()}
                try:
                    yield line, build_row(self._ledger, self._options, named, comma)
                except InvalidInput as error:
                    raise at_line(line, error) from None
        for field, column in self._options.columns.items():
            if column and field not in self._read_as:
                raise InvalidInput(f'{field} is mapped to "{column}", which nothing was read from.')

    def _match(self, line: int, names: list[str]) -> dict[str, int]:
        try:
            places = match_columns(self._ledger, self._options, names)
        except InvalidInput as error:
            raise at_line(line, error) from None
        self._read_as |= {field: names[place] for field, place in places.items()}
        if len(self._ignored) < 20:
            unused = (name for at, name in enumerate(names) if name and at not in places.values())
            self._ignored |= dict.fromkeys(repr(name[:40])[1:-1] for name in islice(unused, 20))
        return places

    def summary(self) -> str:
        """What was assumed, so that a wrong guess cannot go unnoticed."""
        renamed = (
            f'"{name.strip()}" as {field}'
            for field, name in self._read_as.items()
            if plain(name) != field
        )
        parts = {"Read": ", ".join(renamed), "Ignored": ", ".join(f'"{n}"' for n in self._ignored)}
        if self.header and self.header.line > 1:
            parts["Took the header from"] = f"line {self.header.line}"
        return " ".join(f"{verb} {names}." for verb, names in parts.items() if names)


def _miscounted(cells: list[str], width: int, separator: str) -> str:
    counts = f"The header has {width} columns and this row has {len(cells)}."
    if len(cells) > width:
        return f"{counts} Quote any cell that holds {separator!r}."
    return f'{counts} It starts with "{cells[0][:40]}": complete it or remove it.'


def _refuse_total(line: int, cells: list[str], written_row: str) -> None:
    """A spreadsheet's sum would otherwise go in as one more, very large, reward."""
    label, *rest = filter(None, map(str.strip, cells))
    is_total = TOTAL.fullmatch(label) and rest and all(map(FIGURE.fullmatch, rest))
    if is_total and f'"{label}"' not in written_row:
        raise at_line(line, f'This looks like a total. Remove the row, or put "{label}" in quotes.')


def _meant(cell: str, written_row: str) -> str:
    """Spaces around a cell are padding unless quotes keep them, and a formula guard comes off."""
    if cell.endswith(" ") and '"' + cell.replace('"', '""') + '"' not in written_row:
        cell = cell.rstrip(" ")
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _shown(text: str) -> str:
    return sanitized(text[:200])
