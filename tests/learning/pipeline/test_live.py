"""After go-live: pins, canaries, and versions compared by their rewards."""

import random

import pytest

from learning import approvals
from learning.client import ActiveVersion
from learning.models import Approval
from learning.pipeline.releases.monitoring import find_decline, watch_live_versions
from tests.learning.pipeline.support import form_of, ok

USERS = [f"user-{n}" for n in range(1000)]


def approve_share(bench, version, share):
    bench.stage(version)
    bench.activate(version)
    approval, pages = bench.approval(version), bench.cast.admin.pages
    seen = {"revision": approval.revision, "baseline": approval.baseline, "share": share}
    return pages.post(f"{bench.page}approvals/{approval.pk}/", seen)


@pytest.fixture
def canary(bench):
    bench.release("v1")
    assert approve_share(bench, "v2", 20).status_code == 302
    return bench


def served(bench):
    """What the client gives each user."""
    live = ActiveVersion(**ok(bench.cast.admin.agent.get(f"{bench.path}/active")))
    return {user: live.for_user(user).version for user in USERS}


def simulate(bench, success, objective="solved", seed=1):
    chance = random.Random(seed)
    rewards = [
        {
            "value": int(chance.random() < success[version]),
            "version": version,
            "objective": objective,
        }
        for version in served(bench).values()
    ]
    ok(bench.post("entries", {"rewards": rewards}), 201)
    watch_live_versions(0)


def asked():
    return Approval.objects.filter(subject_kind="rollbackrequest", state="open")


def test_a_share_of_users_gets_the_canary_and_keeps_it_as_the_share_grows(canary, cast):
    first = {user for user, version in served(canary).items() if version == "v2"}
    assert 160 < len(first) < 240
    assert canary.active() == "v1"
    for user in USERS[:20]:
        assert (canary.get("active", user=user)["version"] == "v2") == (user in first)
    cast.admin.pages.post(f"{canary.page}versions/v2/share/", {"share": 50})
    assert first < {user for user, version in served(canary).items() if version == "v2"}
    for _ in range(2):
        cast.admin.pages.post(f"{canary.page}versions/v2/share/", {"share": 100})
    assert set(served(canary).values()) == {"v2"}
    assert [row["version"] for row in canary.items("activations")] == ["v2", "v1"]


def test_a_canary_takes_an_approval_and_there_is_one_at_a_time(canary, cast):
    assert approve_share(canary, "v3", 10).status_code == 409
    assert (
        cast.admin.pages.post(f"{canary.page}versions/v3/share/", {"share": 100}).status_code == 409
    )
    assert (
        cast.teacher.pages.post(f"{canary.page}versions/v2/share/", {"share": 9}).status_code == 403
    )
    assert canary.activate("v2").status_code == 409
    page = cast.admin.pages.get(f"/inbox/approvals/{canary.approval('v3').pk}/")
    assert "This ends the canary v2." in page.text
    canary.approve("v3")
    assert canary.states() == {"v1": "superseded", "v2": "superseded", "v3": "active"}
    assert set(served(canary).values()) == {"v3"}


@pytest.mark.parametrize("place", ["inbox", "target"])
def test_a_worse_canary_is_noticed_and_rolled_back_by_one_click(canary, cast, place):
    simulate(canary, {"v1": 0.8, "v2": 0.6})
    watch_live_versions(0)
    assert "v2 does clearly worse" in cast.admin.pages.get("/inbox/").text
    if place == "inbox":
        page = action = f"/inbox/approvals/{asked().get().pk}/"
    else:
        page, action = canary.page, f"{canary.page}versions/v1/roll-back/"
    shown = cast.admin.pages.get(page)
    assert "Roll back to v1" in shown.text
    assert (
        cast.admin.pages.post(action, form_of(shown, "</h1>") | {"action": "approve"}).status_code
        == 302
    )
    assert set(served(canary).values()) == {"v1"}
    watch_live_versions(0)
    assert (canary.states()["v2"], asked().count()) == ("rolled_back", 0)
    assert "Canary rolled back: v2" in cast.viewer.pages.get(canary.page).text


def test_a_reward_dated_far_ahead_hides_no_decline(canary):
    ok(canary.post("rewards", {"value": 1, "time": "2927-01-01T00:00:00Z"}), 201)
    simulate(canary, {"v1": 0.9, "v2": 0.3})
    assert asked().count() == 1


def test_an_equal_canary_raises_no_alarm_however_often_it_is_looked_at(canary):
    for seed in range(5):
        simulate(canary, {"v1": 0.7, "v2": 0.7}, seed=seed)
    assert not asked()


def test_admins_who_keep_a_version_are_not_asked_again(canary, cast):
    simulate(canary, {"v1": 0.9, "v2": 0.3})
    page = f"/inbox/approvals/{asked().get().pk}/"
    form = form_of(cast.admin.pages.get(page), "</h1>")
    cast.admin.pages.post(page, form | {"action": "deny", "reason": "Expected"})
    watch_live_versions(0)
    assert (asked().count(), canary.states()["v2"]) == (0, "canary")


def test_a_rollback_from_a_stale_page_takes_back_nothing_unseen(bench, cast):
    bench.release("v1")
    bench.release("v2")
    form = form_of(cast.admin.pages.get(bench.page), "</h1>")
    bench.release("v3")
    assert cast.admin.pages.post(f"{bench.page}versions/v1/roll-back/", form).status_code == 409


def test_objectives_are_never_averaged_together_and_a_latency_is_better_low(bench, cast):
    bench.release("v1")
    bench.release("v2")
    rewards = [
        {"value": value, "objective": objective, "version": version}
        for n in range(40)
        for version, latency in (("v1", 900), ("v2", 1850))
        for objective, value in (("solved", n % 2), ("solved", n % 2), ("latency", latency + n))
    ]
    bench.post("entries", {"rewards": rewards})
    solved, latency = bench.items("scores")
    assert [(each["version"], each["mean"]) for each in solved["versions"]] == [
        ("v2", 0.5),
        ("v1", 0.5),
    ]
    assert solved["versions"][0]["interval"] == pytest.approx([0.388, 0.612], abs=0.001)
    assert (latency["is_lower_better"], find_decline(bench.target).objective) == (True, "latency")
    page = cast.viewer.pages.get(bench.page)
    assert (page.context["chart"].high, "last 180 days" in page.text) == (0.5, True)
    switch = {"action": "direction", "objective": "latency", "better": "higher"}
    cast.admin.pages.post(f"{bench.page}settings/", switch)
    assert find_decline(bench.target) is None


def test_production_can_pin_only_what_has_been_live(bench, cast):
    bench.release("v1")
    bench.release("v2")
    bench.stage("v3")
    agent, path = cast.admin.agent, f"{bench.path}/active"
    assert ok(agent.get(path, version="v1"))["version"] == "v1"
    assert agent.get(path, version="v3").status_code == 403
    assert agent.get(f"{bench.path}/versions/v3").status_code == 403
    assert ok(cast.teacher.api.get(path, version="v3"))["content"] == "v3 {{q}}"
    assert agent.get(path, version="v9").status_code == 404


@pytest.mark.parametrize("path", ["active", "rewards"])
def test_an_unknown_parameter_is_refused(bench, path):
    bench.release("v1")
    assert bench.api.get(f"{bench.path}/{path}", label="production").status_code == 422


def test_an_export_follows_the_pages_filter_and_numbers_keep_their_digits(bench, cast):
    bench.load("input,source,reward,version\na,chat,1234567.89,v1\nb,mail,2,v2\n")
    assert [row["value"] for row in bench.items("rewards", version="v2")] == [2]
    assert bench.export("experiences", "jsonl", source="mail").count(b"\n") == 1
    page = cast.viewer.pages.get(f"{bench.page}rewards/?source=chat").text
    assert ("+1,234,567.89" in page, "e+0" in page) == (True, False)
    link = f"{bench.page}export/?source=chat&ledger=rewards"
    assert link.replace("&", "&amp;") in page
    assert b"".join(cast.viewer.pages.get(link).streaming_content).count(b"\n") == 2


def test_keeping_a_version_despite_one_objective_silences_no_other(bench):
    for version, value in ("v1", 1), ("v2", 0):
        bench.release(version)
        rows = [{"value": value, "objective": name, "version": version} for name in "ab" * 30]
        ok(bench.post("entries", {"rewards": rows}), 201)
    for _ in range(2):
        watch_live_versions(0)
        approvals.withdraw_approval(bench.target.rollbackrequest_set.latest("pk"), "It stays.")
    assert {each.objective for each in bench.target.rollbackrequest_set.all()} == {"a", "b"}
