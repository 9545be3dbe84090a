"""Gives a sample project a past, so that its charts have days to show."""

from datetime import timedelta

from django.db.models import F, Model

from genes.models import Conversation, FollowedHit, Gene, Hit, Message, RuleException, Source, Turn
from learning.accounts.access import locked
from learning.models import Project

# Each model that is moved, with the times that it has beside `created_at`.
TIMES: dict[type[Model], list[str]] = {
    **{model: [] for model in (FollowedHit, Gene, Hit, RuleException, Turn)},
    Conversation: ["last_at"],
    Message: ["said_at"],
    Source: ["said_at"],
}


def backdate(project: Project, days: int) -> None:
    """Generations and the audit trail are immutable, and keep the real time."""
    assert project.is_sample
    with locked(project):
        for model, others in TIMES.items():
            earlier = {name: F(name) - timedelta(days=days) for name in ("created_at", *others)}
            model._default_manager.filter(project=project).update(**earlier)
