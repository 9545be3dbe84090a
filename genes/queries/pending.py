"""One look at all that may wait for a client, so that an ordinary sync asks nothing more."""

from datetime import timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.utils import timezone

from genes.models import Tree
from genes.protocol.events import SyncIn
from genes.queries.delivery import HEAD_COLUMNS, Head, head_from
from learning import sql
from learning.models import Project

# A prompt waits only for work that has just begun, so an outage slows one prompt and not all.
WORTH_WAITING_FOR = timedelta(seconds=10)
# Noting every contact would make each sync a second commit.
CONTACT_PRECISION = timedelta(minutes=1)

_OWN = "project_id = %(project)s AND person_id = %(person)s"
_HELD = "genes_hit WHERE project_id = %(project)s AND held_for_id = %(person)s"
# One statement sees one moment, so "settled" always comes with the head that it made.
_PENDING = f"""SELECT {HEAD_COLUMNS},
EXISTS (
    SELECT 1 FROM genes_message WHERE {_OWN} AND probable AND said_at >= %(begun)s
    AND (NOT read OR (
        SELECT TRUE FROM genes_source JOIN genes_gene ON genes_gene.id = gene_id
        WHERE message_id = genes_message.id AND verified_at IS NULL AND ended_at IS NULL LIMIT 1
    ))
) OR EXISTS (SELECT 1 FROM {_HELD} AND verdict = '' AND created_at >= %(begun)s) AS settling,
EXISTS (SELECT 1 FROM {_HELD} AND verdict = 'real') AS confirmed_hits,
EXISTS (
    SELECT 1 FROM genes_notice
    WHERE {_OWN} AND told_at IS NULL AND (suggestion_id IS NULL OR %(has_ended)s)
) AS notices,
(
    SELECT invited FROM genes_message WHERE conversation_id = (
        SELECT id FROM genes_conversation WHERE {_OWN} AND key = %(conversation)s
    ) ORDER BY id DESC LIMIT 1
) AS invitation,
(
    SELECT generation FROM genes_checkout
    WHERE {_OWN} AND key = %(checkout)s AND host = %(host)s AND last_event_at >= %(noted)s
) AS noted_generation
FROM genes_tree WHERE project_id = %(project)s"""


class Pending(NamedTuple):
    head: Head
    settling: bool
    """A message or a held hit of theirs is still being judged."""
    confirmed_hits: bool
    notices: bool
    invitation: bool
    noted_generation: int | None
    """What the checkout was last known to hold, if that was noted a moment ago."""


def pending_for(project: Project, person: User, sync: SyncIn) -> Pending:
    now = timezone.now()
    tree = sql.first(
        Tree,
        _PENDING,
        project=project.pk,
        person=person.pk,
        conversation=sync.conversation,
        checkout=sync.checkout,
        host=sync.host,
        has_ended=sync.moment == "end",
        begun=now - WORTH_WAITING_FOR,
        noted=now - CONTACT_PRECISION,
    )
    if tree is None:
        Tree.of(project)
        return pending_for(project, person, sync)
    facts = (getattr(tree, name) for name in Pending._fields[1:])
    return Pending(head_from(tree, project, person), *facts)
