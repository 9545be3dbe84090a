"""When each checkout was last heard from."""

from django.utils import timezone

from genes.actions.instructions import store_instructions
from genes.models import Checkout
from learning import sql
from learning.accounts.access import Actor, locked
from learning.models import Project

_CONTACT = """INSERT INTO "genes_checkout"
(project_id, person_id, key, host, generation, last_event_at, created_at)
VALUES (%s, %s, %s, %s, %s, %s, %s) ON CONFLICT (project_id, person_id, key, host)
DO UPDATE SET generation = excluded.generation, last_event_at = excluded.last_event_at"""


def note_checkout(
    actor: Actor, project: Project, key: str, host: str, generation: int | None
) -> None:
    now = timezone.now()
    last_event_at = None if host == Checkout.COMMAND_LINE else now
    sql.execute(_CONTACT, project.pk, actor.person.pk, key, host, generation, last_event_at, now)


def forget_checkout(actor: Actor, project: Project, key: str) -> None:
    with locked(project):
        Checkout.objects.filter(project=project, person=actor.person, key=key).delete()
        store_instructions(project, actor.person, key, {})
