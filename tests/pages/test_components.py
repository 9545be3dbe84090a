from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from learning.approvals import diffs
from learning.templatetags.pages import ticks
from learning.views.charts import time_chart

LINES = st.lists(st.text("ab <é", max_size=6), max_size=7).map("\n".join)


def text_of(sides):
    return "\n".join("".join(t for t, _ in s.pieces) for s in sides if s != diffs.ABSENT)


@given(LINES, LINES)
def test_a_difference_reads_back_as_both_of_its_texts(before, after):
    rows = diffs.compare(before, after).rows
    assert bool(rows) == (before != after)
    if rows:
        assert text_of(row.before for row in rows) == before
        assert text_of(row.after for row in rows) == after


def test_only_changed_words_are_marked_and_long_unchanged_runs_are_folded():
    same = [f"line {n}" for n in range(20)]
    rows = diffs.compare(*("\n".join([*same, f"be {how} now"]) for how in ("brief", "kind"))).rows
    assert [row.skipped for row in rows if row.skipped] == [14]
    assert rows[-1].after.pieces == (("be ", False), ("kind", True), (" now", False))
    assert diffs.compare({"a": 1, "b": 2}, {"b": 2, "a": 1}).rows == []


@given(st.dictionaries(st.dates(date(2030, 1, 1), date(2030, 2, 28)), st.floats(-1e15, 1e15)))
def test_every_point_of_a_chart_lies_on_its_canvas(values):
    chart = time_chart("Reward", {"mean": values}, last_day=date(2030, 1, 30), lines=True)
    [series] = chart.series
    assert len(series.marks) == sum(day <= date(2030, 1, 30) for day in values)
    assert all(0 <= float(at) <= 100 for mark in series.marks for at in (mark.x, mark.y))


def test_bars_stack():
    day = date(2030, 1, 1)
    chart = time_chart("Signals", {"a": {day: 3}, "b": {day: 1}}, last_day=day)
    spans = [(series.marks[0].y, series.marks[0].height) for series in chart.series]
    assert spans == [("25.00", "75.00"), ("0.00", "25.00")]


def test_backticks_become_code_and_nothing_else_becomes_markup():
    assert ticks("<b> `<i>`") == "&lt;b&gt; <code>&lt;i&gt;</code>"
