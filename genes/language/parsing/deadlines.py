"""When a plainly temporary rule ends: "today", "until Friday", "for the next 3 days"."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from dateutil import parser
from dateutil.relativedelta import SU, relativedelta

from genes.language.parsing.clauses import Clause, Role
from genes.language.parsing.grammar import regex, table
from genes.language.parsing.normalization import QUOTED, outside_quotes


def end_of(clauses: Sequence[Clause], now: datetime) -> datetime | None:
    """The midnight, in the zone of `now`, that ends the last day which the rule names."""
    text = QUOTED.sub("X", " ; ".join(clause.text for clause in clauses))
    words = table("schedules")
    if regex(words["recurring"]).search(text):
        return None
    # In "list what you did today", the day belongs to the work and not to the rule.
    forbids = any(clause.role is Role.BAN for clause in clauses)
    found = [m for m in regex(words["deadline"]).finditer(text) if forbids or not m["period"]]
    days = [_last_day(match, now.date()) for match in found]
    if not days or None in days:
        return None
    return datetime.combine(max(filter(None, days)) + timedelta(days=1), time(), now.tzinfo)


def without_deadline(text: str) -> str:
    deadline = regex(table("schedules")["deadline"])
    return outside_quotes(text, lambda words: deadline.sub("", words)).strip()


def _last_day(match: re.Match[str], today: date) -> date | None:
    if match["count"]:
        return today + timedelta(int(match["count"]) * (7 if match["weeks"] else 1))
    said = (match["period"] or match["day"]).lower()
    if said.endswith("week"):
        return today + relativedelta(weekday=SU)
    if said.endswith("month"):
        return today + relativedelta(day=31)
    if said in ("today", "tonight", "tomorrow"):
        return today + timedelta(said == "tomorrow")
    try:
        day = parser.parse(said, default=datetime.combine(today, time())).date()
    except ValueError:
        return None
    if day >= today:
        return day
    return None if "-" in said else day + relativedelta(years=1)
