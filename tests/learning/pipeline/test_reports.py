from types import SimpleNamespace

from learning.client import Refused, Unreachable, reports


def test_after_an_outage_a_reward_waits_for_its_experience(tmp_path, monkeypatch):
    monkeypatch.setattr(reports, "FIRST_PAUSE", 0.01)
    answers, errors = [Unreachable("Down."), Refused("t has no experience e.", 422), None], []

    def send(*_, content):
        if failure := answers.pop(0):
            raise failure

    transport = SimpleNamespace(base="address", send=send)
    reporter = reports.Reporter(transport, tmp_path, 10, errors.append)
    reporter.report("t", "rewards", {"value": 1, "experience": "e"})
    assert (reporter.flush(), answers, errors) == (True, [], [])
