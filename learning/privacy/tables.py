"""Secrets whose label stands lines away: a table's column, or the entries of a section."""

import re
from collections.abc import Generator, Iterator

from learning.privacy import values
from learning.privacy.labels import LABELS, occurrences
from learning.privacy.names import PASSWORD, SECRET, kind_of_name
from learning.privacy.values import Span

_SECTIONS = r"data|stringData|(?i:\w{0,40}(?:secrets|passwords|credentials))"
# Lines of YAML or JSON, perhaps in a diff. The first group is the indentation.
_DATA_HEADING = rf"[+-]?( *+)\"?(?P<name>{_SECTIONS})\"?: *+\{{?\s*\Z"
_ENTRY = r"[+-]?( *+)(?:- )?(?:\"?[\w.-]++\"?: ++)?[\"']?(.*?)[\"']?,?\Z"
_BASE64 = r"(?:[A-Za-z0-9+/]{4})++(?:[A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?"
_LONGEST_LINE = 2000


def table_spans(text: str, lowered: str) -> Iterator[Span]:
    if "\n" not in text:
        return
    if any(cue in lowered for cue in ("data:", 'data":', "secrets:", "passwords:", "credentials:")):
        yield from _secret_data_spans(text)
    position = 0
    for at, _ in occurrences(LABELS, lowered):
        if at >= position:
            position = yield from _column_spans(text, text.rfind("\n", 0, at) + 1)


def _secret_data_spans(text: str) -> Iterator[Span]:
    """A paste or a diff may lack the line that says `kind: Secret`; base64 then gives it away."""
    is_secret, depth, is_data = bool(re.search(r"kind\"?: \"?Secret\b", text)), None, False
    for line in re.finditer(r".+", text):
        read = line[0][:_LONGEST_LINE]
        entry = re.match(_ENTRY, read.rstrip() or read) if depth is not None else None
        if not (entry and depth is not None and len(entry[1]) > depth):
            heading = re.match(_DATA_HEADING, read)
            depth = len(heading[1]) if heading else None
            is_data = bool(heading and heading["name"].endswith("ata"))
        elif _is_data(entry[2], is_secret=is_secret) if is_data else _is_listed_secret(entry[2]):
            end = line.end() if len(line[0]) > _LONGEST_LINE else line.start() + entry.end(2)
            yield line.start() + entry.start(2), end


def _is_data(value: str, *, is_secret: bool) -> bool:
    is_encoded = re.fullmatch(_BASE64, value) and len(value) > 7 and values.is_jumbled(value)
    return bool(is_secret or is_encoded) and len(value) > 2 and not values.is_placeholder(value)


def _is_listed_secret(value: str) -> bool:
    """Under `secrets:`, most entries only name one."""
    return values.looks_random(value, 8) and len(re.findall(r"\d", value)) > 1 and "/" not in value


def _column_spans(text: str, start: int) -> Generator[Span, None, int]:
    """If the line at `start` heads a table, the secrets in its rows. Returns where they end."""
    lines = re.compile(r".+").finditer(text, start)
    heading = next(lines)
    cell, width, columns = _read_heading(heading[0])
    if not columns:
        return heading.end()
    for line in lines:
        cells = list(re.finditer(cell, line[0]))
        if len(cells) == width:
            for found in (cells[column] for column in columns):
                value = found[0].strip(" \r\"'`").removeprefix("**").removesuffix("**")
                if values.looks_random(value):
                    start = line.start() + line[0].index(value, found.start())
                    yield start, start + len(value)
        elif not re.fullmatch(r"[-+=|: ]+", line[0]):
            return line.start()
    return len(text)


def _read_heading(line: str) -> tuple[str, int, list[int]]:
    """The pattern of a cell, the number of cells, and which of them name a secret."""
    separator = next((mark for mark in ("|", "\t", ",", ";", "  ") if mark in line.strip()), None)
    if not separator or not re.fullmatch(r"[\w |\t,;\"*+\r-]{1,300}", line):
        return "", 0, []
    cell = r"\S+(?: \S+)*" if separator == "  " else f"[^{separator}]+"
    names = re.findall(cell, line)
    secret = [n for n, name in enumerate(names) if kind_of_name(name) in (PASSWORD, SECRET)]
    return cell, len(names), secret
