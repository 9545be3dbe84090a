"""Storing what clients report. Evidence that is sent twice counts once."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from genes.actions import erasure
from genes.actions.instructions import store_instructions
from genes.actions.system_records import record_fault
from genes.actions.teaching import Said, open_conversation, store_message
from genes.models import (
    Checkout,
    Conversation,
    Duty,
    Erased,
    Gene,
    Hit,
    Message,
    Receipt,
    Skill,
    Source,
    Tree,
    Turn,
)
from genes.protocol.events import (
    MAX_COMMANDS,
    MAX_DIFF,
    EditEvent,
    Event,
    FaultEvent,
    InstructionsEvent,
    MessageEvent,
    ReportedHit,
    RollbackEvent,
    TurnEvent,
)
from learning.accounts.access import Actor, locked, require_role
from learning.errors import GeneTreeError, NotFound
from learning.jobs import enqueue
from learning.judge.asking import has_model_judge
from learning.models import Project, Role
from learning.privacy.redaction import redact

# With a commit for each event, a backlog waits behind the jobs that its first events started.
EVENTS_PER_COMMIT = 25
COUNTERS = {
    "delivered": "deliveries",
    "omitted": "omissions",
    "ran": "runs",
    "unchecked": "unchecked_runs",
}


def note_checkout(
    actor: Actor, project: Project, key: str, host: str, generation: int | None
) -> None:
    latest: dict[str, object] = {"generation": generation}
    if host != Checkout.COMMAND_LINE:
        latest["last_event_at"] = timezone.now()
    Checkout.objects.bulk_create(
        [Checkout(project=project, person=actor.person, key=key, host=host, **latest)],
        update_conflicts=True,
        unique_fields=["project", "person", "key", "host"],
        update_fields=list(latest),
    )


def store_events(
    actor: Actor, project: Project, host: str, batch: Sequence[Event]
) -> dict[str, str]:
    """Why each refused event was refused. One bad event never holds up the rest."""
    refused: dict[str, str] = {}
    for start in range(0, len(batch), EVENTS_PER_COMMIT):
        read = []
        for event in batch[start : start + EVENTS_PER_COMMIT]:
            with _noting_refusal(event, refused):
                read.append((event, _said_in(event)))
        with locked(project) as project:
            for event, said in read:
                with _noting_refusal(event, refused), transaction.atomic():
                    require_role(actor, project, Role.MEMBER)
                    _store(actor, project, host, event, said)
    return refused


@contextmanager
def _noting_refusal(event: Event, refused: dict[str, str]) -> Iterator[None]:
    try:
        yield
    except GeneTreeError as error:
        refused[event.id] = str(error)


def _said_in(event: Event) -> Said | None:
    if isinstance(event, MessageEvent):
        return Said.of_message(event)
    return Said.of(event.text) if isinstance(event, EditEvent) else None


def _store(actor: Actor, project: Project, host: str, event: Event, said: Said | None) -> None:
    person = actor.person
    if isinstance(event, MessageEvent) and said:
        store_message(project, person, event.conversation, event.id, said, host)
        return
    if not Receipt.objects.get_or_create(project=project, person=person, key=event.id)[1]:
        return
    match event:
        case EditEvent() | RollbackEvent():
            _revise_message(actor, project, event.message, said)
        case TurnEvent():
            _store_turn(open_conversation(project, person, event.conversation, host), event)
        case InstructionsEvent():
            store_instructions(project, person, event.files)
        case FaultEvent():
            _store_fault(project, person, host, event)


def _store_fault(project: Project, person: User, host: str, event: FaultEvent) -> None:
    if not event.conversation:
        record_fault(project, event.source, event.summary)
    elif not (seen_in := open_conversation(project, person, event.conversation, host)).deleted:
        record_fault(project, event.source, event.summary, [seen_in])


def _revise_message(actor: Actor, project: Project, key: str, said: Said | None) -> None:
    message = Message.objects.filter(project=project, person=actor.person, key=key).first()
    if message is None:
        raise NotFound("There is no such message.")
    erasure.erase_message(actor, message, Erased.EDITED if said else Erased.DELETED)
    if said:
        # The new words take over the id, so that it can be edited again.
        Message.objects.filter(pk=message.pk).update(key=f"{key} (replaced {message.pk})")
        store_message(project, actor.person, message.conversation.key, key, said)


def _store_turn(conversation: Conversation, event: TurnEvent) -> None:
    project = conversation.project
    turn, _ = Turn.objects.get_or_create(project=project, conversation=conversation, key=event.turn)
    turn.message = turn.message or conversation.messages.filter(key=event.message).first()
    turn.generation = event.generation
    if event.duty:
        turn.duty = Duty.objects.filter(project=project, pk=event.duty).first()
    if conversation.deleted or (turn.message and turn.message.erased):
        turn.erased = turn.erased or Erased.DELETED
    known = _known_genes(conversation, event)
    _count(turn, event, known)
    if not turn.erased:
        turn.reply = redact(event.reply) or turn.reply
        turn.diff = "\n".join(filter(None, [turn.diff, redact(event.diff)]))[:MAX_DIFF]
        turn.commands = [*turn.commands, *map(redact, event.commands)][-MAX_COMMANDS:]
        turn.written = list(dict.fromkeys([*turn.written, *event.written]))[-MAX_COMMANDS:]
    turn.save()
    hits = [_hit(turn, hit, known[hit.gene]) for hit in event.hits if hit.gene in known]
    Hit.objects.bulk_create(hits, ignore_conflicts=True)
    _note_skill_loads(project, event.skills_loaded)
    # Without a model every answer about prose would be "unsure", so it is not asked.
    if not turn.erased and (hits or has_model_judge()):
        enqueue("review_turn", turn.pk, project)


def _known_genes(conversation: Conversation, event: TurnEvent) -> dict[int, bool]:
    """The genes named in the event that were ever in force here, and whether they have words."""
    named = {hit.gene for hit in event.hits}.union(*(getattr(event, name) for name in COUNTERS))
    genes = Gene.objects.filter(project=conversation.project, pk__in=named, entry__isnull=False)
    return {pk: wording is not None for pk, wording in genes.values_list("pk", "wording")}


def _count(turn: Turn, event: TurnEvent, known: dict[int, bool]) -> None:
    """A gene counts once a turn, however many events report parts of that turn."""
    for name, counter in COUNTERS.items():
        new = (set(getattr(event, name)) & known.keys()) - set(getattr(turn, name))
        if new:
            setattr(turn, name, [*getattr(turn, name), *sorted(new)])
            Gene.objects.filter(pk__in=new).update(**{counter: F(counter) + 1})
    if event.delivered:
        taught = Source.objects.filter(person=turn.conversation.person, reminded=False)
        taught = taught.filter(gene__in=event.delivered).exclude(message=turn.message_id or 0)
        if taught.update(reminded=True):
            Tree.outdate_views(turn.project)


def _hit(turn: Turn, reported: ReportedHit, gene_has_words: bool) -> Hit:
    hit = Hit(project=turn.project, turn=turn, gene_id=reported.gene, key=reported.id)
    hit.line = reported.line
    if gene_has_words and not turn.erased:
        hit.path, hit.excerpt = reported.path, redact(reported.excerpt)
        hit.held_for = turn.conversation.person if reported.held else None
    return hit


def _note_skill_loads(project: Project, names: Sequence[str]) -> None:
    if names:
        skills = Skill.objects.filter(project=project).select_related("project").defer("files")
        loaded = [skill.pk for skill in skills if skill.name in names]
        Skill.objects.filter(pk__in=loaded).update(last_loaded_at=timezone.now())
