"""How words enter: a person's message, a suggestion that they confirm, an agent's proposal."""

import uuid
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from genes.actions.proposals import propose
from genes.actions.verification import record_gate
from genes.gates.program_checks import run_program_checks
from genes.language.author import explicit_rule
from genes.language.detector import LIKELY, lasting_probability
from genes.language.draft import Draft
from genes.language.origin import persons_words
from genes.language.replies import parse_answer
from genes.models import Conversation, Gene, Message, Notice, Source, Turn
from genes.protocol.events import NewMessage
from learning.accounts.access import Actor, Via, locked, require_role
from learning.errors import Conflict, InvalidInput, NotFound, TooLarge
from learning.jobs import enqueue
from learning.judge.questions import Answer
from learning.models import Project, Role
from learning.privacy.redaction import redact, redact_all

MAX_MESSAGE = 50_000
MAX_GENES_A_MESSAGE = 20
QUOTABLE_FOR = timedelta(days=1)
# Shorter words are in almost any message, so they would prove nothing.
SHORTEST_QUOTE_BYTES = 8


@dataclass(frozen=True)
class Said:
    """A message that is ready to store. Making one is the slow part, so it needs no lock."""

    text: str
    explicit: bool
    imported: bool
    probable: bool
    incident: dict[str, Any] | None
    time_zone: str

    @classmethod
    def of(
        cls,
        prompt: str,
        *,
        explicit: bool = False,
        imported: bool = False,
        incident: dict[str, Any] | None = None,
        time_zone: str = "UTC",
    ) -> "Said":
        if len(prompt) > MAX_MESSAGE:
            raise TooLarge(f"A message is at most {MAX_MESSAGE:,} characters.")
        text = redact(persons_words(prompt))
        explicit = explicit or explicit_rule(text) is not None
        probable = bool(text) and not imported
        probable = probable and bool(
            explicit or parse_answer(text) or lasting_probability(text) >= LIKELY
        )
        return cls(text, explicit, imported, probable, redact_all(incident), time_zone)

    @classmethod
    def of_message(cls, sent: NewMessage) -> "Said":
        facts = sent.model_dump(include={"explicit", "imported", "incident"})
        return cls.of(sent.text, time_zone=sent.timezone, **facts)


def open_conversation(project: Project, person: User, key: str, host: str = "") -> Conversation:
    return Conversation.objects.get_or_create(
        project=project, person=person, key=key, defaults={"host": host}
    )[0]


def store_message(
    project: Project, person: User, conversation: str, key: str, said: Said, host: str = ""
) -> Message:
    """Call it under the project's lock. The same key again adds nothing."""
    own = {"project": project, "person": person, "key": key}
    if known := Message.objects.filter(**own).first():
        return known
    opened = open_conversation(project, person, conversation, host)
    Conversation.objects.filter(pk=opened.pk).update(last_at=timezone.now(), deleted=False)
    message = Message.objects.create(conversation=opened, read=not said.text, **own, **vars(said))
    if said.text:
        enqueue("read_message", message.pk, project)
    return message


def record_message(
    actor: Actor, project: Project, conversation: str, key: str, said: Said
) -> Message:
    with locked(project) as project:
        require_role(actor, project, Role.MEMBER)
        return store_message(project, actor.person, conversation, key, said)


def teach(actor: Actor, project: Project, text: str) -> Message:
    """States a rule outright, as the form on the tree does."""
    if not text.strip():
        raise InvalidInput("Write the rule first.")
    key = f"form-{uuid.uuid4()}"
    return record_message(actor, project, key, key, Said.of(text, explicit=True))


def answer_suggestion(actor: Actor, message: Message, *, is_rule: bool) -> None:
    with locked(message.project) as project:
        own = Message.objects.filter(pk=message.pk, person=actor.person)
        if not own.exists():
            raise NotFound("There is no such message.")
        require_role(actor, project, Role.MEMBER)
        if not own.filter(outcome=Message.Outcome.SUGGESTED).update(outcome=Message.Outcome.NONE):
            raise Conflict("This suggestion was already answered.")
        if is_rule:
            own.update(explicit=True, imported=False, read=False, said_at=timezone.now())
            enqueue("read_message", message.pk, project)


def _quoted_message(project: Project, person: User, quote: str) -> Message | None:
    words = " ".join(quote.split())
    if len(words.encode()) < SHORTEST_QUOTE_BYTES:
        return None
    recent = Message.objects.filter(
        project=project, person=person, imported=False, said_at__gte=timezone.now() - QUOTABLE_FOR
    )
    return next(
        (m for m in recent.order_by("-pk")[:200] if words in " ".join(m.text.split())), None
    )


def propose_as_agent(
    actor: Actor,
    project: Project,
    draft: Draft,
    incident: dict[str, Any] | None = None,
    conversation: str = "",
) -> Gene:
    """Without the person's recorded words, the gene counts as the agent's own conclusion."""
    require_role(actor, project, Role.MEMBER)
    clean = Draft(**redact_all(vars(draft)))
    if clean.definition != draft.definition:
        raise InvalidInput(
            "The definition holds what looks like a secret. Match its shape instead."
        )
    # A guard against secrets has them in its samples, which are redacted before they are stored.
    checked = run_program_checks(draft, incident) if clean != draft else None
    with locked(project) as project:
        message = _quoted_message(project, actor.person, clean.quote)
        source = Source(person=actor.person, incident=redact_all(incident), teaches=bool(message))
        if message:
            source.message, source.conversation = message, message.conversation
            source.quote, source.said_at = clean.quote, message.said_at
            mark_learned(message)
        else:
            source.conversation = current_conversation(project, actor.person, conversation)
            source.conversation.require_undeleted()
            source.message = source.conversation.latest_message()
        gene = propose(actor, project, clean, Gene.Origin.AGENT, [source])
        if checked:
            record_gate(gene, checked)
        return gene


def current_conversation(project: Project, person: User, key: str) -> Conversation:
    """An MCP server is not told its conversation, so the person's latest one stands in for it."""
    latest = Conversation.objects.filter(project=project, person=person, deleted=False)
    found = None if key else latest.order_by("last_at").last()
    return found or open_conversation(project, person, key or f"agent-{uuid.uuid4()}")


def record_reading(message: Message, lasting: Answer, drafts: list[Draft]) -> None:
    with locked(message.project) as project:
        # An agent may have quoted it, or its author erased it, while the judge was thinking.
        rows = Message.objects.filter(pk=message.pk)
        if not rows.filter(read=False).update(read=True):
            return
        for draft in drafts[:MAX_GENES_A_MESSAGE]:
            actor = Actor(message.person, Via.SYSTEM)
            propose(actor, project, draft, Gene.Origin.PERSON, [_source(message, draft, drafts)])
        if len(drafts) > MAX_GENES_A_MESSAGE:
            remark = f"Only the first {MAX_GENES_A_MESSAGE} rules of your message became genes."
            Notice.objects.create(project=project, person=message.person, remark=remark)
        if drafts:
            mark_learned(message)
        elif lasting != Answer.NO:
            undecided = rows.filter(outcome=Message.Outcome.NONE)
            if undecided.update(outcome=Message.Outcome.SUGGESTED) and not message.imported:
                Notice.objects.create(project=project, person=message.person, suggestion=message)


def _source(message: Message, draft: Draft, drafts: list[Draft]) -> Source:
    # With several checks in one message, nothing says which of them the incident broke.
    only_check = [other for other in drafts if other.definition] == [draft]
    return Source(
        person=message.person,
        conversation=message.conversation,
        message=message,
        quote=draft.quote,
        incident=message.incident if only_check else None,
        said_at=message.said_at,
    )


def mark_learned(message: Message) -> None:
    Message.objects.filter(pk=message.pk).update(outcome=Message.Outcome.LEARNED)
    Notice.objects.filter(suggestion=message, told_at=None).delete()
    earlier = Turn.objects.filter(
        conversation=message.conversation_id, created_at__lte=message.created_at
    )
    if corrected := earlier.exclude(message=message).order_by("pk").last():
        Turn.objects.filter(pk=corrected.pk).update(corrected=True)
