from datetime import datetime
from typing import Any

from ninja import Field, Query, Router, Schema, Status

from learning.accounts.links import absolute_url
from learning.api import ApiRequest, Id, Items, Window
from learning.pipeline import vocabulary
from learning.pipeline.api.shared import TARGET, private_target
from learning.pipeline.models import Candidate, Result, Run
from learning.pipeline.releases.activation import next_page
from learning.pipeline.runs import actions

router = Router(tags=["runs"])


class CandidateOut(Schema):
    id: int
    version: str = Field(alias="artifact.version")
    status: vocabulary.Status
    reason: str
    cases: int
    score: float | None = Field(description="Null while it is unevaluated.")
    pass_rate: float
    baseline_score: float
    improvement: float
    improvement_low: float
    improvement_high: float
    regressions: int
    flaky: int
    url: str

    @staticmethod
    def resolve_url(candidate: Candidate) -> str:
        return absolute_url(next_page(candidate))


class RunOut(Schema):
    id: int
    optimizer: str
    state: vocabulary.RunState
    activation_mode: str
    step: str
    steps_done: int
    steps_total: int
    surplus: int
    detached: int
    observer_failures: int
    model_calls: int
    tokens: int
    cost: float
    stop_reason: str
    created_at: datetime
    finished_at: datetime | None


class RunDetail(RunOut):
    baseline: str | None = Field(None, alias="baseline.version")
    policy: dict[str, Any]
    counts: dict[str, int]
    candidates: list[CandidateOut]

    @staticmethod
    def resolve_candidates(run: Run) -> list[Candidate]:
        return list(actions.candidates_of(run))

    @staticmethod
    def resolve_counts(run: Run) -> dict[str, int]:
        statuses = list(run.candidate_set.values_list("status", flat=True))
        return {status: statuses.count(status) for status in statuses}


class ResultOut(Schema):
    case: str = Field(alias="case.key")
    change: str = Field(description="regressed, still_fails, fixed, still_passes or flaky")
    input: str = Field(alias="case.input")
    expected: str = Field(alias="case.expectation")
    output: str
    baseline_output: str
    score: float
    error: str
    trials: int = Field(description="Above 1, `passes` and `baseline_passes` count them.")
    passes: int
    baseline_passes: int

    @staticmethod
    def resolve_change(result: Result) -> str:
        return Result.Change(result.change).name.lower()


@router.post(TARGET + "/runs", response={202: RunDetail})
def start_run(request: ApiRequest, slug: str, name: str, body: actions.RunRequest) -> Any:
    return Status(202, actions.start_run(request.auth, private_target(request, slug, name), body))


@router.get(TARGET + "/runs", response=Items[RunOut])
def list_runs(request: ApiRequest, slug: str, name: str, window: Query[Window]) -> Any:
    return window.of(private_target(request, slug, name).run_set.order_by("-pk"))


@router.get(TARGET + "/runs/{run_id}", response=RunDetail)
def show_run(request: ApiRequest, slug: str, name: str, run_id: Id) -> Any:
    return actions.get_run(private_target(request, slug, name), run_id)


@router.post(TARGET + "/runs/{run_id}/cancel", response=RunDetail)
def cancel_run(request: ApiRequest, slug: str, name: str, run_id: Id) -> Any:
    target = private_target(request, slug, name)
    actions.cancel_run(request.auth, actions.get_run(target, run_id))
    return actions.get_run(target, run_id)


@router.get(TARGET + "/candidates/{candidate_id}/results", response=Items[ResultOut])
def list_results(
    request: ApiRequest, slug: str, name: str, candidate_id: Id, window: Query[Window]
) -> Any:
    """Regressed cases come first."""
    candidate = actions.get_candidate(private_target(request, slug, name), candidate_id)
    return window.of(actions.results_of(candidate))
