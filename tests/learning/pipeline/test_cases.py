"""Assertions, and editing a suite."""

import pytest

from learning.pipeline.evidence.schemas import CaseRow
from learning.pipeline.gate.assertions import assertion_of, holds, make_assertion
from learning.pipeline.models import Candidate, Case, Experience
from tests.learning.pipeline.support import form_of, ok
from tests.support.cast import settle

SCHEMA = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}


@pytest.mark.parametrize(
    ("kind", "value", "good", "bad"),
    [
        ("equals", {"a": 1, "b": True}, '{"b":true,"a":1}', '{"a": 1, "b": 1}'),
        ("contains", "Paris", "In Paris.", "in paris"),
        ("icontains", "Paris", "in paris", "Rome"),
        ("equals-any", ["a", "b"], " b\n", "ab"),
        ("icontains-any", "red, Blue", "BLUE sky", "green"),
        ("contains-all", ["a", 1], "a1", "a"),
        ("starts-with", "Dear", " Dear you", "My Dear"),
        ("is-json", None, "[1]", "Here: [1]"),
        ("is-json", SCHEMA, '{"n": 1}', '{"n": "1"}'),
        ("contains-json", SCHEMA, 'See {x} and {"n": 1}.', 'See {"m": 1}.'),
        ("is-json", {"pattern": "^(a+)+$"}, '"aa"', '"' + "a" * 5000 + '!"'),
    ],
)
def test_each_assertion_and_its_negation(kind, value, good, bad):
    for name, results in (kind, [True, False]), (f"not-{kind}", [False, True]):
        assert [holds(make_assertion(name, value), output) for output in (good, bad)] == results


def passes(scorer, expected, output):
    return holds(assertion_of(scorer, expected), output)


@pytest.mark.parametrize(
    ("scorer", "expected", "good", "bad"),
    [
        ("exact", "Yes", " Yes\n", "yes"),
        ("contains", "refund", "A REFUND is due", "no"),
        ("pattern", r"^\d{3}$", "123\n", "1234"),
        ("pattern", r"(a+)+$", "aa", "a" * 5000 + "!"),
        ("json", '{"ok": true}', '```json\n{"more": 1, "ok": true}\n```', '{"ok": 1}'),
        ("json", "[1, 2]", "[1,2.0]", "not JSON"),
    ],
)
def test_each_scorer(scorer, expected, good, bad):
    assert passes(scorer, expected, good)
    assert not passes(scorer, expected, bad)


def test_an_accent_matches_in_either_unicode_form():
    assert passes("exact", "cafe\u0301", "caf\u00e9")


def test_a_schema_reads_no_other_file(tmp_path):
    (other := tmp_path / "schema.json").write_text("{}")
    with pytest.raises(ValueError, match="JSON Schema"):
        make_assertion("is-json", {"$ref": other.as_uri()})


@pytest.mark.parametrize(
    ("expected", "assertions"),
    [
        ("icontains:bonjour", [{"type": "icontains", "value": "bonjour"}]),
        (["shipping", "delivery"], [{"type": "equals-any", "value": ["shipping", "delivery"]}]),
        ('["shipping", "delivery"]', [{"type": "equals-any", "value": ["shipping", "delivery"]}]),
        ("not-is-json", [{"type": "not-is-json", "value": None}]),
        *((text, []) for text in ("python", "cost", "note: call back", "[1, 2]", "follow-up")),
    ],
)
def test_an_expected_value_is_an_assertion_only_where_it_is_written_as_one(expected, assertions):
    row = CaseRow(input="a", expected=expected)
    assert (row.assertions, bool(row.expected)) == (assertions, not assertions)
    assert CaseRow(input="a", expected=expected, scorer="exact").assertions == []


def test_an_assertion_that_is_lacking_is_named(bench):
    for case in (
        {"expected": "similar(0.8):Hi"},
        {"assertions": [{"type": "similar", "value": "Hi"}]},
    ):
        refusal = bench.post("suite", {"cases": [{"input": "a", **case}]})
        assert "no assertion similar" in ok(refusal, 422)["detail"]


def test_every_assertion_must_hold_and_results_are_counted_by_tag(table, cast, model_server):
    model_server.use_judge(lambda question, state: 0.99 if state["expected"] == "kind" else 0.01)
    cases = [
        {"input": "x", "assertions": ["icontains: HI", "llm-rubric: kind", "not-llm-rubric: rude"]},
        {"input": "y", "expected": "Hi", "assertions": ["not-contains: H"]},
    ]
    table.post("suite", {"cases": [case | {"tags": ["greetings"]} for case in cases]})
    [candidate] = table.offer({"a": "1", "b": "2", "x": "Hi", "y": "Hi"})["candidates"]
    scores = {r["input"]: r["score"] for r in table.items(f"candidates/{candidate['id']}/results")}
    assert (scores["x"], scores["y"], len(table.items("suite", tag="greetings"))) == (1, 0, 2)
    page = cast.viewer.pages.get(f"{table.page}candidates/{candidate['id']}/")
    assert page.context["tags"] == [("greetings", 2, 1, 0)]


def test_a_single_case_is_edited_and_what_waits_is_evaluated_again(table, cast):
    table.offer({"a": "1", "b": "2", "c": "3"})
    case = Case.objects.get(input="c")
    page = f"{table.page}suite/{case.pk}/"
    form = form_of(cast.admin.pages.get(page), "Case ") | {
        "expected": "",
        "assertions": "contains: 9",
    }
    assert cast.teacher.pages.post(page, form).status_code == 403
    assert [cast.admin.pages.post(page, form).status_code for _ in range(2)] == [302, 409]
    settle()
    edited = Case.objects.get(key=case.key)
    assert table.add_cases([("c", "3")]) == 0
    assert (edited.input, edited.expectation) == ("c", "contains: 9")
    assert Candidate.objects.get(status="approval_required").score == 0.4
    cast.admin.pages.post(f"{table.page}suite/{edited.pk}/", {"action": "remove"})
    settle()
    assert Candidate.objects.get(status="approval_required").score == 0.5


def test_a_drawn_case_follows_its_experience(bench, cast):
    bench.post("experiences", {"id": "e", "input": "a", "expected": "wrong"})
    bench.post("suite/draw", {"count": 1})
    path = f"{bench.path}/experiences/e"
    assert cast.teacher.api.send("patch", path, {"expected": "right"}).status_code == 403
    ok(cast.teacher.api.send("patch", path, {"expected": "wrong", "output": "b"}))
    ok(bench.api.send("patch", path, {"expected": "right"}))
    assert [case["expected"] for case in bench.items("suite")] == ["right"]
    assert Case.objects.get().experience.key == "e"


def test_drawing_at_the_default_leaves_half_for_the_optimizer(bench, cast):
    bench.correct([(f"text {n}", "x") for n in range(9)])
    page = f"{bench.page}suite/"
    form = form_of(cast.admin.pages.get(page), "Draw from")
    assert [cast.admin.pages.post(page, form).status_code for _ in range(2)] == [302, 422]
    assert (len(bench.items("suite")), len(bench.items("experiences", outside_suite=True))) == (
        4,
        5,
    )


def test_a_save_changes_only_the_fields_that_were_changed(bench, cast):
    bench.post("experiences", {"id": "e", "input": " two\nlines ", "output": "old"})
    bench.configure(policy={"require_clear_gain": True})
    pages = [f"{bench.page}experiences/{Experience.objects.get().pk}/", f"{bench.page}settings/"]
    experience, settings = (form_of(cast.admin.pages.get(page), "</h1>") for page in pages)
    bench.api.send("patch", f"{bench.path}/experiences/e", {"output": "theirs"})
    bench.configure(
        policy={"min_score": 0.9, "allow_copied_text": True}, activation_mode="stage_only"
    )
    cast.admin.pages.post(pages[0], experience | {"expected": "mine"})
    del settings["require_clear_gain"]
    cast.admin.pages.post(pages[1], settings | {"max_regressions": 2})
    row, target = Experience.objects.get(), ok(bench.api.get(bench.path))
    assert (row.input, row.output, row.expected) == (" two\nlines ", "theirs", "mine")
    limits = ("min_score", "max_regressions", "allow_copied_text", "require_clear_gain")
    assert [target["policy"][name] for name in limits] == [0.9, 2, True, False]
    assert target["activation_mode"] == "stage_only"
