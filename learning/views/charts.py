"""Charts of values per day, laid out for components/chart.html on a 100 by 100 canvas."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from django.utils import timezone

COLOURS = 5
BAR_SHARE = 0.72


@dataclass(frozen=True)
class Mark:
    x: str
    y: str
    height: str
    title: str


@dataclass(frozen=True)
class Series:
    label: str
    colour: int
    marks: list[Mark]


@dataclass(frozen=True)
class Chart:
    description: str
    series: list[Series]
    lines: bool
    low: float
    high: float
    first_day: date
    last_day: date
    bar_width: str
    markers: list[tuple[str, str]]
    marker_key: str


def time_chart(
    title: str,
    values: Mapping[str, Mapping[date, float]],
    *,
    days: int = 30,
    last_day: date | None = None,
    lines: bool = False,
    markers: Sequence[tuple[date, str]] = (),
    marker_key: str = "Activated",
) -> Chart:
    """`values` maps each series' label to its value per day.

    Counts are drawn as stacked bars. Use `lines` for means and for values that can be negative.
    """
    last_day = last_day or timezone.localdate()
    first_day = last_day - timedelta(days=days - 1)
    spans = _spans(values, first_day, last_day, stacked=not lines)
    ends = [end for series in spans.values() for _, end in series.values()]
    low, high = min([0, *ends]), max([0, *ends])
    if low == high:
        high = 1
    # Halves, so that the distance between two huge finite values stays finite.
    reach, slot = high / 2 - low / 2 or 1, 100 / days
    inset = 0.5 if lines else (1 - BAR_SHARE) / 2

    def mark(label: str, day: date, start: float, end: float) -> Mark:
        return Mark(
            x=f"{((day - first_day).days + inset) * slot:.2f}",
            y=f"{(high / 2 - end / 2) / reach * 100:.2f}",
            height=f"{abs(end / 2 - start / 2) / reach * 100:.2f}",
            title=f"{day.day} {day:%b}, {label}: {end - start:,.10g}",
        )

    return Chart(
        description=f"{title}, from {first_day} to {last_day}. Highest: {high:,.10g}.",
        series=[
            Series(label, n % COLOURS, [mark(label, day, *span) for day, span in series.items()])
            for n, (label, series) in enumerate(spans.items())
        ],
        lines=lines,
        low=low,
        high=high,
        first_day=first_day,
        last_day=last_day,
        bar_width=f"{slot * BAR_SHARE:.2f}",
        markers=[
            (f"{((day - first_day).days + 0.5) * slot:.2f}", text)
            for day, text in markers
            if first_day <= day <= last_day
        ],
        marker_key=marker_key,
    )


def _spans(
    values: Mapping[str, Mapping[date, float]], first_day: date, last_day: date, *, stacked: bool
) -> dict[str, dict[date, tuple[float, float]]]:
    """Where each mark starts and ends on the value axis."""
    below: dict[date, float] = defaultdict(float)
    spans: dict[str, dict[date, tuple[float, float]]] = {label: {} for label in values}
    for label, per_day in values.items():
        for day, value in sorted(per_day.items()):
            if first_day <= day <= last_day and (value or not stacked):
                spans[label][day] = (below[day], below[day] + value)
                below[day] += value if stacked else 0
    return spans
