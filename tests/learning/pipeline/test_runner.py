import itertools
import subprocess
import sys
import threading
import time

import pytest

from learning.errors import InvalidInput
from learning.pipeline import context as contexts
from learning.pipeline.context import Context
from learning.pipeline.promotion import CaseResult, Version
from learning.pipeline.runner import (
    ActivationResult,
    ExperienceRecord,
    Request,
    RewardRecord,
    Runner,
)

REQUEST = Request("limit", Version(1, "v1"))


def evaluate(version, context):
    return [CaseResult(str(case), case < version.content) for case in range(10)]


class Live(list):
    def __call__(self, version, context):
        self.append(version.content)
        return ActivationResult(version.version, "v1", "token")


def runner(*contents, **parts):
    return Runner(**{"optimizer": lambda *_: contents, "evaluator": evaluate} | parts)


def statuses(report):
    return [candidate.status for candidate in report.candidates]


def test_the_runner_and_the_client_need_no_django_celery_or_numpy():
    code = (
        "import sys, learning.pipeline.runner, learning.client.gate_command\n"
        "learning.client.ActiveVersion('v', {'routes': {'a': ['b']}}).route('b c')\n"
        "print(sys.modules.keys() & {'django', 'celery', 'numpy'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_by_default_an_accepted_candidate_only_stays_accepted():
    live = Live()
    report = runner(5, 0, activator=live).run(REQUEST)
    assert (statuses(report), live) == (["accepted", "rejected"], [])
    assert report.counts == {"accepted": 1, "rejected": 1}


def test_one_winner_is_activated_and_the_rest_are_kept():
    live = Live()
    report = runner(3, 7, 5, activator=live, activation_mode="trusted_automatic").run(REQUEST)
    assert (statuses(report), live) == (["not_selected", "activated", "not_selected"], [7])
    assert (report.activation.previous, report.activation.rollback_token) == ("v1", "token")


def test_a_custom_selector_picks_the_winner():
    live = Live()
    parts = {"activation_mode": "trusted_automatic", "selector": lambda accepted: accepted[0]}
    runner(3, 7, activator=live, **parts).run(REQUEST)
    assert live == [3]


@pytest.mark.parametrize(
    ("answer", "status"),
    [(True, "activated"), (False, "approval_denied"), (None, "approval_required")],
)
def test_the_approver_decides(answer, status):
    live = Live()
    parts = {"activation_mode": "require_approval", "approver": lambda *_: answer}
    assert statuses(runner(5, activator=live, **parts).run(REQUEST)) == [status]
    assert live == ([5] if answer else [])


@pytest.mark.parametrize(
    "parts",
    [
        {"activation_mode": "trusted_automatic"},
        {"activation_mode": "require_approval", "activator": Live()},
        {"activation_mode": "automatic", "activator": Live()},
    ],
)
def test_a_run_that_cannot_activate_is_refused_before_it_proposes(parts):
    asked = []
    with pytest.raises(InvalidInput):
        runner(optimizer=lambda *_: asked.append(1), **parts).run(REQUEST)
    assert asked == []


def test_the_optimizer_sees_only_its_target_and_its_surplus_is_cut():
    seen = []

    def optimizer(request, context):
        seen.append(request)
        context.add_cost(0.25)
        return [2, Version(3, "mine"), 4, 5, 6]

    experiences = [ExperienceRecord("limit", "ours"), ExperienceRecord("other", "theirs")]
    rewards = [RewardRecord("other", 1), RewardRecord("limit", -1)]
    request = Request("limit", Version(1, "v1"), experiences, rewards, 2, {"seed": 7})
    report = runner(optimizer=optimizer).run(request)
    assert seen == [
        Request("limit", request.baseline, experiences[:1], rewards[1:], 2, {"seed": 7})
    ]
    assert (len(report.candidates), report.surplus, report.cost) == (2, 3, 0.25)
    assert report.candidates[1].version == Version(3, "mine", "limit", "v1")


def test_an_optimizer_that_never_ends_is_cut_too():
    assert runner(optimizer=lambda *_: itertools.count(2)).run(REQUEST).state == "finished"


def test_noise_cannot_promote_the_baseline_itself():
    luck = itertools.count()
    report = runner(1, evaluator=lambda *_: [CaseResult("a", next(luck) > 0)]).run(REQUEST)
    assert statuses(report) == ["rejected"]
    assert "No change" in report.candidates[0].reason


def test_failures_name_their_cause():
    def broken(*_):
        raise ConnectionError("the model is down")

    for report in runner(optimizer=broken).run(REQUEST), runner(5, evaluator=broken).run(REQUEST):
        assert report.state == "failed"
        assert report.stop_reason.endswith("ConnectionError: the model is down")
    assert report.stop_reason.startswith("The active version could not be evaluated.")
    assert statuses(report) == ["evaluation_failed"]
    report = runner(5, activator=broken, activation_mode="trusted_automatic").run(REQUEST)
    assert statuses(report) == ["activation_failed"]
    assert "the model is down" in report.activation.error


def test_a_callback_that_ignores_its_deadline_is_detached_and_never_applied(monkeypatch):
    monkeypatch.setattr(contexts, "GRACE_SECONDS", 0.05)
    release, live = threading.Event(), Live()

    def stubborn(version, context):
        release.wait()
        return evaluate(version, context)

    parts = {"activator": live, "activation_mode": "trusted_automatic"}
    report = runner(5, evaluator=stubborn, **parts).run(REQUEST, Context(deadline_seconds=0.5))
    release.set()
    time.sleep(0.1)
    assert (report.state, report.detached, statuses(report)) == ("timed_out", 1, ["timed_out"])
    assert live == []


def test_a_cancelled_run_stops_at_once():
    def cancelling(version, context):
        context.cancel()
        context.check()

    report = runner(5, 6, evaluator=cancelling).run(REQUEST)
    assert (report.state, report.detached) == ("cancelled", 0)
    assert statuses(report) == ["cancelled", "cancelled"]


def test_a_failing_observer_is_counted_and_undoes_nothing():
    live = Live()
    parts = {"activator": live, "activation_mode": "trusted_automatic"}
    report = runner(5, observers=[lambda event: 1 / 0], **parts).run(REQUEST)
    assert (report.state, report.observer_failures, live) == ("finished", 3, [5])

    def late(event):
        assert event.name != "run_ended"

    with pytest.raises(AssertionError):
        runner(6, observers=[late], telemetry_failure_mode="propagate", **parts).run(REQUEST)
    assert live == [5, 6]


def test_an_observer_that_hangs_or_exits_is_counted_and_stops_nothing(monkeypatch):
    monkeypatch.setattr(contexts, "OBSERVER_SECONDS", 0.05)
    monkeypatch.setattr(contexts, "GRACE_SECONDS", 0.05)
    release = threading.Event()
    report = runner(5, observers=[lambda event: release.wait(), sys.exit]).run(REQUEST)
    release.set()
    assert (report.state, report.observer_failures) == ("finished", 6)


def test_an_optimizer_that_exits_fails_only_its_run():
    report = runner(optimizer=lambda *_: sys.exit(2)).run(REQUEST)
    assert (report.state, report.stop_reason) == ("failed", "RuntimeError: It called exit(2).")


def test_an_activator_that_returns_nothing_is_reported():
    report = runner(5, activator=lambda *_: None, activation_mode="trusted_automatic").run(REQUEST)
    assert statuses(report) == ["activation_failed"]
    assert "check what it left live" in report.activation.error
