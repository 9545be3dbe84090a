from functools import partial

import pytest
from django.db import IntegrityError, transaction

from learning import approvals, audit, projects
from learning.accounts.access import Actor, Via
from learning.errors import Conflict, NotAllowed
from learning.models import Approval, Project
from learning.pipeline.actions import ledgers
from learning.pipeline.models import Activation, Artifact, Candidate, Target
from learning.pipeline.releases import activation
from tests.learning.pipeline.support import BETTER, Bench, at_once, basis_of, ok
from tests.support.cast import Api, make_cast, settle


def test_staging_creates_the_target_and_never_changes_a_version(cast):
    stage = partial(cast.teacher.api.post, "targets/support.prompt/versions")
    body = {"version": "v1", "kind": "prompt", "content": {"z": 1e300, "a": "é"}}
    assert stage(body).status_code == 201
    assert stage(body | {"content": {"a": "é", "z": 1e300}}).status_code == 200
    assert stage(body | {"content": "other"}).status_code == 409
    assert stage(body | {"version": "v2", "kind": "workflow"}).status_code == 409
    assert stage(body | {"version": "v2", "parent": "v0"}).status_code == 422
    assert ok(stage(body | {"version": 2, "parent": "v1"}), 201)["parent"] == "v1"
    stored = ok(cast.viewer.api.get("targets/support.prompt/versions/v1"))["content"]
    assert list(stored.items()) == [("z", 1e300), ("a", "é")]
    assert cast.viewer.api.get("targets/support.prompt/active").status_code == 404


def nested(depth):
    return [nested(depth - 1)] if depth else 1


@pytest.mark.parametrize(
    ("content", "status", "words"),
    [
        (nested(33), 422, "32 levels"),
        ("x" * 2_000_000, 413, "2,000,000 bytes"),
        ({"a": "\x00"}, 422, "NUL"),
    ],
    ids=["deep", "large", "NUL"],
)
def test_content_past_a_limit_is_refused(table, content, status, words):
    assert words in ok(table.stage("v2", content), status)["detail"]
    offer = {"candidates": [{"content": content}]}
    assert words in ok(table.post("runs", offer), status)["detail"]


def test_the_database_freezes_versions_history_and_rewards(bench):
    bench.release("v1")
    ok(bench.post("rewards", {"value": 1}), 201)
    for change in (
        lambda: Artifact.objects.update(content_json='"changed"'),
        lambda: Activation.objects.all().delete(),
        lambda: bench.target.reward_set.update(value=5),
        lambda: Artifact.objects.create(
            project=bench.cast.project, target=bench.target, version="v2", state="active"
        ),
    ):
        with pytest.raises(IntegrityError), transaction.atomic():
            change()


def test_each_mode_answers_an_activation_in_its_own_way(bench, cast):
    bench.stage("v1")
    cast.set_mode("stage_only")
    assert bench.activate("v1").status_code == 409
    cast.set_mode("require_approval")
    assert ok(bench.activate("v1"), 202) == ok(bench.activate("v1"), 202)
    cast.set_mode("trusted_automatic")
    settle()
    assert bench.active() is None
    bench.stage("v2")
    assert ok(bench.activate("v2"))["version"] == bench.active() == "v2"
    assert bench.approval().revision == "v1"


def test_activating_again_changes_nothing(bench):
    bench.release("v1")
    bench.release("v2")
    assert ok(bench.activate("v2"))["previous"] == "v1"
    history = [(row["version"], row["previous"]) for row in bench.items("activations")]
    assert history == [("v2", "v1"), ("v1", None)]
    assert audit.history(bench.target).last().person == bench.cast.admin.user


def test_an_unapproved_version_goes_live_by_no_page_admin_or_token(bench, cast):
    bench.release("v1")
    bench.stage("v2")
    artifact = Artifact.objects.get(version="v2")
    assert cast.admin.pages.post(f"{bench.page}versions/v2/submit/").status_code == 302
    assert cast.admin.pages.post(f"{bench.page}versions/v2/roll-back/").status_code == 409
    change = f"/admin/pipeline/artifact/{artifact.pk}/change/"
    assert cast.staff.pages.post(change, {"state": "active"}).status_code == 403
    assert bench.activate("v2").status_code == 202
    assert bench.activate("v2", cast.admin.agent).status_code == 403
    assert bench.post("rollback", {"version": "v2"}).status_code == 403
    approval = bench.approval()
    for actor in Actor(cast.admin.user, Via.PERSONAL_TOKEN), cast.teacher.actor:
        with pytest.raises(NotAllowed):
            approvals.approve(actor, approval, basis_of(approval))
    settle()
    assert bench.active() == "v1"


def test_nothing_is_approved_under_stage_only(bench, cast):
    bench.stage("v1")
    bench.activate("v1")
    cast.set_mode("stage_only")
    with pytest.raises(Conflict):
        bench.approve()
    assert (bench.active(), bench.approval().state) == (None, "open")


def test_a_denied_version_keeps_the_reason(bench):
    bench.stage("v1")
    bench.activate("v1")
    bench.deny("Too curt")
    candidate = Candidate.objects.get()
    assert (candidate.status, candidate.reason) == ("approval_denied", "Too curt")
    assert bench.active() is None


def test_a_project_can_need_a_second_person(bench, cast):
    Project.objects.update(needs_second_person=True)
    bench.stage("v1")
    bench.activate("v1", cast.teacher.api)
    with pytest.raises(NotAllowed):
        bench.approve()


def test_a_version_staged_by_hand_passes_the_gate_or_is_marked_unevaluated(table):
    assert "Unevaluated" in table.items("activations")[0]["reason"]
    table.stage("worse", {"a": "1"})
    table.stage("better", BETTER)
    runs = [ok(table.activate(version), 202)["run"] for version in ("worse", "better")]
    settle()
    statuses = [table.get(f"runs/{run}")["candidates"][0]["status"] for run in runs]
    assert statuses == ["rejected", "approval_required"]


def test_a_version_that_loses_a_variable_is_rejected_even_with_no_suite(bench):
    bench.release("v1", "Answer {{question}}")
    bench.stage("v2", "Answer")
    assert "{{question}}" in ok(bench.activate("v2"), 409)["detail"]
    bench.configure(policy={"allow_dropped_variables": True})
    assert bench.activate("v2").status_code == 202


def test_an_approval_is_refused_once_its_baseline_has_moved(bench, cast):
    for version in "v1", "v2":
        bench.stage(version)
        bench.activate(version)
    stale = bench.approval("v2")
    bench.approve("v1")
    with pytest.raises(approvals.StaleApproval):
        approvals.approve(cast.admin.actor, stale, basis_of(stale))
    bench.approve("v2")
    assert bench.states() == {"v1": "superseded", "v2": "active"}


def test_what_waits_is_judged_again_against_a_new_baseline(table, cast):
    first = table.offer(BETTER)["candidates"][0]["version"]
    second = table.offer({"a": "1", "b": "2", "d": "4"})["candidates"][0]["version"]
    approval = table.approval(first)
    approvals.approve(cast.admin.actor, approval, basis_of(approval))
    with pytest.raises(Conflict, match="evaluated again"):
        table.approve(second)
    settle()
    withdrawn = Approval.objects.get(revision=second)
    assert (withdrawn.state, table.active()) == ("withdrawn", first)
    assert "Regressed cases: 1" in withdrawn.reason


def test_what_waits_is_judged_again_when_the_suite_or_policy_tightens(table):
    table.offer(BETTER)
    table.add_cases([("f", "6")])
    settle()
    assert Candidate.objects.get(status="approval_required").cases == 6
    table.configure(policy={"min_pass_rate": 0.9})
    settle()
    assert not Approval.objects.filter(state="open").exists()


def test_rollback_names_a_version_that_was_active(bench, cast):
    bench.release("v1")
    bench.release("v2")
    bench.stage("v3")
    with pytest.raises(Conflict):
        activation.roll_back(cast.admin.actor, bench.target, version="v3")
    with pytest.raises(NotAllowed):
        activation.roll_back(cast.teacher.actor, bench.target, version="v1")
    assert bench.post("rollback", {"version": "v1"}).status_code == 403
    for _ in range(2):
        activation.roll_back(cast.admin.actor, bench.target, version="v1", reason="Too long")
    assert bench.states() == {"v1": "active", "v2": "rolled_back", "v3": "staged"}
    assert [row["is_rollback"] for row in bench.items("activations")] == [True, False, False]


def test_a_rollback_token_undoes_its_own_activation_only(bench, cast):
    cast.set_mode("trusted_automatic")
    tokens = []
    for version in "v1", "v2", "v3":
        bench.stage(version)
        tokens.append({"rollback_token": ok(bench.activate(version))["rollback_token"]})
    assert bench.post("rollback", tokens[1]).status_code == 409
    assert bench.post("rollback", tokens[2], cast.admin.agent).status_code == 403
    assert ok(bench.post("rollback", tokens[2])) == ok(bench.post("rollback", tokens[2]))
    assert bench.active() == "v2"


def test_ten_stagings_and_two_activations_at_once(cast):
    cast.set_mode("trusted_automatic")
    token, path = cast.admin.api.token, "targets/raced"

    def stage(version):
        body = {"version": version, "kind": "prompt", "content": version}
        return Api(token, "shop").post(f"{path}/versions", body).status_code

    def activate(version):
        return Api(token, "shop").post(f"{path}/versions/{version}/activate").status_code

    assert sorted(at_once(*[partial(stage, name) for name in "aaabbb"])) == [200] * 4 + [201] * 2
    calls = [partial(stage, f"v{n}") for n in range(10)] + [partial(activate, v) for v in "ab"]
    assert at_once(*calls) == [201] * 10 + [200] * 2
    last, first = ok(cast.admin.api.get(f"{path}/activations"))["items"]
    assert (first["previous"], last["previous"]) == (None, first["version"])
    assert Artifact.objects.get(state="active").version == last["version"]
    ok(cast.admin.api.post(f"{path}/rollback", {"version": first["version"]}))
    assert ok(cast.viewer.agent.get(f"{path}/active"))["content"] == first["version"]


def test_of_two_approvals_at_once_one_goes_live(bench, cast):
    for version in "v1", "v2":
        bench.stage(version)
        bench.activate(version)

    def approve(approval):
        try:
            return approvals.approve(cast.admin.actor, approval, basis_of(approval)) or "approved"
        except Conflict:
            return "refused"

    calls = [partial(approve, bench.approval(version)) for version in ("v1", "v2", "v1")]
    assert sorted(at_once(*calls)) == ["approved", "refused", "refused"]
    assert Activation.objects.count() == 1


def test_a_target_or_run_may_be_stricter_than_its_project_never_looser(table, cast):
    patch = partial(table.api.send, "patch", table.path)
    assert patch({"activation_mode": "trusted_automatic"}).status_code == 422
    loose = {"activation_mode": "trusted_automatic", "candidates": [{"content": BETTER}]}
    assert table.post("runs", loose).status_code == 422
    assert table.offer(BETTER, activation_mode="stage_only")["counts"] == {"accepted": 1}
    cast.set_mode("trusted_automatic")
    ok(patch({"activation_mode": "require_approval"}))
    assert table.offer(BETTER)["counts"] == {"approval_required": 1}


def test_a_token_can_tighten_a_target_but_not_loosen_it(table):
    patch = partial(table.api.send, "patch", table.path)
    ok(patch({"policy": {"min_score": 0.5}, "activation_mode": "stage_only"}))
    for looser in (
        {"policy": {"min_score": 0.4}},
        {"policy": {"max_regressions": 1}},
        {"policy": {"allow_dropped_variables": True}},
        {"activation_mode": ""},
        {"evaluation_url": ""},
    ):
        assert patch(looser).status_code == 403
    suite = table.target.batch_set.get()
    assert table.api.delete(f"{table.path}/imports/{suite.pk}").status_code == 403


def test_an_agent_can_only_fetch_and_report(table, cast):
    agent = cast.admin.agent
    assert ok(agent.get(f"{table.path}/active"))["version"] == "v1"
    ok(table.post("experiences", {"id": "e", "input": "hello"}, agent), 201)
    ok(table.post("rewards", {"value": -1}, agent), 201)
    refused = [
        table.stage("v2", api=agent),
        table.post("runs", {"candidates": [{"content": BETTER}]}, agent),
        table.post("suite", {"cases": [{"input": "x", "expected": "y"}]}, agent),
        table.post("imports?ledger=experiences", api=agent),
        agent.post("targets", {"name": "new", "kind": "prompt"}),
        agent.send("patch", table.path, {}),
        agent.send("patch", f"{table.path}/experiences/e", {"output": "x"}),
        agent.delete(f"{table.path}/experiences/e"),
        agent.get(f"{table.path}/export", ledger="suite"),
        *(
            agent.get(f"{table.path}/{path}")
            for path in ("suite", "experiences", "rewards", "runs")
        ),
    ]
    assert {response.status_code for response in refused} == {403}


def test_others_cannot_tell_that_a_target_exists(bench, cast):
    bench.release("v1")
    elsewhere = Api(make_cast("other").admin.agent.token, "shop")
    for api in cast.outsider.api, cast.staff.api, elsewhere:
        for path in f"{bench.path}/active", "targets/none/active", "targets":
            assert ok(api.get(path), 404) == {"detail": "There is no such project."}
    assert bench.stage("v2", api=cast.viewer.api).status_code == 403
    assert bench.post("rewards", {"value": 1}, cast.viewer.api).status_code == 403


def test_a_deleted_project_takes_its_whole_pipeline_along(table, cast):
    table.load("input,reward\nhello,1\n")
    table.offer(BETTER)
    table.approve()
    table.start(candidates=[{"content": {"e": "5"}}])
    Bench(cast, "pending").begin_import("input\nhello\n")
    projects.delete_project(cast.admin.actor, cast.project)
    assert table.api.get(f"{table.path}/active").status_code == 404
    settle()
    assert not Target.objects.exists()


def test_importing_the_same_suite_again_disturbs_no_approval(table):
    table.offer(BETTER)
    before = table.approval().baseline
    assert table.load("input,expected\na,1\n", "suite").rows_added == 0
    assert table.approval().baseline == before


def test_what_waits_on_cases_that_are_all_erased_no_longer_counts_as_evaluated(bench, service):
    service.answer = lambda body: (200, {"output": "1"})
    bench.configure(evaluation_url=service.url)
    bench.post("experiences", {"id": "e", "input": "a", "expected": "1"})
    bench.post("suite/draw", {"count": 1})
    assert bench.offer("anything")["counts"] == {"approval_required": 1}
    ledgers.erase_experience(bench.cast.admin.actor, bench.target, "e")
    assert not ok(bench.api.get(bench.path))["has_suite"]
    assert "never skips the gate" in Approval.objects.get(state="withdrawn").reason


def test_what_waits_is_judged_again_on_a_new_endpoint(table, service):
    table.offer(BETTER)
    service.answer = lambda body: (200, {"output": "wrong"})
    table.configure(evaluation_url=f"{service.url}/another")
    settle()
    assert not Approval.objects.filter(state="open").exists()


def test_a_token_cannot_point_a_gate_in_use_at_an_endpoint(cast, service):
    bench = Bench(cast, "router", "routing_profile")
    bench.add_cases([("invoice", "billing")])
    assert bench.offer({"routes": {"login": ["invoice"]}})["counts"] == {"rejected": 1}
    assert bench.api.send("patch", bench.path, {"evaluation_url": service.url}).status_code == 403


def test_a_version_whose_suite_cannot_run_is_refused_at_once(bench):
    bench.add_cases([("a", "1")])
    bench.stage("v1")
    assert "GENETREE_CHAT_MODEL" in ok(bench.activate("v1"), 409)["detail"]


def test_a_mention_beside_the_prompt_does_not_keep_a_variable(bench):
    bench.release("v1", {"template": "Answer {{question}}", "about": "Takes {{question}}"})
    bench.stage("v2", {"template": "Answer", "about": "Takes {{question}}"})
    assert "{{question}}" in ok(bench.activate("v2"), 409)["detail"]
