"""Numbers and dates as people write them."""

import re
import unicodedata
from datetime import UTC, datetime

from dateutil import parser as dates

_GROUPING = "[ '’]"
# Three decimals could be a group of thousands.
_PLAIN_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.(?:[0-9]{1,2}|[0-9]{4,20}))?")
_TIMESTAMP = re.compile(r"[0-9]{9,10}(\.[0-9]+)?|[0-9]{13}")


def read_number(cell: str, decimal: str, comma: bool) -> float:
    """`comma` says that the file comes from where a comma may be the decimal mark."""
    if decimal != "," and _PLAIN_NUMBER.fullmatch(cell):
        return float(cell)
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
    if _TIMESTAMP.fullmatch(text):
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
