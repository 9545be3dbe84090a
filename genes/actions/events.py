"""Storing what clients report. Evidence that is sent twice counts once."""

from collections.abc import Sequence

from django.contrib.auth.models import User
from django.utils import timezone

from genes.actions import erasure
from genes.actions.instructions import store_instructions
from genes.actions.system_records import record_fault
from genes.actions.teaching import Said, find_message, open_conversation, store_message
from genes.actions.turns import store_turn
from genes.models import Checkout, Erased, Message, Receipt
from genes.protocol.events import (
    EditEvent,
    Event,
    FaultEvent,
    InstructionsEvent,
    MessageEvent,
    RollbackEvent,
    TurnEvent,
)
from learning import sql
from learning.accounts.access import Actor, locked, require_role, role_of
from learning.errors import GeneTreeError, NotFound
from learning.models import Project, Role

# With a commit for each event, a backlog waits behind the jobs that its first events started.
EVENTS_PER_COMMIT = 25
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


def store_events(
    actor: Actor, project: Project, host: str, batch: Sequence[Event], checkout: str = ""
) -> dict[str, str]:
    """Why each refused event was refused. One bad event never holds up the rest."""
    refused: dict[str, str] = {}
    for start in range(0, len(batch), EVENTS_PER_COMMIT):
        read = []
        for event in batch[start : start + EVENTS_PER_COMMIT]:
            try:
                read.append((event, _said_in(event)))
            except GeneTreeError as error:
                refused[event.id] = str(error)
        if read:
            refused |= _commit(actor, project, (host, checkout), read)
    return refused


def _commit(
    actor: Actor, project: Project, sender: tuple[str, str], read: list[tuple[Event, Said | None]]
) -> dict[str, str]:
    """Refusals are rare, so only after one does each event get a transaction of its own."""
    try:
        with locked(project) as fresh:
            require_role(actor, fresh, Role.MEMBER)
            for event, said in read:
                _store(actor, fresh, *sender, event, said)
    except GeneTreeError as error:
        if role_of(actor, project) == Role.VIEWER:
            # Their hooks report as anyone's do. They need only hear that they cannot teach.
            return {event.id: str(error) for event, said in read if said and said.is_for_genetree}
        if len(read) == 1:
            return {read[0][0].id: str(error)}
        alone = (_commit(actor, project, sender, [each]) for each in read)
        return {key: reason for refused in alone for key, reason in refused.items()}
    return {}


def _said_in(event: Event) -> Said | None:
    if isinstance(event, MessageEvent):
        return Said.of_message(event)
    return Said.of(event.text) if isinstance(event, EditEvent) else None


def _store(
    actor: Actor, project: Project, host: str, checkout: str, event: Event, said: Said | None
) -> None:
    person = actor.person
    if isinstance(event, MessageEvent) and said:
        store_message(project, person, event.conversation, event.id, said, host)
        return
    if not sql.insert(Receipt(project=project, person=person, key=event.id)):
        return
    match event:
        case EditEvent() | RollbackEvent():
            _revise_message(actor, project, event.message, said)
        case TurnEvent():
            store_turn(open_conversation(project, person, event.conversation, host), event)
        case InstructionsEvent():
            store_instructions(project, person, checkout, event.files)
        case FaultEvent():
            _store_fault(project, person, host, event)


def _store_fault(project: Project, person: User, host: str, event: FaultEvent) -> None:
    if not event.conversation:
        record_fault(project, event.source, event.summary)
    elif not (seen_in := open_conversation(project, person, event.conversation, host)).deleted:
        record_fault(project, event.source, event.summary, [seen_in])


def _revise_message(actor: Actor, project: Project, key: str, said: Said | None) -> None:
    message = find_message(project, actor.person, key)
    if message is None:
        raise NotFound("There is no such message.")
    erasure.erase_message(actor, message, Erased.EDITED if said else Erased.DELETED)
    if said:
        # The new words take over the id, so that it can be edited again.
        Message.objects.filter(pk=message.pk).update(key=f"{key} (replaced {message.pk})")
        store_message(project, actor.person, message.conversation.key, key, said)
