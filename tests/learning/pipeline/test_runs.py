import threading

import pytest

from learning.pipeline import context as contexts
from learning.pipeline.models import Activation, Artifact, Candidate, Result, Run
from learning.pipeline.releases import activation
from learning.pipeline.runs import actions, execution
from tests.learning.pipeline.support import BETTER, Bench, Crash, ok
from tests.support.cast import settle

BEST = BETTER | {"d": "4"}
REGRESSING = {"b": "2", "c": "3", "d": "4", "e": "5"}


def statuses(run):
    return [candidate["status"] for candidate in run["candidates"]]


def test_outside_candidates_are_all_judged_and_one_waits(table):
    run = table.offer(BETTER, REGRESSING, BEST, {"a": "1", "b": "2"}, {"x": "y"}, max_candidates=4)
    assert statuses(run) == ["not_selected", "rejected", "approval_required", "rejected"]
    assert (run["state"], run["surplus"], run["baseline"]) == ("finished", 1, "v1")
    assert "No change" in run["candidates"][3]["reason"]
    results = table.items(f"candidates/{run['candidates'][1]['id']}/results")
    changes = [(row["input"], row["change"]) for row in results]
    assert changes[:2] == [("a", "regressed"), ("c", "fixed")]
    assert (len(results), results[0]["baseline_output"], results[0]["output"]) == (5, "1", "")
    assert table.active() == "v1"
    table.approve()
    assert table.get("active")["content"] == BEST
    assert table.get(f"versions/{table.active()}")["parent"] == "v1"


def test_under_trusted_automatic_the_winner_goes_live(table, cast):
    cast.set_mode("trusted_automatic")
    assert statuses(table.offer(BETTER)) == ["activated"]


def test_a_mode_that_tightens_during_a_run_holds(table, cast):
    cast.set_mode("trusted_automatic")
    run = table.start(candidates=[{"content": BETTER}])
    cast.set_mode("require_approval")
    settle()
    assert statuses(table.get(f"runs/{run}")) == ["approval_required"]


def test_a_winner_whose_baseline_moved_is_judged_again(table, cast, plug_in):
    cast.set_mode("trusted_automatic")
    table.release("v2", BEST)
    ok(table.post("rollback", {"version": "v1"}))

    def slow(request, context):
        activation.roll_back(cast.admin.actor, table.target, version="v2")
        return [BETTER]

    assert statuses(table.run(optimizer=plug_in(slow))) == ["not_selected"]
    assert (Candidate.objects.latest("pk").status, table.active()) == ("rejected", "v2")


def test_a_plug_in_gets_its_own_targets_evidence_and_none_of_the_suite(table, cast, plug_in):
    Bench(cast, "other").correct([("elsewhere", "x")])
    table.load("id,input,expected,reward\nkept,z,26,2\nheld, A ,1,3\n")
    table.correct([("drawn", "x")])
    seen = []

    def mine(request, context):
        seen.append(request)
        yield BETTER

    run = table.run(optimizer=plug_in(mine), options={"depth": 2}, max_candidates=1)
    [request] = seen
    assert [row.input for row in request.experiences] == ["drawn", "z"]
    assert [(row.experience, row.value) for row in request.rewards] == [("kept", 2)]
    assert (request.baseline.version, request.metadata) == ("v1", {"depth": 2})
    assert statuses(run) == ["approval_required"]
    assert len(table.items("experiences", outside_suite=True)) == 2
    table.post("suite/draw", {"count": 10})
    table.run(optimizer="mine")
    assert seen[1].experiences == table.items("experiences", outside_suite=True) == []


def test_a_run_that_cannot_finish_is_refused_before_it_proposes(bench, service, settings):
    def refusal():
        return bench.post("runs", {"candidates": [{"content": "x"}]}).json()["detail"]

    assert "no suite" in refusal()
    bench.add_cases([("a", "1")], "judge")
    assert "GENETREE_CHAT_MODEL" in refusal()
    bench.configure(evaluation_url=f"{service.url}/run", deployment_url=f"{service.url}/deploy")
    assert "GENETREE_JUDGE_MODEL" in refusal()
    settings.JUDGE_MODEL, settings.OUTBOUND_ALLOW_LIST = "any", [f"{service.url}/run"]
    assert "allow-list" in refusal()
    assert not Artifact.objects.exists()


def test_an_optimizers_candidate_never_skips_the_gate(table, cast):
    version = table.offer(REGRESSING)["candidates"][0]["version"]
    cast.admin.pages.post(table.target.batch_set.get().get_absolute_url(), {"action": "erase"})
    assert "never skips the gate" in ok(table.activate(version), 409)["detail"]


def test_a_case_that_errors_is_a_result_and_an_outage_is_a_failure(table, service):
    healthy = service.answer
    service.answer = lambda body: (500, {}) if "c" in body["content"] else healthy(body)
    [candidate] = table.offer(BETTER)["candidates"]
    assert (candidate["status"], candidate["regressions"]) == ("rejected", 2)
    assert "answered 500" in table.items(f"candidates/{candidate['id']}/results")[0]["error"]
    service.answer = lambda body: (503, {})
    run = table.offer(BEST)
    assert (run["state"], statuses(run)) == ("failed", ["evaluation_failed"])
    assert "answered 503" in run["stop_reason"]


def test_the_judge_scores_cases_and_unsure_never_passes(table, model_server):
    verdicts = {"a": 0.99, "b": 0.5, "c": 0.01}
    model_server.use_judge(lambda question, state: verdicts[state["input"]])
    table.load(
        "input,expected\na,polite\nb,polite\nc,polite\n",
        "suite",
        replace=True,
        defaults={"scorer": "judge"},
    )
    run = table.offer(BETTER)
    results = table.items(f"candidates/{run['candidates'][0]['id']}/results")
    assert {row["input"]: row["score"] for row in results} == {"a": 1, "b": 0, "c": 0}
    assert run["model_calls"] == 6


@pytest.mark.parametrize("stop", ["cancelled", "timed_out"])
def test_a_stubborn_optimizer_is_detached_and_its_result_dropped(
    table, cast, plug_in, monkeypatch, stop
):
    monkeypatch.setattr(contexts, "GRACE_SECONDS", 0.05)
    release = threading.Event()

    def stubborn(request, context):
        context.progress(3, 10)
        if stop == "cancelled":
            while Run.objects.latest("pk").steps_done != 3:
                release.wait(0.05)
            actions.cancel_run(cast.teacher.actor, Run.objects.latest("pk"))
        release.wait()
        return [BETTER]

    run = table.run(optimizer=plug_in(stubborn), deadline_seconds=1 if stop == "timed_out" else 60)
    release.set()
    assert (run["state"], run["detached"], run["candidates"]) == (stop, 1, [])
    assert (run["step"], run["steps_done"], run["steps_total"]) == ("Optimizing", 3, 10)
    assert list(table.states()) == ["v1"]


def test_a_queued_run_can_be_cancelled(table, service):
    run = table.start(candidates=[{"content": BETTER}])
    assert statuses(ok(table.post(f"runs/{run}/cancel"))) == ["cancelled"]
    settle()
    assert service.requests == []


@pytest.mark.parametrize("step", ["set_status", "promote", "end_run"])
def test_a_run_takes_up_where_a_crash_left_it(table, cast, plug_in, monkeypatch, step):
    cast.set_mode("trusted_automatic")
    proposals = []

    def once(request, context):
        proposals.append(1)
        return [BETTER, BEST]

    def crash(*_):
        raise Crash

    run = table.start(optimizer=plug_in(once))
    with monkeypatch.context() as patch:
        patch.setattr(execution, step, crash)
        with pytest.raises(Crash):
            execution.execute_run(run)
    assert table.active() == "v1"
    settle()
    execution.execute_run(run)
    assert statuses(table.get(f"runs/{run}")) == ["not_selected", "activated"]
    assert (proposals, Result.objects.count(), Activation.objects.count()) == ([1], 10, 2)


def test_a_failing_observer_leaves_the_activation_standing(table, cast, plug_in):
    def broken(event):
        raise RuntimeError

    cast.set_mode("trusted_automatic")
    plug_in(broken, "genetree.observers")
    run = table.offer(BETTER)
    assert (run["state"], statuses(run), run["observer_failures"]) == ("finished", ["activated"], 3)


def test_a_passing_fault_on_the_baseline_hides_no_regression(table, service):
    healthy = service.answer
    service.answer = lambda body: (500, {}) if len(service.requests) <= 5 else healthy(body)
    [candidate] = table.offer(REGRESSING)["candidates"]
    assert (candidate["status"], candidate["regressions"]) == ("rejected", 1)


def test_a_baseline_that_always_errors_can_be_replaced_and_says_so(table, service):
    healthy = service.answer
    service.answer = lambda body: (500, {}) if body["version"] == "v1" else healthy(body)
    [candidate] = table.offer(BETTER)["candidates"]
    assert candidate["status"] == "approval_required"
    results = table.items(f"candidates/{candidate['id']}/results")
    assert "answered 500" in results[0]["baseline_output"]


def test_an_endpoint_that_refuses_every_case_fails_the_run(table, service):
    service.answer = lambda body: (401, {})
    run = table.offer(BETTER)
    assert (run["state"], statuses(run)) == ("failed", ["evaluation_failed"])
    assert "answered 401" in run["stop_reason"]


def test_an_input_that_the_model_declines_fails_only_its_case(bench, model_server):
    model_server.use_chat(lambda prompt, system: "1")
    model_server.fail(status=413, times=1)
    bench.add_cases([("a", "1"), ("b", "1")])
    [candidate] = bench.offer("Say {{q}}")["candidates"]
    assert (candidate["status"], candidate["score"]) == ("approval_required", 0.5)
