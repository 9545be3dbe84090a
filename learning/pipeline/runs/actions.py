"""Starting and cancelling runs, and finding their optimizers."""

from collections.abc import Sequence
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import Any

from django.db.models import QuerySet, Sum
from django.utils import timezone
from pydantic import Field

from learning import audit
from learning.accounts.access import Actor
from learning.errors import Conflict, InvalidInput, NotFound
from learning.jobs import enqueue
from learning.judge import chat
from learning.models import Judgment, Mode, strictest
from learning.pipeline.evidence.queries import cases_of
from learning.pipeline.evidence.schemas import Label, Object, Strict, validated
from learning.pipeline.gate.repeats import DEFAULT_REPEATS
from learning.pipeline.limits import MAX_CANDIDATES, MAX_DEADLINE_SECONDS
from learning.pipeline.models import Candidate, Result, Run, Target
from learning.pipeline.optimizers.prompts import (
    MIN_MODEL_CALLS,
    PromptOptions,
    editable_place,
    optimize_prompt,
)
from learning.pipeline.optimizers.routes import RoutingOptions, optimize_routing
from learning.pipeline.promotion import Version
from learning.pipeline.releases.activation import require_runnable, set_status, settle_approval
from learning.pipeline.releases.registry import active_artifact, serialised, stage
from learning.pipeline.runner import Optimizer, completed
from learning.pipeline.targets import locked_target, require_editor
from learning.pipeline.vocabulary import RunState, Scorer, Status, TargetKind

PLUG_IN_GROUP = "genetree.optimizers"
OUTSIDE = "outside"
BUILT_IN = {
    TargetKind.PROMPT: "gepa",
    TargetKind.REASONING_POLICY: "gepa",
    TargetKind.ROUTING_PROFILE: "routing",
}


class CandidateIn(Strict):
    content: Any
    version: Label = ""
    parent: Label = ""


class RunRequest(Strict):
    optimizer: Label = Field(default="", description="Empty picks the one for the target's kind.")
    options: Object = Field(default_factory=dict)
    candidates: list[CandidateIn] = Field(
        default_factory=list, max_length=1000, description="An outside optimizer's proposals."
    )
    activation_mode: Mode | None = None
    max_candidates: int = Field(default=3, ge=1, le=MAX_CANDIDATES)
    max_model_calls: int = Field(default=200, ge=0, le=100_000)
    max_repeats: int = Field(
        default=DEFAULT_REPEATS, ge=0, le=100_000, description="Repeated cases, per candidate."
    )
    deadline_seconds: int = Field(default=1800, ge=1, le=MAX_DEADLINE_SECONDS)


def optimizers_for(target: Target) -> list[str]:
    built_in = BUILT_IN.get(TargetKind(target.kind))
    plug_ins = entry_points(group=PLUG_IN_GROUP).names - {*BUILT_IN.values(), OUTSIDE}
    return ([built_in] if built_in else []) + sorted(plug_ins)


def load_optimizer(name: str) -> Optimizer:
    built_in: dict[str, Any] = {"routing": optimize_routing, "gepa": optimize_prompt}
    optimizer: Optimizer = built_in.get(name) or entry_points(group=PLUG_IN_GROUP)[name].load()
    return optimizer


def get_run(target: Target, run_id: int) -> Run:
    run = target.run_set.filter(pk=run_id).first()
    if run is None:
        raise NotFound(f"{target.name} has no such run.")
    return run


def get_candidate(target: Target, candidate_id: int) -> Candidate:
    candidate = target.candidate_set.filter(pk=candidate_id).first()
    if candidate is None:
        raise NotFound(f"{target.name} has no such candidate.")
    return candidate


def candidates_of(run: Run) -> QuerySet[Candidate]:
    rows = run.candidate_set.select_related("artifact").defer("artifact__content_json")
    return rows.order_by("pk")


def results_of(candidate: Candidate) -> QuerySet[Result]:
    """Regressed cases first."""
    rows = candidate.result_set.select_related("case").order_by("change", "case_id")
    return rows.none() if candidate.score is None else rows


def start_run(actor: Actor, target: Target, order: RunRequest) -> Run:
    require_editor(actor, target)
    optimizer, options = _chosen_optimizer(target, order)
    with locked_target(target) as target:
        require_editor(actor, target)
        mode = order.activation_mode or target.mode
        _require_able_to_finish(target, mode)
        run = Run.objects.create(
            project=target.project,
            target=target,
            person=actor.user,
            activation_mode=mode,
            optimizer=optimizer,
            options=options,
            max_candidates=order.max_candidates,
            max_model_calls=order.max_model_calls,
            max_repeats=order.max_repeats,
            deadline_seconds=order.deadline_seconds,
        )
        audit.record(actor, target.project, run, "run started", reason=optimizer)
        if order.candidates:
            kept = [_offered(target, offer) for offer in order.candidates[: order.max_candidates]]
            add_proposals(actor, run, kept, len(order.candidates) - len(kept))
        enqueue("execute_run", run.pk, run.project)
        return run


def _offered(target: Target, offer: CandidateIn) -> Version:
    serialised(offer.content)  # Refuses it before a name is derived from it.
    return completed(Version(offer.content, offer.version, parent=offer.parent), target.name, None)


def _chosen_optimizer(target: Target, order: RunRequest) -> tuple[str, dict[str, Any]]:
    if order.candidates:
        if order.optimizer not in ("", OUTSIDE):
            raise InvalidInput("Give either an optimizer or candidates, not both.")
        return OUTSIDE, order.options
    offered = optimizers_for(target)
    name = order.optimizer or BUILT_IN.get(TargetKind(target.kind), "")
    if name not in offered:
        choices = f"name one of {', '.join(offered)}, or " if offered else ""
        raise InvalidInput(f"For this target, {choices}submit candidates of your own.")
    if name == "routing":
        return name, validated(RoutingOptions, order.options).model_dump()
    return name, _gepa_options(target, order) if name == "gepa" else order.options


def _gepa_options(target: Target, order: RunRequest) -> dict[str, Any]:
    if not chat.has_chat_model():
        raise Conflict("GEPA needs a model: the operator sets one in GENETREE_CHAT_MODEL.")
    if not find_spec("gepa"):
        raise Conflict("GEPA needs the server to run on Python 3.14 or older.")
    if order.max_model_calls < MIN_MODEL_CALLS:
        raise InvalidInput(f"GEPA needs a budget of at least {MIN_MODEL_CALLS} model calls.")
    baseline = active_artifact(target)
    if baseline is None:
        raise Conflict("GEPA starts from the active version, and there is none.")
    editable_place(baseline.content)
    # An experience's expected output is a text, never a pattern.
    scorer = (
        cases_of(target)
        .exclude(scorer=Scorer.PATTERN)
        .exclude(expected="")
        .values_list("scorer", flat=True)
        .first()
    )
    options = {"scorer": scorer or Scorer.CONTAINS, **order.options}
    return validated(PromptOptions, options).model_dump()


def _require_able_to_finish(target: Target, mode: Mode) -> None:
    if strictest(mode, target.mode) != mode:
        raise InvalidInput(f"A run cannot be looser than its target: {target.mode}.")
    if not cases_of(target).exists():
        raise Conflict(f"{target.name} has no suite, and an empty suite passes nothing. Add cases.")
    require_runnable(target, mode)


def add_proposals(actor: Actor, run: Run, versions: Sequence[Version], surplus: int) -> None:
    """Call it under the project's lock."""
    artifacts = [stage(actor, run.target, version, run.optimizer)[0] for version in versions]
    for artifact in dict.fromkeys(artifacts):
        Candidate.objects.create(project=run.project, target=run.target, run=run, artifact=artifact)
    run.has_proposed, run.surplus = True, surplus
    run.save(update_fields=["has_proposed", "surplus"])


def cancel_run(actor: Actor, run: Run) -> None:
    """Takes effect at once: whatever the worker still returns is thrown away."""
    with locked_target(run.target) as target:
        require_editor(actor, target)
        end_run(actor, get_run(target, run.pk), RunState.CANCELLED, "The run was cancelled.")


def end_run(actor: Actor, run: Run, state: RunState, reason: str) -> None:
    """Call it under the project's lock, with the run read afresh."""
    if not run.is_live:
        return
    audit.record(actor, run.project, run, "run ended", from_state=run.state, to_state=state)
    judged = Judgment.objects.filter(subject=f"run:{run.pk}").aggregate(cost=Sum("cost"))
    run.state, run.stop_reason, run.finished_at = state, reason, timezone.now()
    run.cost += judged["cost"] or 0
    run.save(update_fields=["state", "stop_reason", "finished_at", "cost"])
    stopped = state in (RunState.CANCELLED, RunState.TIMED_OUT)
    for candidate in run.candidate_set.all():
        if candidate.status == Status.PROPOSED:
            status = Status(state) if stopped else Status.EVALUATION_FAILED
            set_status(actor, candidate, status, reason)
        settle_approval(candidate.artifact)
