"""What a person needs to see before a version goes live."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Count
from django.urls import reverse

from learning.approvals import diffs
from learning.errors import InvalidInput
from learning.pipeline.content.routing import routes_of
from learning.pipeline.models import Artifact, Candidate, Result
from learning.pipeline.promotion import Policy
from learning.pipeline.releases.activation import earlier_verdict
from learning.pipeline.releases.registry import active_artifact, canary_artifact
from learning.pipeline.runs.actions import results_of
from learning.pipeline.vocabulary import Status, TargetKind

DIFF_ROWS = 200
ROUTE_ROWS = 12
TAGS_SHOWN = 20
REGRESSIONS_SHOWN = 20


@dataclass(frozen=True)
class RouteChange:
    name: str
    added: list[str]
    removed: list[str]


def _route_changes(before: Any, after: Any) -> list[RouteChange]:
    old, new = routes_of(before), routes_of(after)
    changes = []
    for name in old | new:
        had, has = dict.fromkeys(old.get(name, [])), dict.fromkeys(new.get(name, []))
        added, removed = [t for t in has if t not in had], [t for t in had if t not in has]
        if added or removed or (name in old) != (name in new):
            changes.append(RouteChange(name, added, removed))
    return sorted(changes, key=lambda change: (-len(change.removed), -len(change.added)))


def changes(before: Artifact | None, after: Artifact) -> tuple[list[RouteChange], list[diffs.Row]]:
    """A routing profile's examples are compared as sets, and all else word by word."""
    old, new = before.content if before else None, after.content
    if after.target.kind == TargetKind.ROUTING_PROFILE:
        old_profile = old or {"routes": {}}
        try:
            if routes := _route_changes(old_profile, new):
                rest = ({**profile, "routes": "…"} for profile in (old_profile, new))
                return routes, diffs.compare(*rest).rows
        except InvalidInput:
            pass  # A profile in a form of the user's own is compared as plain JSON.
    return [], diffs.compare(old, new).rows


def difference(before: Artifact | None, after: Artifact) -> dict[str, Any]:
    routes, rows = changes(before, after)
    return {
        "route_changes": routes[:ROUTE_ROWS],
        "route_count": len(routes),
        "diff": diffs.Diff(rows[:DIFF_ROWS]),
        "is_shortened": len(routes) > ROUTE_ROWS or len(rows) > DIFF_ROWS,
        "before": before,
        "after": after,
    }


def change_counts(candidate: Candidate) -> dict[str, int]:
    counted = dict(results_of(candidate).order_by().values_list("change").annotate(Count("pk")))
    return {change.name.lower(): counted.get(change, 0) for change in Result.Change}


def scores_by_tag(candidate: Candidate) -> list[tuple[str, int, int, int]]:
    """Each tag, its cases, how many of them pass, and how many regressed."""
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    for change, tags in results_of(candidate).order_by().values_list("change", "case__tags"):
        for tag in tags:
            counts[tag][change] += 1
    kinds = Result.Change
    rows = [
        (tag, n.total(), n[kinds.FIXED] + n[kinds.STILL_PASSES], n[kinds.REGRESSED])
        for tag, n in counts.items()
    ]
    return sorted(rows, key=lambda row: (-row[3], -row[1]))[:TAGS_SHOWN]


def _checks(candidate: Candidate) -> list[tuple[bool | None, str]]:
    if candidate.status == Status.PROPOSED:
        return [(None, "Being evaluated again; decide when the fresh results are in")]
    if candidate.score is None:
        return [(None, "Unevaluated: the target has no suite")]
    allowed, is_clear = (
        Policy(**candidate.run.policy).max_regressions,
        candidate.improvement_low > 0,
    )
    flaky = [(None, f"Flaky cases: {candidate.flaky:,}")] * bool(candidate.flaky)
    return [
        (True, f"Passes {candidate.pass_rate:.1%} of {candidate.cases:,} cases"),
        (
            None if candidate.regressions else True,
            f"Regressed cases: {candidate.regressions:,} (the policy allows {allowed:,})",
        ),
        *flaky,
        (is_clear or None, "The gain is more than noise" if is_clear else "Any gain may be noise"),
    ]


def evidence(candidate: Candidate) -> dict[str, Any]:
    target, artifact = candidate.target, candidate.artifact
    active = active_artifact(target)
    before = (
        active
        if candidate.status in (Status.PROPOSED, Status.APPROVAL_REQUIRED)
        else candidate.run.baseline
    )
    regressed = results_of(candidate).filter(change=Result.Change.REGRESSED)
    canary = canary_artifact(target) if before is active else None
    ending = f" This ends the canary {canary}." if canary and canary != artifact else ""
    webhook = ", and its webhook is told to deploy it" if target.deployment_url else ""
    url = reverse("candidate", args=[target.project.slug, target.name, candidate.pk])
    return {
        "candidate": candidate,
        "candidate_url": url,
        "target_url": target.get_absolute_url(),
        "earlier_verdict": earlier_verdict(candidate),
        "counts": change_counts(candidate),
        "results": regressed[:REGRESSIONS_SHOWN],
        **difference(before, artifact),
        "approve_label": f"Approve and activate {artifact}",
        "affected": f"Everything that fetches {target} gets {artifact}{webhook}.{ending}",
        "subject_url": artifact.get_absolute_url(),
        "checks": _checks(candidate),
    }
