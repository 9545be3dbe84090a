"""The sample's pipeline: a router, since one can be evaluated with no model."""

from datetime import timedelta
from random import Random

from django.utils import timezone

from genes.demo.people import wait_for_jobs
from learning import approvals
from learning.accounts.access import Actor
from learning.models import Project
from learning.pipeline import targets
from learning.pipeline.actions import ledgers, suites
from learning.pipeline.evidence.schemas import CaseRow, ExperienceRow, RewardRow
from learning.pipeline.models import Artifact, Target
from learning.pipeline.promotion import Version
from learning.pipeline.releases import activation, canaries, registry
from learning.pipeline.vocabulary import TargetKind

# Each version adds examples to the one before it.
VERSIONS = {
    "v1": (
        "The first routes",
        {"shipping": ["where is my parcel"], "billing": ["I was charged twice"]},
    ),
    "v2": (
        "Send refunds to their own queue",
        {"refunds": ["I want my money back", "how do I return an item"]},
    ),
    "v3": (
        "Cover invoices and late deliveries",
        {"billing": ["send me the invoice"], "shipping": ["the delivery is late"]},
    ),
}
CASES = {
    "where is the parcel now": "shipping",
    "has my parcel left yet": "shipping",
    "my delivery is three days late": "shipping",
    "you charged my card twice": "billing",
    "why was I charged again": "billing",
    "please send an invoice": "billing",
    "can I get my money back": "refunds",
    "I need to return this item": "refunds",
}
CANARY_SHARE = 25


def release_a_router(admin: Actor, author: Actor, project: Project) -> None:
    """v1 is active, v2 is live for a share of users, and v3 waits for approval."""
    target = targets.create_target(admin, project, "support-router", TargetKind.ROUTING_PROFILE)
    first, second, third = _stage_versions(author, target)
    _release(admin, author, first, 100)
    suites.add_cases(admin, target, [CaseRow(input=q, expected=a) for q, a in CASES.items()])
    _release(admin, author, second, CANARY_SHARE)
    _record_use(author, target)
    activation.submit_version(author, target, third.version)
    wait_for_jobs(project)


def _stage_versions(author: Actor, target: Target) -> list[Artifact]:
    routes: dict[str, list[str]] = {}
    staged: list[Artifact] = []
    for name, (message, added) in VERSIONS.items():
        routes = routes | {route: routes.get(route, []) + more for route, more in added.items()}
        version = Version(
            {"routes": routes}, name, target.name, staged[-1].version if staged else ""
        )
        artifact, _ = registry.stage_version(author, target.project, version, None, message=message)
        staged.append(artifact)
    return staged


def _release(admin: Actor, author: Actor, artifact: Artifact, share: int) -> None:
    activation.submit_version(author, artifact.target, artifact.version)
    wait_for_jobs(artifact.project)
    approval = approvals.open_approval(artifact)
    assert approval
    seen = approvals.Basis(approval.revision, approval.baseline)
    canaries.approve_for_share(admin, artifact.target, approval, seen, share)


def _record_use(author: Actor, target: Target) -> None:
    chance, now = Random(0), timezone.now()
    rewards = [
        RewardRow(
            value=float(chance.random() < resolved),
            objective="resolved",
            version=version,
            time=now - timedelta(days=day),
        )
        for version, resolved, days, a_day in (("v1", 0.62, 21, 30), ("v2", 0.85, 7, 10))
        for day in range(days)
        for _ in range(a_day)
    ]
    corrections = [
        ExperienceRow(input=text, output="billing", expected="refunds", version="v1")
        for text in ("refund my last order", "the shoes do not fit, take them back")
    ]
    ledgers.record(author, target, corrections, rewards)
