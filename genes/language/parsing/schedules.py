"""Read a recurring duty's cadence."""

import re
from collections.abc import Sequence

from genes.language.parsing.clauses import Clause, Role
from genes.language.parsing.grammar import regex, table, tokens

_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")


def cadence_of(clauses: Sequence[Clause]) -> str:
    """Five-field cron for a duty tied to the calendar; empty for any other rule."""
    text = " ".join(clause.text for clause in clauses)
    words = table("schedules")
    if any(clause.role is Role.BAN for clause in clauses[:2]) or regex(words["no_duty"]).search(
        text
    ):
        return ""
    for shape, cron in words["cadences"]:
        if match := tokens(shape).search(text):
            hour, minute = _time_of_day(text)
            fields = {"hour": hour, "minute": minute, "days": _days(text), "date": _date(text)}
            return str(cron).format(*match.groups(), **fields)
    return ""


def _days(text: str) -> str:
    named = tokens("<<weekday>>").findall(text)
    numbers = sorted({_DAYS.index(day[:3].lower()) for day in named}) or [1]
    if len(numbers) == 2 and regex("<<weekday>> ?(?:to|through|-) ?<<weekday>>").search(text):
        return f"{numbers[0]}-{numbers[1]}"
    return ",".join(map(str, numbers))


def _date(text: str) -> str:
    if regex(table("schedules")["month_end"]).search(text):
        return "L"
    match = re.search(r"\b([12]?\d|3[01])(?:st|nd|rd|th)\b|\bday ([12]?\d|3[01])\b", text)
    return (match[1] or match[2]) if match else "1"


def _time_of_day(text: str) -> tuple[int, int]:
    words = table("schedules")
    named = (hour for shape, hour in words["hours"].items() if tokens(shape).search(text))
    usual = next(named, words["usual_hour"])
    clock = regex(words["clock"]).search(text)
    if not clock:
        return usual, 0
    hour, half = int(clock["hour"]), (clock["half"] or "").lower()
    if half.startswith("a"):
        hour %= 12
    elif half.startswith("p") or (usual > 12 and 0 < hour < 12 and (usual < 21 or hour > 5)):
        hour = hour % 12 + 12
    return hour, int(clock["minute"] or 0)
