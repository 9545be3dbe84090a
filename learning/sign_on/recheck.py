"""What the provider has withdrawn from someone since they signed in ends here too."""

import logging

from django.db import transaction

from learning.models import Identity
from learning.sign_on import accounts
from learning.sign_on.grants import Grant
from learning.sign_on.provider import GrantEnded, Provider

logger = logging.getLogger(__name__)


def recheck(provider: Provider, identity: Identity) -> None:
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
