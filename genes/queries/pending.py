"""One look at all that may wait for a client, so that an ordinary sync asks nothing more."""

from datetime import timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.utils import timezone

from genes.protocol.events import SyncIn
from learning import sql
from learning.models import Project

# A prompt waits only for work that has just begun, so an outage slows one prompt and not all.
WORTH_WAITING_FOR = timedelta(seconds=10)
# Noting every contact would make each sync a second commit.
CONTACT_PRECISION = timedelta(minutes=1)

_PENDING = """SELECT
EXISTS (
    SELECT 1 FROM genes_message WHERE project_id = %s AND person_id = %s
    AND probable AND said_at >= %s AND (NOT read OR EXISTS (
        SELECT 1 FROM genes_source JOIN genes_gene ON genes_gene.id = gene_id
        WHERE message_id = genes_message.id AND verified_at IS NULL AND ended_at IS NULL
    ))
) OR EXISTS (
    SELECT 1 FROM genes_hit WHERE project_id = %s AND held_for_id = %s
    AND verdict = '' AND created_at >= %s
),
EXISTS (SELECT 1 FROM genes_hit WHERE project_id = %s AND held_for_id = %s AND verdict = 'real'),
EXISTS (SELECT 1 FROM genes_notice WHERE project_id = %s AND person_id = %s AND told_at IS NULL),
(
    SELECT invited FROM genes_message WHERE conversation_id = (
        SELECT id FROM genes_conversation WHERE project_id = %s AND person_id = %s AND key = %s
    ) ORDER BY id DESC LIMIT 1
),
(
    SELECT generation FROM genes_checkout WHERE project_id = %s AND person_id = %s
    AND key = %s AND host = %s AND last_event_at >= %s
)"""


class Pending(NamedTuple):
    settling: bool
    """A message or a held hit of theirs is still being judged."""
    confirmed_hits: bool
    notices: bool
    invitation: bool
    noted_generation: int | None
    """What the checkout was last known to hold, if that was noted a moment ago."""


def pending_for(project: Project, person: User, sync: SyncIn) -> Pending:
    now, own = timezone.now(), (project.pk, person.pk)
    [row] = sql.rows(
        _PENDING,
        *(*own, now - WORTH_WAITING_FOR) * 2,
        *own,
        *own,
        *(*own, sync.conversation),
        *(*own, sync.checkout, sync.host, now - CONTACT_PRECISION),
    )
    return Pending(*row)
