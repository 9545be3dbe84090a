import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from learning import audit, sql
from learning.accounts.access import Actor, Via, refuse_agent_token, require_role
from learning.accounts.links import absolute_url
from learning.errors import NotAllowed, NotFound
from learning.models import Project, Role, Token
from learning.proof import digest_of

# Noting every use would turn each read of the API into a write.
LAST_USED_PRECISION = timedelta(minutes=10)
# Every request asks this, and the ORM takes longer to build it than it takes to run.
_LIVE_TOKEN = """
SELECT learning_token.*, username, valid_until <= %s AS suspended FROM learning_token
JOIN auth_user ON auth_user.id = owner_id LEFT JOIN learning_identity ON person_id = owner_id
WHERE digest = %s AND revoked_at IS NULL AND is_active"""
_NOTE_USE = "UPDATE learning_token SET last_used_at = %s WHERE id = %s"


@transaction.atomic
def create_token(actor: Actor, label: str, project: Project | None = None) -> str:
    """Returns the secret, which is not stored. With a project it is an agent's token."""
    refuse_agent_token(actor)
    if project:
        require_role(actor, project, Role.VIEWER)
    secret = ("gta_" if project else "gtp_") + secrets.token_urlsafe(32)
    token = Token.objects.create(
        owner=actor.person,
        project=project,
        label=label[:200],
        digest=digest_of(secret),
        hint=secret[:8],
    )
    if project:
        audit.record(actor, project, token, "token created")
    return secret


@transaction.atomic
def revoke_token(actor: Actor, token: Token) -> None:
    if token.owner != actor.user and not actor.oversees_all:
        if token.project is None:
            raise NotFound("There is no such token.")
        require_role(actor, token.project, Role.ADMIN)
    if revoke_all(Token.objects.filter(pk=token.pk)) and token.project:
        audit.record(actor, token.project, token, "token revoked")


def revoke_all(tokens: QuerySet[Token]) -> int:
    return tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


def authenticate(secret: str) -> Actor | None:
    now = timezone.now()
    token = sql.first(Token, _LIVE_TOKEN, now, digest_of(secret))
    if token is None:
        return None
    if settings.OIDC_ISSUER and vars(token)["suspended"]:
        # Not a 401, on which a client would forget its rules and its queue.
        raise NotAllowed(
            "Your sign-on provider no longer confirms your account. "
            f"Your tokens work again once you sign in at {absolute_url('/sso/')}"
        )
    # The account's other columns are loaded if anything asks for them.
    token.owner = User.from_db(
        token._state.db, ["id", "username"], [token.owner_id, vars(token)["username"]]
    )
    if token.last_used_at is None or now - token.last_used_at > LAST_USED_PRECISION:
        sql.execute(_NOTE_USE, now, token.pk)
    return Actor(token.owner, Via.AGENT_TOKEN if token.project_id else Via.PERSONAL_TOKEN, token)
