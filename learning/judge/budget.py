"""A project's daily budget of model calls. Days are UTC's."""

from datetime import date

from django.db.models import F
from django.utils import timezone

from learning.judge.outages import ModelUnavailable
from learning.models import ModelUse, Project

# Not until midnight: an admin may raise the budget before then.
LOOK_AGAIN_SECONDS = 300
SPENT = "The daily budget is spent"


def today() -> date:
    return timezone.now().date()


def reserve_call(project: Project) -> int:
    """Counts a call before it is made, in one statement, and returns the row that holds it."""
    use, _ = ModelUse.objects.get_or_create(project=project, day=today())
    limit = Project.objects.values_list("daily_model_calls", flat=True).get(pk=project.pk)
    if not ModelUse.objects.filter(pk=use.pk, calls__lt=limit).update(calls=F("calls") + 1):
        cause = f"{SPENT}: {project.slug} may make {limit:,} model calls a day."
        raise ModelUnavailable(cause, LOOK_AGAIN_SECONDS)
    return use.pk


def release_call(use_id: int) -> None:
    ModelUse.objects.filter(pk=use_id).update(calls=F("calls") - 1)


def add_cost(use_id: int, dollars: float | None) -> None:
    if dollars:
        ModelUse.objects.filter(pk=use_id).update(cost=F("cost") + dollars)
