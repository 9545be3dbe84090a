"""Noise, the unseen suite, copied text, and evidence that stays true."""

import json
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from learning import approvals
from learning.errors import Conflict
from learning.pipeline.actions import ledgers
from learning.pipeline.evidence.schemas import input_digest
from learning.pipeline.models import Candidate, Experience
from learning.pipeline.promotion import CaseResult, Policy, Version
from learning.pipeline.releases import activation
from learning.pipeline.runner import ExperienceRecord, Request, RewardRecord, Runner
from tests.learning.pipeline.support import BETTER, Bench, basis_of, ok, retry_now
from tests.support.cast import settle


def assess(seed, passing, calls=None, **parts):
    """Cases 0 to 4 pass by chance on both versions, and the baseline passes 5 to 59."""
    chance = random.Random(seed)

    def evaluate(version, context):
        right = passing if version.content == "new" else range(5, 60)
        cases = sorted(map(int, context.cases or range(100)))
        if calls is not None:
            calls.update(cases)
        return [CaseResult(str(n), chance.random() < 0.5 if n < 5 else n in right) for n in cases]

    runner = Runner(lambda *_: ["new"], evaluate, **parts)
    return runner.run(Request("t", Version("old", "v1"))).candidates[0]


def test_chance_cases_seldom_block_a_better_candidate_and_are_shown_as_flaky():
    found = [assess(seed, range(5, 80)) for seed in range(20)]
    assert sum(each.status == "accepted" for each in found) >= 19
    flaky = {case for each in found for case in each.comparison.flaky}
    assert flaky == set("01234")


def test_one_case_that_always_fails_blocks_every_time():
    for seed in range(20):
        found = assess(seed, range(6, 81))
        assert (found.status, "5" in found.comparison.regressed) == ("rejected", True)


@pytest.mark.parametrize("budget", [0, 7, 40])
def test_repeats_keep_to_their_budget_and_what_is_unsettled_still_blocks(budget):
    calls = Counter()
    found = assess(1, range(15, 100), calls, max_repeats=budget)
    assert calls.total() <= 200 + budget
    assert set(map(str, range(5, 15))) <= set(found.comparison.regressed)


def test_the_server_repeats_only_what_differs_and_shows_the_flaky_case(table, service, cast):
    healthy, asked = service.answer, Counter()

    def answer(body):
        asked[key := (body["version"] == "v1", body["input"])] += 1
        return (200, {"output": "?"}) if (key, asked[key]) == ((False, "a"), 1) else healthy(body)

    service.answer = answer
    [candidate] = table.offer(BETTER)["candidates"]
    assert [candidate[key] for key in ("status", "regressions", "flaky")] == [
        "approval_required",
        0,
        1,
    ]
    assert asked[True, "a"] == asked[False, "a"] > asked[True, "b"] == 1
    page = cast.viewer.pages.get(f"{table.page}candidates/{candidate['id']}/?change=flaky").text
    assert f"Passed {asked[False, 'a'] - 1} of {asked[False, 'a']}" in page


@pytest.mark.parametrize(
    ("case", "spelling"),
    [
        ({"ticket": "invoice copy"}, '{"ticket":"invoice copy"}'),
        ({"ticket": "invoice copy"}, "Invoice  copy!"),
        ({"ticket": "invoice copy"}, '"{\\"ticket\\": \\"invoice copy\\"}"'),
        ({"ticket": "café", "n": 2}, '{"n": 2.0,\n "ticket": "caf\\u00e9"}'),
        (
            "invoice copy",
            [{"role": "system", "content": "x"}, {"role": "user", "content": "invoice copy"}],
        ),
    ],
)
def test_no_spelling_of_a_case_reaches_an_optimizer(table, plug_in, case, spelling):
    seen = []

    def memorise(request, context):
        seen.extend(row.input for row in request.experiences)
        return []

    table.add_cases([(case, "billing")])
    table.correct([(spelling, "billing"), ("another invoice", "billing")])
    table.run(optimizer=plug_in(memorise))
    assert seen == [row["input"] for row in table.items("experiences", outside_suite=True)]
    assert seen == ["another invoice"]


@given(st.text() | st.text(st.characters(codec="ascii")))
def test_a_text_and_an_object_that_holds_it_have_one_digest(text):
    assert input_digest(text) == input_digest(json.dumps({"ticket": text}))


LONG = " ".join(f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")
MESSAGE = (
    f"My name is Example Customer, on +1 (202) 555-0143 or c@example.com. I use Apple Pay. {LONG}"
)


@pytest.mark.parametrize(
    ("added", "words"),
    [
        ("For Example Customer, say sorry.", "a name"),
        ("Call 202.555.0143", "a phone"),
        ("Write to C@example.com", "an email"),
        (LONG.upper(), "a passage"),
        ("Apple Pay is a wallet. Call 202 555 0199 after 2027-01-31.", ""),
    ],
)
def test_a_candidate_that_copies_from_experiences_is_rejected_by_default(added, words):
    def judge(baseline="Help.", **policy):
        request = Request("t", Version(baseline, "v1"), [ExperienceRecord("t", MESSAGE, id="e")])
        parts = [lambda *_: [f"Help well. {added}"], lambda *_: [CaseResult("a", True)]]
        return Runner(*parts, policy=Policy(**policy)).run(request).candidates[0]

    assert (judge().status, words in judge().reason) == ("rejected" if words else "accepted", True)
    assert judge(allow_copied_text=True).status == judge(f"Help. {added}").status == "accepted"


def test_erasing_an_experience_names_the_versions_that_hold_its_text(table, cast):
    rows = {"phone": MESSAGE, "short": "where is my red parcel", "other": "nothing of note"}
    batch = table.load("input\nreset the blue router\n")
    table.post("entries", {"experiences": [{"id": k, "input": text} for k, text in rows.items()]})
    copying = BETTER | {
        "x": "Call 202-555-0143. Example: Where is my red parcel? Reset the blue router."
    }
    [candidate] = table.offer(copying)["candidates"]
    assert "a phone or account number from experience phone" in candidate["reason"]
    erased = ok(table.api.delete(f"{table.path}/experiences/phone"))
    assert erased == {"versions_with_its_text": [candidate["version"]]}
    ok(table.api.delete(f"{table.path}/experiences/other"), 204)
    page = f"{table.page}experiences/{Experience.objects.get(key='short').pk}/"
    shown = cast.admin.pages.post(page, {"action": "erase"}, follow=True).text
    assert f"its text: {candidate['version']}" in shown
    table.api.delete(f"{table.path}/imports/{batch.pk}")
    settle()
    assert candidate["version"] in table.get(f"imports/{batch.pk}")["note"]


def test_the_routing_optimizer_leaves_out_what_is_personal_or_secret(cast):
    router = Bench(cast, "router", "routing_profile")
    router.add_cases([("late parcel", "shipping")])
    texts = ["my parcel", "parcel for 202 555 0143", "parcel, password: 9fK2mQ7x"]
    router.correct([(text, "shipping") for text in texts])
    [candidate] = router.run()["candidates"]
    content = router.get(f"versions/{candidate['version']}")["content"]
    assert (candidate["status"], content) == (
        "approval_required",
        {"routes": {"shipping": texts[:1]}},
    )


def test_a_latency_is_no_praise_to_an_optimizer():
    rewards = [
        RewardRecord("t", v, 1, "e", objective=o) for v, o in [(-1, ""), (1850, "latency_ms")]
    ]
    request = Request("t", None, [ExperienceRecord("t", "a", "b", id="e")], rewards)
    assert request.rewarded_experiences()[0][1] == -1


def test_erasing_a_case_while_an_approval_waits_brings_fresh_scores(table, cast):
    table.post("entries", {"experiences": [{"id": x, "input": x, "expected": "9"} for x in "xy"]})
    table.post("suite/draw", {"count": 2})
    table.offer(BETTER | {"x": "9"})
    stale = table.approval()
    ledgers.erase_experience(cast.admin.actor, table.target, "x")
    settle()
    with pytest.raises(Conflict):
        approvals.approve(cast.admin.actor, stale, basis_of(stale))
    assert Candidate.objects.get(status="approval_required").cases == 6


def test_a_closed_approval_keeps_the_scores_that_were_decided_on(table, cast):
    table.offer(BETTER)
    closed = table.deny("Too curt")
    table.add_cases([(letter, "0") for letter in "vwxyz"])
    table.offer(BETTER)
    pages = [
        cast.admin.pages.get(f"/inbox/approvals/{a.pk}/").text for a in (closed, table.approval())
    ]
    assert ["60.0% of 5 cases" in page for page in pages] == [True, False]
    assert ["denied before" in page for page in pages] == [False, True]
    assert "Too curt" in pages[1]


def test_rolled_back_content_that_is_found_again_says_so_and_waits_for_a_person(table, cast):
    cast.set_mode("trusted_automatic")
    table.release("v2", BETTER)
    activation.roll_back(cast.admin.actor, table.target, version="v1", reason="Complaints")
    [again] = table.offer(BETTER)["candidates"]
    assert (again["status"], table.active()) == ("approval_required", "v1")
    assert again["reason"] == "This content was rolled back before, as v2. Complaints"


def test_a_denial_reaches_its_author_and_shows_on_the_version(bench, cast):
    bench.stage("v1", api=cast.teacher.api)
    bench.activate("v1", cast.teacher.api)
    bench.deny("Too curt")
    inboxes = [person.pages.get("/inbox/") for person in (cast.teacher, cast.admin)]
    assert ["Too curt" in inbox.text for inbox in inboxes] == [True, False]
    assert "Approval denied" in cast.viewer.pages.get(bench.page).text
    address = f"/inbox/notices/{cast.project.versionnotice_set.get().pk}/"
    for person, remains in (cast.admin, True), (cast.teacher, False), (cast.teacher, False):
        assert person.pages.post(address).status_code == 302
        assert ("Too curt" in cast.teacher.pages.get("/inbox/").text) == remains


def test_a_refused_deployment_reaches_the_approver_wherever_they_look(bench, cast, service):
    bench.configure(deployment_url=service.url)
    service.answer = lambda body: (500 if body["type"] == "activate" else 200, {})
    bench.stage("v1")
    bench.activate("v1")
    approval = bench.approval()
    bench.approve()
    for _ in range(3):
        retry_now()
    for page in "/inbox/", bench.page, f"/inbox/approvals/{approval.pk}/":
        assert "The webhook did not take it" in cast.admin.pages.get(page).text


def test_evaluating_a_waiting_version_leaves_its_approval_alone(table):
    version = table.offer(BETTER)["candidates"][0]["version"]
    before = table.approval().baseline
    runs = [ok(table.post(f"versions/{v}/evaluate"), 202)["run"] for v in (version, "v1")]
    settle()
    assert [table.get(f"runs/{run}")["candidates"][0]["score"] for run in runs] == [0.6, 0.4]
    assert (table.approval().baseline, table.active()) == (before, "v1")
