from types import SimpleNamespace

from learning.client import ActiveVersion, Client, Refused, Unreachable, reports
from learning.client.reports import Reporter
from learning.client.versions import CachedVersion


def test_after_an_outage_a_reward_waits_for_its_experience(tmp_path, monkeypatch):
    monkeypatch.setattr(reports, "FIRST_PAUSE", 0.01)
    answers, errors = [Unreachable("Down."), Refused("t has no experience e.", 422), None], []

    def send(*_, content):
        if failure := answers.pop(0):
            raise failure
        return SimpleNamespace(json=dict)

    transport = SimpleNamespace(base="address", send=send)
    reporter = reports.Reporter(transport, tmp_path, 10, errors.append)
    reporter.report("t", "rewards", {"value": 1, "experience": "e"})
    assert (reporter.flush(), answers, errors) == (True, [], [])


def test_a_report_never_names_a_canary_that_was_not_served(tmp_path, monkeypatch):
    canary = {"version": "v2", "content": "New {{q}}", "share": 100}
    monkeypatch.setattr(
        CachedVersion, "_refresh", lambda *_: ActiveVersion("v1", "Old {{q}}", "", canary)
    )
    stamps = []
    monkeypatch.setattr(Reporter, "report", lambda *given: stamps.append(given[-1]["version"]))
    with Client("http://127.0.0.1", "token", "p", cache_dir=tmp_path) as app:
        for values, text in ({}, "Old a"), ({"user": "u"}, "New a"):
            assert app.render("t", q="a", **values) == text
            app.record_reward("t", 1, user="u")
    assert stamps == ["", "v2"]
