"""The job that asks the provider about everyone again. It imports Authlib only if one is due."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from learning.errors import GeneTreeError
from learning.jobs import RetryLater, periodic
from learning.models import Identity

EVERY = timedelta(minutes=10)
ROUND = timedelta(minutes=1)


@periodic("recheck_sign_ons", ROUND)
def recheck_sign_ons(_: int) -> None:
    now = timezone.now()
    due = Identity.objects.filter(asked_at__lte=now - EVERY, person__is_active=True)
    due = due.exclude(grant="").select_related("person").order_by("asked_at")
    if not (settings.OIDC_ISSUER and due.exists()):
        return
    from learning.sign_on.recheck import recheck_in_turn

    try:
        recheck_in_turn(due, until=now + ROUND)
    except GeneTreeError as failure:
        raise RetryLater(str(failure), ROUND.total_seconds()) from None
