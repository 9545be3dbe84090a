"""The pipeline's fixed words, shared by the database and by code that runs without Django."""

from enum import StrEnum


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
