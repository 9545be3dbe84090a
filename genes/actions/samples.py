"""Gives a sample project a past, so that its charts have days to show."""

from datetime import timedelta

from django.db.models import F

from genes.models import FollowedHit, Gene, Hit, Message, RuleException, Source, Turn
from learning.accounts.access import locked
from learning.models import Project


def backdate(project: Project, days: int) -> None:
    """Generations and the audit trail are immutable, and keep the real time."""
    assert project.is_sample
    with locked(project):
        for model in FollowedHit, Gene, Hit, Message, RuleException, Source, Turn:
            times = ["created_at", "said_at"] if model in (Message, Source) else ["created_at"]
            earlier = {name: F(name) - timedelta(days=days) for name in times}
            model._default_manager.filter(project=project).update(**earlier)
