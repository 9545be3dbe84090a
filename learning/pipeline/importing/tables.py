"""The records of a CSV file or a workbook, under the row that is its header."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

from learning.errors import InvalidInput
from learning.pipeline.evidence.exports import FORMULA
from learning.pipeline.importing.columns import SEPARATORS, ImportOptions
from learning.pipeline.limits import MAX_LINE, MAX_WORKBOOK_BYTES

SAMPLE_ROWS = 40
MAX_COLUMNS = 1000
TOTAL = re.compile(r"(grand |sub-? ?)?(totals?|sum|summe|gesamt|average|mean|合计|合計):?", re.I)
FIGURE = re.compile(r"[-−(]?[0-9][0-9., '’]*\)?")

# A row's number, its column names, and its cells or what is wrong with it.
Record = tuple[int, tuple[str, ...], list[Any] | InvalidInput]
NumberedRows = Sequence[tuple[int, list[str]]]
NamesFields = Callable[[Sequence[str]], bool]

# The default would refuse a file for one long cell in a column that is not even read.
csv.field_size_limit(MAX_LINE)


@dataclass(frozen=True)
class Header:
    line: int
    names: tuple[str, ...]
    separator: str = ""


def _filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _is_title(cells: list[str], below: NumberedRows) -> bool:
    """Whether it is plainly no header: it is narrower than the table, or mostly empty."""
    widths = Counter(_filled(row) for _, row in below)
    usual = max(widths, key=lambda width: (widths[width], width), default=0)
    # A header may leave its first name blank, and a title starts at the left.
    return len(cells) < usual or 2 * _filled(cells) < usual + bool(cells[0].strip())


def _choose_header(
    rows: NumberedRows, options: ImportOptions, names_fields: NamesFields, separator: str = ""
) -> Header | None:
    for place, (line, cells) in enumerate(rows):
        if options.header_line:
            is_header = line == options.header_line
        else:
            is_header = names_fields(cells) or not _is_title(cells, rows[place + 1 :])
        if is_header:
            if len(cells) > MAX_COLUMNS:
                raise InvalidInput(f"A file has at most {MAX_COLUMNS:,} columns.")
            width = max(number for number, cell in enumerate(cells, 1) if cell.strip())
            names = [cell.strip() or f"column {n}" for n, cell in enumerate(cells[:width], 1)]
            return Header(line, tuple(names), separator)
    return None


def _no_header(options: ImportOptions) -> InvalidInput:
    place = f" on line {options.header_line}" if options.header_line else ""
    return InvalidInput(f"The file has no header row{place}.")


def _row_problem(cells: list[Any], header: Header, written: str) -> InvalidInput | None:
    width = len(header.names)
    if len(cells) != width and (len(cells) < width or any(map(_has_text, cells[width:]))):
        counts = f"The header has {width} columns and this row has {len(cells)}."
        if len(cells) < width:
            return InvalidInput(
                f'{counts} It starts with "{cells[0][:40]}": complete it or remove it.'
            )
        advice = f" Quote any cell that holds {header.separator!r}." * bool(header.separator)
        return InvalidInput(counts + advice)
    # A spreadsheet's sum would otherwise go in as one more, very large, reward.
    label = str(cells[0] or next(filter(_has_text, cells))).strip()
    if len(label) < 15 and TOTAL.fullmatch(label) and f'"{label}"' not in written:
        _, *rest = (str(cell).strip() for cell in cells if _has_text(cell))
        if rest and all(map(FIGURE.fullmatch, rest)):
            return InvalidInput(
                f'This looks like a total. Remove the row, or put "{label}" in quotes.'
            )
    return None


def _has_text(cell: Any) -> bool:
    return cell is not None and bool(str(cell).strip())


class CsvTable:
    def __init__(
        self, lines: Iterator[str], options: ImportOptions, names_fields: NamesFields
    ) -> None:
        sample = list(islice(lines, options.header_line + SAMPLE_ROWS))
        self._lines = chain(sample, lines)
        ranked = []
        for separator in options.separator or SEPARATORS:
            rows = _sample_rows(sample, separator)
            if header := _choose_header(rows, options, names_fields, separator):
                width = len(header.names)
                fitting = sum(1 for _, cells in rows if len(cells) >= width > 1)
                ranked.append(((names_fields(header.names), fitting, width), header))
        if not ranked:
            raise _no_header(options)
        self.header = max(ranked, key=lambda entry: entry[0])[1]

    def records(self) -> Iterator[Record]:
        header, written = self.header, list[str]()
        lines = _copied(islice(self._lines, header.line - 1, None), written)
        reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
        line, names, width = header.line, header.names, len(header.names)
        # The start of a row that may be empty, a total or the header.
        odd_start = re.compile(rf"[\s\ufeff\"]*+(?:\Z|{TOTAL.pattern}|{re.escape(names[0])})", re.I)
        try:
            for cells in reader:
                joined = "\0".join(cells)
                if " \0" in joined or "\0'" in joined or joined.strip("' ") != joined:
                    text = "".join(written)
                    cells = [_meant(cell, text) for cell in cells]
                if len(cells) == width and not odd_start.match(cells[0]) and line > header.line:
                    yield line, names, cells
                elif line > header.line and "".join(cells).strip() and not _repeats(cells, names):
                    yield line, names, _row_problem(cells, header, "".join(written)) or cells
                line += len(written)
                written.clear()
        except csv.Error:
            problem = 'A quote is not closed properly. Inside a quoted cell, write " as "".'
            raise InvalidInput(f"Line {line}: {problem}") from None


def _copied(lines: Iterable[str], row: list[str]) -> Iterator[str]:
    """Notes each line in `row`, which the reader empties after each record."""
    size = 0
    for line in lines:
        size = size + len(line) if row else len(line)
        if size > MAX_LINE:
            raise InvalidInput(f"A row is at most {MAX_LINE:,} characters. Is a quote left open?")
        row.append(line)
        yield line


def _repeats(cells: list[Any], names: Sequence[str]) -> bool:
    """Files that were joined have their header, and its byte order mark, more than once."""
    given = (str(cell or "").strip('\ufeff" ') for cell in cells[: len(names)])
    return tuple(name or f"column {n}" for n, name in enumerate(given, 1)) == names


def _sample_rows(lines: list[str], separator: str) -> NumberedRows:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, line = [], 1
    try:
        for cells in reader:
            if _filled(cells) and not (line == 1 and lines[0].strip('"').startswith("sep=")):
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error:
        pass  # Either the wrong separator, or an error that the full read will name.
    return rows


def _meant(cell: str, written_row: str) -> str:
    """Spaces around a cell are padding unless quotes keep them, and a formula guard comes off."""
    if cell.endswith(" ") and '"' + cell.replace('"', '""') + '"' not in written_row:
        cell = cell.rstrip(" ")
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


class Workbook:
    """One sheet of an .xlsx file. A formula gives the value that was saved with it."""

    def __init__(self, data: bytes, options: ImportOptions, names_fields: NamesFields) -> None:
        book = _open_workbook(data)
        self.sheets = [sheet.title for sheet in book.worksheets if sheet.sheet_state == "visible"]
        self.sheet = options.sheet or next(iter(self.sheets), "")
        if self.sheet not in self.sheets:
            raise InvalidInput(f"There is no such sheet. It has: {', '.join(self.sheets)[:200]}.")
        rows = _filled_rows(book[self.sheet])
        sample = list(islice(rows, options.header_line + SAMPLE_ROWS))
        texts = [(n, [str(c) if _has_text(c) else "" for c in cells]) for n, cells in sample]
        if (header := _choose_header(texts, options, names_fields)) is None:
            raise _no_header(options)
        self.header, self._rows = header, chain(sample, rows)

    def records(self) -> Iterator[Record]:
        names = self.header.names
        for number, cells in self._rows:
            if number > self.header.line and not _repeats(cells, names):
                cells += [None] * (len(names) - len(cells))
                yield number, names, _row_problem(cells, self.header, "") or cells


_UNREADABLE = "This is not a workbook that can be read. Save it as .xlsx, or as CSV UTF-8."


def _open_workbook(data: bytes) -> Any:
    # It is slow to import, and few files need it.
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) <= MAX_WORKBOOK_BYTES:
                return openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    except Exception:  # openpyxl names no errors of its own.
        raise InvalidInput(_UNREADABLE) from None
    raise InvalidInput(f"Unpacked, a workbook is at most {MAX_WORKBOOK_BYTES:,} bytes.")


def _filled_rows(sheet: Any) -> Iterator[tuple[int, list[Any]]]:
    # Some programs store a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    try:
        for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
            if any(map(_has_text, cells)):
                yield number, [_from_excel(cell) for cell in cells]
    except Exception:
        raise InvalidInput(_UNREADABLE) from None


def _from_excel(cell: Any) -> Any:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float) and cell.is_integer():
        return int(cell)
    if cell is None or isinstance(cell, int | float):
        return cell
    return str(cell) if isinstance(cell, str) else str(cell).removesuffix(" 00:00:00")
