"""The pipeline's fixed words, shared by the database and by code that runs without Django."""

import re
from collections.abc import Mapping
from enum import StrEnum

_COST = re.compile(r"(?<![a-z])(latency|cost|price|duration|tokens|ms|seconds|errors?)(?![a-z])")


def lower_is_better(objective: str, value: float, directions: Mapping[str, str]) -> bool:
    """As the target's settings say, or else for a positive latency, cost or the like."""
    if objective in directions:
        return directions[objective] == "lower"
    return value >= 0 and bool(_COST.search(objective.casefold()))


class Words(StrEnum):
    @classmethod
    def choices(cls) -> list[tuple[str, str]]:
        return [(word.value, word.replace("_", " ").capitalize()) for word in cls]


class TargetKind(Words):
    PROMPT = "prompt"
    REASONING_POLICY = "reasoning_policy"
    ROUTING_PROFILE = "routing_profile"
    TOOL_CONFIGURATION = "tool_configuration"
    WORKFLOW = "workflow"
    CUSTOM = "custom"


PROMPT_KINDS = (TargetKind.PROMPT, TargetKind.REASONING_POLICY)


class FeedbackKind(Words):
    CORRECTION = "correction"
    PREFERENCE = "preference"
    OUTCOME = "outcome"
    POSITIVE = "positive"
    NEGATIVE = "negative"


class Scorer(Words):
    EXACT = "exact"
    CONTAINS = "contains"
    PATTERN = "pattern"
    JSON = "json"
    JUDGE = "judge"


class Status(Words):
    """Where a candidate stands."""

    PROPOSED = "proposed"
    EVALUATION_FAILED = "evaluation_failed"
    REJECTED = "rejected"
    ACCEPTED = "accepted"
    NOT_SELECTED = "not_selected"
    APPROVAL_REQUIRED = "approval_required"
    APPROVAL_DENIED = "approval_denied"
    ACTIVATION_FAILED = "activation_failed"
    ACTIVATED = "activated"
    TIMED_OUT = "timed_out"
    CANCELLED = "cancelled"


class RunState(Words):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    CANCELLED = "cancelled"


class Ledger(Words):
    """What a file can hold."""

    EXPERIENCES = "experiences"
    REWARDS = "rewards"
    SUITE = "suite"
