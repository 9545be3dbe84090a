import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning.pipeline.promotion import (
    Assessment,
    CaseResult,
    Comparison,
    Policy,
    Version,
    compare,
    content_objection,
    improvement_interval,
    objections,
    select_best,
)


def results(marks):
    return [CaseResult(str(case), mark == "+") for case, mark in enumerate(marks)]


def test_an_aggregate_gain_cannot_hide_a_regression():
    found = compare(results("+----"), results("-++++"))
    assert found.improvement == pytest.approx(0.6)
    assert objections(Policy(), found) == ["Regressed cases: 1; the policy allows 0."]
    assert objections(Policy(max_regressions=1), found) == []


def test_a_case_that_fails_errors_or_is_missing_has_regressed():
    candidate = [CaseResult("0", False), CaseResult("1", True, error="boom"), CaseResult("3", True)]
    assert compare(results("++++"), candidate).regressed == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        ({"min_score": 0.8}, "score"),
        ({"min_pass_rate": 0.8}, "pass rate"),
        ({"min_improvement": 0.3}, "improvement"),
        ({"require_clear_gain": True}, "noise"),
    ],
)
def test_each_limit_is_checked_on_its_own(limit, words):
    [objection] = objections(Policy(**limit), compare(results("++--"), results("+++-")))
    assert words in objection


def test_a_limit_that_is_met_exactly_passes():
    found = compare(results("++--------"), results("+++-------"))
    assert objections(Policy(min_improvement=0.1, min_pass_rate=0.3), found) == []


def test_an_empty_suite_passes_nothing():
    assert "empty" in objections(Policy(min_improvement=-1), compare([], []))[0]


def test_equal_content_and_dropped_variables_are_rejected():
    baseline = Version({"a": 1, "template": "Answer {{ question }} for {{name}}"})
    reordered = Version(dict(reversed(baseline.content.items())))
    dropping = Version({"template": "Answer {{name}}"})
    assert "No change" in content_objection(Policy(), baseline, reordered)
    assert "{{question}}" in content_objection(Policy(), baseline, dropping)
    assert content_objection(Policy(allow_dropped_variables=True), baseline, dropping) == ""


def test_the_winner_is_chosen_by_score_then_pass_rate_then_improvement_then_regressions():
    ranks = [
        (0.9, 0, 0, 9),
        (0.8, 0.9, 0, 9),
        (0.8, 0.8, 0.2, 9),
        (0.8, 0.8, 0, 1),
        (0.8, 0.8, 0, 2),
    ]
    field = [
        Assessment(Version(0), comparison=Comparison([], score, rate, 0, gain, (0, 0), ["x"] * n))
        for score, rate, gain, n in ranks
    ]
    for place in range(len(field)):
        assert select_best(field[place:][::-1]) is field[place]


@pytest.mark.parametrize("cases", [10, 40, 200])
def test_the_interval_seldom_takes_noise_for_gain(cases):
    chance = random.Random(1)
    draws = [[chance.choice([-1, 0, 0, 0, 1]) for _ in range(cases)] for _ in range(1000)]
    assert sum(improvement_interval(gains)[0] > 0 for gains in draws) <= 40


@given(st.lists(st.sampled_from([-1, 0, 1]), min_size=1, max_size=60))
def test_the_interval_holds_the_improvement_and_is_never_a_point(gains):
    low, high = improvement_interval(gains)
    assert -1 <= low <= sum(gains) / len(gains) <= high <= 1
    assert low < high
