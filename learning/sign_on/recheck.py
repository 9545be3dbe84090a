"""What the provider has withdrawn from someone since they signed in ends here too."""

import logging
from datetime import datetime

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from learning.errors import GeneTreeError
from learning.models import Identity
from learning.sign_on import accounts
from learning.sign_on.grants import Grant
from learning.sign_on.provider import GrantEnded, Provider

logger = logging.getLogger(__name__)


def recheck_in_turn(due: QuerySet[Identity], until: datetime) -> None:
    """Someone at whom the provider fails holds up nobody else. This raises if it answers none."""
    provider, answered, failure = Provider(), False, None
    while timezone.now() < until and (identity := due.first()):
        Identity.objects.filter(pk=identity.pk).update(asked_at=timezone.now())
        try:
            _recheck(provider, identity)
        except GeneTreeError as error:
            logger.warning("Could not ask about account %d: %s", identity.person_id, error)
            failure = error
        else:
            answered = True
    if failure and not answered:
        raise failure


def _recheck(provider: Provider, identity: Identity) -> None:
    # A sign-in meanwhile stores a newer grant, and what it was told stands.
    unchanged = Identity.objects.filter(pk=identity.pk, grant=identity.grant)
    grant = Grant.decrypted(identity.grant)
    if grant is None or identity.issuer != provider.metadata["issuer"]:
        logger.warning("Account %d has a grant of another key or issuer.", identity.person_id)
        unchanged.update(grant="")
        return
    try:
        token, grant = provider.refresh(grant)
    except GrantEnded:
        with transaction.atomic():
            if unchanged.update(grant=""):
                logger.info(
                    "The sign-on provider no longer confirms account %d.", identity.person_id
                )
                accounts.suspend(identity.person)
        return
    if unchanged.update(grant=grant.encrypted()):
        profile = accounts.Profile.of(provider.refreshed_claims(token, grant))
        if profile.is_admitted:
            accounts.confirm(identity.person, profile)
        else:
            accounts.end_access(identity.person)
