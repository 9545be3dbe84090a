import json
from pathlib import Path

import pytest
from django.db import connection

from learning.pipeline.actions import ledgers
from learning.pipeline.evidence import exports, queries
from learning.pipeline.models import Case, Experience, Reward
from tests.learning.pipeline.support import Bench, at_once, daily_rewards, ok
from tests.support.cast import Api, settle

FULL = {
    "id": "ticket/7",
    "time": "2026-03-01T10:00:00Z",
    "kind": "preference",
    "input": "Where is my card?",
    "output": "No idea",
    "expected": "On its way",
    "feedback": {"tone": "curt"},
    "trajectory": [{"tool": "search"}],
    "source": "chat",
    "source_run": "r1",
    "version": "v7",
    "metadata": {"plan": "pro", "7": 7, "vip": True},
}


def ids(bench, ledger="experiences", **query):
    return [row["id"] for row in bench.items(ledger, **query)]


def test_an_experience_is_added_fetched_updated_and_erased(bench, cast):
    path = f"{bench.path}/experiences/ticket/7"
    assert ok(bench.post("experiences", FULL), 201) == ok(bench.api.get(path)) == FULL
    assert ok(bench.api.send("patch", path, {"expected": ""})) == FULL | {"expected": ""}
    assert cast.teacher.api.delete(path).status_code == 403
    ok(bench.api.delete(path), 204)
    assert bench.api.get(path).status_code == 404


def test_evidence_changes_nothing_and_no_reward_is_inferred(bench):
    bench.release("v1")
    bench.post("experiences", {"input": "x", "kind": "negative"})
    settle()
    assert (bench.items("rewards"), bench.items("runs")[1:], bench.active()) == ([], [], "v1")


def test_experiences_are_queried_newest_first(bench, cast):
    Bench(cast, "other").post("experiences", FULL | {"id": "elsewhere"})
    bench.post("experiences", FULL | {"id": "march"})
    for key, month in ("may", 5), ("april", 4):
        bench.post("experiences", {"id": key, "input": key, "time": f"2026-0{month}-01T00:00Z"})
    assert ids(bench) == ["may", "april", "march"]
    assert ids(bench, limit=1) == ["may"]
    assert ids(bench, since="2026-04-01", until="2026-05-01") == ["april"]
    for query in (
        {"source": "chat"},
        {"kind": "preference"},
        {"metadata": ["plan=pro", "7=7", "vip=true"]},
    ):
        assert ids(bench, **query) == ["march"]
    assert ids(bench, metadata="plan=free") == []


def test_paging_loses_and_repeats_nothing_among_rows_of_one_time(bench):
    rows = [{"id": str(n), "input": "x", "time": f"2026-01-0{1 + n // 5}"} for n in range(12)]
    bench.post("entries", {"experiences": rows})
    seen, cursor = [], ""
    while cursor is not None:
        page = bench.get("experiences", limit=4, cursor=cursor)
        seen, cursor = seen + [row["id"] for row in page["items"]], page["next"]
    assert seen == [str(n) for n in reversed(range(12))]


def test_a_bounded_search_carries_on_where_it_stopped(bench):
    rows = [{"input": str(n), "metadata": {"n": n % 10}} for n in range(25)]
    bench.post("entries", {"experiences": rows})
    found, cursor = [], ""
    while cursor is not None:
        filters = queries.ExperienceFilters(metadata=["n=3"], cursor=cursor)
        page = queries.bounded_search(bench.target, filters, limit=5, reach=4)
        found, cursor = found + [row.input for row in page.items], page.next
    assert found == ["23", "13", "3"]


def test_a_reward_keeps_its_sign_and_all_its_parts(bench):
    bench.post("experiences", FULL)
    reward = {
        "id": "r",
        "time": "2026-03-02T00:00:00Z",
        "experience": FULL["id"],
        "value": -2.5,
        "weight": 0,
        "components": {"tone": -3, "items": 0.5},
        "objective": "csat",
        "source": "survey",
        "provenance": {"form": 2},
        "version": "v7",
    }
    assert ok(bench.post("rewards", reward), 201) == reward
    bench.post("rewards", {"value": 1})
    assert ids(bench, "rewards", experience=FULL["id"]) == ["r"]
    assert ids(bench, "rewards", objective="csat") == ["r"]
    assert b"items 0.5" in bench.cast.viewer.pages.get(f"{bench.page}rewards/").content


@pytest.mark.parametrize(
    "body",
    [
        '{"value": NaN}',
        '{"value": 1e999}',
        '{"value": "1"}',
        '{"value": true}',
        '{"value": 1, "weight": -1}',
        '{"value": 1, "wieght": 2}',
        '{"value": 1, "components": {"a": Infinity}}',
        '{"value": 1, "experience": "unknown"}',
        '{"value": 1, "objective": "\\ud800"}',
        '{"weight": 1}',
    ],
)
def test_a_bad_reward_is_refused(bench, body):
    assert bench.post("rewards", body).status_code == 422
    assert not Reward.objects.exists()


def test_entries_go_in_together_and_a_retry_adds_nothing(bench):
    good = {"experiences": [{"id": "e", "input": "x", "rewards": [{"value": 1}]}]}
    bad = good | {"rewards": [{"value": 1, "experience": "unknown"}]}
    assert bench.post("entries", bad).status_code == 422
    assert ids(bench) == []

    def send():
        return Api(bench.api.token, "shop").post(f"{bench.path}/entries", good).json()

    assert sorted(added["rewards_added"] for added in at_once(send, send, send)) == [0, 0, 1]
    assert (ids(bench), ids(bench, "rewards")) == (["e"], ["e#1"])
    assert "another experience" in bench.post("experiences", {"id": "e", "input": "y"}).text


def test_the_chart_follows_additions_and_erasures(bench):
    bench.load("id,input,time,reward,weight\na,x,2026-01-01,1,3\nb,y,2026-01-01,-1,1\n")
    bench.post("rewards", {"value": 4, "experience": "a", "time": "2026-01-02T23:00-05:00"})
    assert daily_rewards(bench.target) == [(1, 2, 0.5), (3, 1, 4)]
    bench.api.delete(f"{bench.path}/experiences/a")
    assert daily_rewards(bench.target) == [(1, 1, -1)]


def test_an_erased_experience_leaves_no_case_export_or_byte_behind(bench):
    bench.load("id,input,expected\ne,CANARY-77,yes\n")
    assert ok(bench.post("suite/draw", {"count": 5}), 201) == {"added": 1}
    assert bench.api.delete(f"{bench.path}/experiences/e").status_code == 403
    page = f"{bench.page}experiences/{Experience.objects.get().pk}/"
    bench.cast.admin.pages.post(page, {"action": "erase"})
    settle()
    assert not Case.objects.exists()
    assert b"CANARY" not in bench.export("experiences", "csv") + bench.export("suite", "csv")
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        files = database.parent.glob(f"{database.name}*")
        assert not any(b"CANARY-77" in file.read_bytes() for file in files)


def test_feedback_on_genes_is_recorded_and_erased_by_its_source(cast):
    for source in "message:1", "message:2":
        ledgers.record_gene_feedback(
            cast.project, source=source, kind="correction", text="x", gene_id=3
        )
    ledgers.erase_experiences_from(cast.project, ["message:1"])
    assert [row.source for row in Experience.objects.all()] == ["message:2"]
    assert cast.admin.api.post("targets/genes/experiences", {"input": "x"}).status_code == 409
    assert cast.viewer.pages.get("/p/shop/targets/genes/", follow=True).status_code == 200


def test_a_known_id_with_other_contents_is_refused_rather_than_dropped(bench):
    ok(bench.post("experiences", {"id": "e", "input": "x"}), 201)
    corrected = {"id": "e", "input": "x", "expected": "y"}
    assert "its expected differs" in ok(bench.post("experiences", corrected), 422)["detail"]
    reward = {"id": "r", "value": 1}
    assert [bench.post("rewards", reward).status_code for _ in range(2)] == [201, 200]
    for field, other in ("weight", 2), ("experience", "e"):
        refusal = ok(bench.post("rewards", reward | {field: other}), 422)
        assert f"its {field} differs" in refusal["detail"]


@pytest.mark.parametrize("name", ["größe", 'a "b".c'])
def test_updated_metadata_is_found_by_any_name(bench, name):
    bench.post("experiences", {"id": "e", "input": "x"})
    ok(bench.api.send("patch", f"{bench.path}/experiences/e", {"metadata": {name: "groß"}}))
    assert ids(bench, metadata=f"{name}=groß") == ["e"]


def test_a_case_is_held_out_in_any_unicode_form(bench):
    bench.add_cases([("caf\u00e9 closed", "hours")])
    bench.correct([("cafe\u0301\u00a0closed", "hours")])
    assert ids(bench, outside_suite=True) == []


def test_an_import_that_ends_during_an_export_shows_in_none_of_it(bench, monkeypatch):
    monkeypatch.setattr(queries, "ROWS_PER_READ", 1)
    monkeypatch.setattr(exports, "LINES_PER_WRITE", 1)
    bench.load("input,time\nkept,2026-02-01\n")
    bench.post("experiences", {"input": "posted"})
    bench.begin_import("input,time\nearlier,2026-01-01\nlater,2026-03-01\n")
    lines = exports.export(bench.cast.admin.actor, bench.target, "experiences", "jsonl", {})
    first = next(lines)
    bench.load("input,time\nnewest,2026-04-01\n")
    assert [json.loads(line)["input"] for line in (first, *lines)] == ["kept", "posted"]


def test_an_export_refuses_a_filter_or_ledger_that_it_would_ignore(bench):
    refusal = bench.api.get(f"{bench.path}/export", ledger="experiences", objective="csat")
    assert "objective is no filter" in ok(refusal, 422)["detail"]
    assert bench.cast.viewer.pages.get(f"{bench.page}export/?ledger=reward").status_code == 422
