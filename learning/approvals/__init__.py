"""The one approval mechanism, for genes and artifacts alike."""

from learning.approvals.decisions import MAX_REASON, StaleApproval, approve, deny, why_not_approve
from learning.approvals.requests import (
    decidable_approvals,
    get_approval,
    open_approval,
    request_approval,
    withdraw_approval,
)
from learning.approvals.subjects import SUBJECTS, Basis, Subject, register

__all__ = [
    "MAX_REASON",
    "SUBJECTS",
    "Basis",
    "StaleApproval",
    "Subject",
    "approve",
    "decidable_approvals",
    "deny",
    "get_approval",
    "open_approval",
    "register",
    "request_approval",
    "why_not_approve",
    "withdraw_approval",
]
