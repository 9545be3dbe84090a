"""A machine's token, which does one thing: it fetches an agent's token for each project."""

import hmac
from typing import NamedTuple

from django.db import transaction

from learning.accounts import tokens
from learning.accounts.access import Actor, visible_projects
from learning.devices.remotes import remotes_by_project
from learning.models import Project, Token
from learning.proof import digest_of


class Grant(NamedTuple):
    project: str
    token: str
    remotes: list[str]


def _agent_secret(machine_secret: str, project: Project) -> str:
    """Always the same, so that asking again adds no token and brings no revoked one back."""
    signature = hmac.new(machine_secret.encode(), str(project.pk).encode(), "sha256")
    return tokens.AGENT_PREFIX + signature.hexdigest()


@transaction.atomic
def connect_machine(actor: Actor, label: str) -> tuple[str, list[Grant]]:
    secret = tokens.new_secret(tokens.MACHINE_PREFIX)
    tokens.store_token(actor, secret, label)
    return secret, grants_of(actor, secret, label)


def grants_of(actor: Actor, secret: str, label: str) -> list[Grant]:
    """For each of the person's projects that has a git remote."""
    issued = set(actor.person.tokens.values_list("digest", flat=True))
    grants = []
    for project, addresses in remotes_by_project(actor).items():
        grants.append(grant := Grant(project.slug, _agent_secret(secret, project), addresses))
        if digest_of(grant.token) not in issued:
            tokens.store_token(actor, grant.token, label, project)
    return grants


@transaction.atomic
def disconnect_machine(actor: Actor, secret: str) -> None:
    secrets = [secret, *(_agent_secret(secret, project) for project in visible_projects(actor))]
    for token in Token.objects.filter(digest__in=map(digest_of, secrets)):
        tokens.revoke_token(actor, token)
