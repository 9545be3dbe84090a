"""A file's records, whatever its format: CSV, JSON Lines, JSON, YAML or a workbook."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice
from typing import IO, Any

from pydantic_core import from_json

from learning.errors import InvalidInput
from learning.pipeline.content.yaml_files import load_yaml
from learning.pipeline.importing.columns import REQUIRED, SEPARATORS, ImportOptions, candidates
from learning.pipeline.importing.formats import Conversion, Converter, items_of
from learning.pipeline.importing.tables import CsvTable, Header, Record, Workbook
from learning.pipeline.limits import MAX_DOCUMENT_BYTES, MAX_LINE
from learning.pipeline.vocabulary import Ledger

_OBJECT_LINE = re.compile(r'\s*\{\s*"[^"]+"\s*:.*\}\s*')
_DOCUMENT = re.compile(r"\[\s*[{\]]|\{\s*\n|\{\s*\"(data|items|tests)\"\s*:\s*\[")
_YAML_START = re.compile(r"(---|- +[\w$]+:)\s")
_YAML_KEY = re.compile(r"(tests|prompts|providers|defaultTest|description|vars|assert):\s")
_UNDECODED = re.compile("[\udc80-\udcff]")
_TOO_LARGE = f"Such a file is at most {MAX_DOCUMENT_BYTES:,} bytes. Use CSV or JSON Lines."
_FIRST_LINES = 40


class FileReader:
    """`unit` is what its records' numbers count, and `header` is None unless it is a table."""

    def __init__(self, file: io.RawIOBase, ledger: Ledger, options: ImportOptions) -> None:
        self._ledger, self._options = ledger, options
        self.converter = Converter(options.skip_lacking)
        self.header: Header | None = None
        self.sheets: list[str] = []
        self.unit, self.format = "Line", "CSV"
        # The file is closed once nothing holds its outermost wrapper.
        self._file: IO[Any]
        self._file = buffered = io.BufferedReader(file)
        start = buffered.peek(4)[:4]
        if start == b"\xd0\xcf\x11\xe0":
            raise InvalidInput("This is an old or a locked workbook. Save it as a plain .xlsx.")
        if start == b"PK\x03\x04":
            self._records = self._open_workbook(buffered.read(MAX_DOCUMENT_BYTES + 1))
        else:
            is_marked = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            self._records = self._open_text(buffered, "utf-16" if is_marked else options.encoding)

    def _names_fields(self, names: Sequence[str]) -> bool:
        found = candidates(self._ledger, self._options, names[:1000])
        return REQUIRED[self._ledger] in found or "__expected" in "".join(names)

    def _open_workbook(self, data: bytes) -> Iterator[Record]:
        if len(data) > MAX_DOCUMENT_BYTES:
            raise InvalidInput(_TOO_LARGE)
        book = Workbook(data, self._options, self._names_fields)
        self.header, self.sheets, self.unit = book.header, book.sheets, "Row"
        self.format = f'the sheet "{book.sheet}"'
        return book.records()

    def _open_text(self, file: IO[bytes], encoding: str) -> Iterator[Record]:
        codec = "utf-8-sig" if encoding == "utf-8" else encoding
        self._file = io.TextIOWrapper(file, codec, "surrogateescape", newline="")
        lines = _checked_lines(self._file, encoding)
        first = list(islice(lines, _FIRST_LINES))
        lines, start = chain(first, lines), "".join(first).lstrip()
        if not start:
            raise InvalidInput("The file is empty.")
        if (is_json := _is_json_document(start)) or _is_yaml(first):
            self.unit, self.format = "Item", "JSON" if is_json else "YAML"
            text = _whole(lines)
            document = _parse_json(text) if self.format == "JSON" else load_yaml(text)
            return (_record(n, item) for n, item in enumerate(items_of(document), 1))
        # A stray line above JSON Lines must be reported as that, not as a strange CSV header.
        if start.startswith("{") or any(map(_OBJECT_LINE.fullmatch, first[:3])):
            self.format = "JSON Lines"
            return _json_lines(lines)
        table = CsvTable(lines, self._options, self._names_fields)
        self.header = table.header
        self.format = f"CSV, separated by {SEPARATORS[table.header.separator]}"
        return table.records()

    def _conversion(self, names: tuple[str, ...]) -> Conversion | None:
        return self.converter.for_columns(names, "messages" in names and self._names_fields(names))

    def records(self) -> Iterator[Record]:
        """Those of other tools come with GeneTree's own field names."""
        is_own_table = self.header and not self._conversion(self.header.names)
        return self._records if is_own_table else self._converted()

    def _converted(self) -> Iterator[Record]:
        known, convert, for_columns = None, None, lru_cache(maxsize=100)(self._conversion)
        for record in self._records:
            number, names, cells = record
            if names != known:
                known, convert = names, for_columns(names)
            if convert is None or isinstance(cells, InvalidInput):
                yield record
                continue
            try:
                converted = list(convert(dict(zip(names, cells, strict=False))))
            except InvalidInput as problem:
                yield number, names, problem
            else:
                yield from (_record(number, fields) for fields in converted)


def _is_json_document(start: str) -> bool:
    """The first of several JSON Lines can open like a document."""
    first, _, rest = start.partition("\n")
    has_more_objects = first.rstrip().endswith("}") and rest.lstrip().startswith("{")
    return bool(_DOCUMENT.match(start)) and not has_more_objects


def _is_yaml(lines: list[str]) -> bool:
    """A table's title can look like a key too, so a mapping needs one of promptfoo's."""
    opening = next((line for line in lines if line.strip() and line[0] != "#"), "")
    is_mapping = re.match(r"[\w$]+:\s", opening) and any(map(_YAML_KEY.match, lines))
    return bool(is_mapping or _YAML_START.match(opening))


def _checked_lines(text: IO[str], encoding: str) -> Iterator[str]:
    number = 1
    try:
        while line := text.readline(MAX_DOCUMENT_BYTES + 1):
            if not line.isascii() and _UNDECODED.search(line):
                raise UnicodeError
            if "\x00" in line:
                raise InvalidInput(f"Line {number}: It holds a NUL. Is the encoding utf-16-le?")
            if len(line) > MAX_LINE and not (number == 1 and _DOCUMENT.match(line)):
                raise InvalidInput(f"Line {number}: A row is at most {MAX_LINE:,} characters.")
            yield line
            number += 1
    except UnicodeError:
        raise InvalidInput(
            f"Line {number}: This is not {encoding} text. Save the file as CSV UTF-8, "
            "or set its encoding (such as cp1252)."
        ) from None


def _whole(lines: Iterable[str]) -> str:
    text = io.StringIO()
    for line in lines:
        if text.write(line) and text.tell() > MAX_DOCUMENT_BYTES:
            raise InvalidInput(_TOO_LARGE)
    return text.getvalue()


def _parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is too deep or a number is too long")
        line = getattr(error, "lineno", 1)
        raise InvalidInput(f"Line {line}: This is not valid JSON ({cause}).") from None


def _json_lines(lines: Iterable[str]) -> Iterator[Record]:
    for number, line in enumerate(lines, 1):
        # Files that were joined have a byte order mark at the start of each.
        if text := line.strip().removeprefix("\ufeff"):
            try:
                item = from_json(text, cache_strings="keys")
            except ValueError as error:
                cause = str(error).replace("line 1 ", "")
                yield number, (), InvalidInput(f"This is not valid JSON ({cause}).")
            else:
                yield _record(number, item)


def _record(number: int, item: Any) -> Record:
    if not isinstance(item, dict):
        return number, (), InvalidInput("Each row must be one object.")
    return number, tuple(map(str, item)), list(item.values())
