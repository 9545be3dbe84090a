"""Storing what clients report. Evidence that is sent twice counts once."""

from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.models import User

from genes.actions import erasure
from genes.actions.instructions import store_instructions
from genes.actions.system_records import record_fault
from genes.actions.teaching import Said, find_message, open_conversation, store_message
from genes.actions.turns import store_turn
from genes.models import Erased, Message, Receipt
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


class _Sender(NamedTuple):
    actor: Actor
    host: str
    checkout: str


# An event, with the person's words in it made ready to store.
_Ready = tuple[Event, Said | None]


def store_events(
    actor: Actor, project: Project, host: str, batch: Sequence[Event], checkout: str = ""
) -> dict[str, str]:
    """Why each refused event was refused. One bad event never holds up the rest."""
    refused: dict[str, str] = {}
    for start in range(0, len(batch), EVENTS_PER_COMMIT):
        ready = []
        for event in batch[start : start + EVENTS_PER_COMMIT]:
            try:
                ready.append((event, _said_in(event)))
            except GeneTreeError as error:
                refused[event.id] = str(error)
        if ready:
            refused |= _commit(_Sender(actor, host, checkout), project, ready)
    return refused


def _commit(sender: _Sender, project: Project, ready: list[_Ready]) -> dict[str, str]:
    """Refusals are rare, so only after one does each event get a transaction of its own."""
    try:
        with locked(project) as fresh:
            require_role(sender.actor, fresh, Role.MEMBER)
            for event, said in ready:
                _store(sender, fresh, event, said)
    except GeneTreeError as error:
        if role_of(sender.actor, project) == Role.VIEWER:
            # Their hooks report as anyone's do. They need only hear that they cannot teach.
            return {event.id: str(error) for event, said in ready if said and said.is_for_genetree}
        if len(ready) == 1:
            return {ready[0][0].id: str(error)}
        alone = (_commit(sender, project, [each]) for each in ready)
        return {key: reason for refused in alone for key, reason in refused.items()}
    return {}


def _said_in(event: Event) -> Said | None:
    if isinstance(event, MessageEvent):
        return Said.of_message(event)
    return Said.of(event.text) if isinstance(event, EditEvent) else None


def _store(sender: _Sender, project: Project, event: Event, said: Said | None) -> None:
    person, host = sender.actor.person, sender.host
    if isinstance(event, MessageEvent) and said:
        store_message(project, person, event.conversation, event.id, said, host)
        return
    if not sql.insert(Receipt(project=project, person=person, key=event.id), if_new=True):
        return
    match event:
        case EditEvent() | RollbackEvent():
            _revise_message(sender.actor, project, event.message, said)
        case TurnEvent():
            store_turn(project, person, host, event)
        case InstructionsEvent():
            store_instructions(project, person, sender.checkout, event.files)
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
