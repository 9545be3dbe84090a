"""How a person's words enter: a message, the form, or a suggestion that they confirm."""

import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import F, Max
from django.utils import timezone

from genes.actions.outcomes import AWAITING_REACTION, note_reaction
from genes.language.author import draft_genes
from genes.language.origin import persons_words
from genes.language.replies import parse_answer, parse_command
from genes.language.triage import Triage, triage
from genes.models import Conversation, Message
from genes.protocol.events import NewMessage
from genes.queries.quotes import latest_conversation
from learning import sql
from learning.accounts.access import Actor, locked, require_role
from learning.errors import Conflict, InvalidInput, NotFound, TooLarge
from learning.jobs import enqueue
from learning.judge.asking import has_model_judge
from learning.models import Project, Role
from learning.privacy.redaction import redact, redact_all

MAX_MESSAGE = 50_000
NO_RULE = "There is no rule in that which makes sense on its own. Write it as a whole sentence."
# The last two are seldom true, and only then is more asked.
_BEFORE_STORING = f"""SELECT
(SELECT id FROM genes_conversation
    WHERE project_id = %(project)s AND person_id = %(person)s AND key = %(conversation)s),
EXISTS (SELECT 1 FROM genes_message
    WHERE project_id = %(project)s AND created_at >= %(now)s),
EXISTS ({AWAITING_REACTION})"""
_CONTINUE = 'UPDATE "genes_conversation" SET last_at = %s, deleted = FALSE WHERE id = %s'


@dataclass(frozen=True)
class Said:
    """A message that is ready to store. Making one is the slow part, so it needs no lock."""

    fields: dict[str, Any]
    age: timedelta = timedelta()

    @property
    def is_for_genetree(self) -> bool:
        """It is plainly a rule, a command or an answer."""
        return bool(self.fields.get("probable") or self.fields["imported"])

    @classmethod
    def of(
        cls,
        prompt: str,
        *,
        explicit: bool = False,
        imported: bool = False,
        incident: dict[str, Any] | None = None,
        time_zone: str = "UTC",
        age: float = 0,
    ) -> "Said":
        if len(prompt) > MAX_MESSAGE:
            raise TooLarge(f"A message is at most {MAX_MESSAGE:,} characters.")
        text = redact(persons_words(prompt))
        fields = {"text": text, "imported": imported, "time_zone": time_zone}
        fields["explicit"] = explicit and not imported
        fields |= {"incident": redact_all(incident), **_first_look(text, explicit, imported)}
        return cls(fields, timedelta(seconds=age))

    @classmethod
    def of_message(cls, sent: NewMessage) -> "Said":
        facts = sent.model_dump(include={"explicit", "imported", "incident", "age"})
        return cls.of(sent.text, time_zone=sent.timezone, **facts)


def _first_look(text: str, explicit: bool, imported: bool) -> dict[str, bool]:
    """Most messages plainly hold nothing, and need no job."""
    if not text:
        return {"read": True}
    if not imported and parse_command(text):
        return {"probable": True}
    found = Triage(marked=True) if explicit else triage(text)
    marked = found.marked
    invited = marked or found.invite
    has_model = has_model_judge() or (invited and bool(settings.AUTHOR_MODEL))
    probable = marked or found.rule or (invited and has_model) or bool(parse_answer(text))
    return {
        "marked": marked,
        "invited": invited and not imported,
        "probable": probable and not imported,
        "read": not (probable or found.suggest or has_model),
    }


def find_conversation(project: Project, person: User, key: str) -> Conversation | None:
    if found := sql.find(Conversation, project_id=project.pk, person_id=person.pk, key=key):
        found.project, found.person = project, person
    return found


def open_conversation(project: Project, person: User, key: str, host: str = "") -> Conversation:
    found = find_conversation(project, person, key)
    return found or start_conversation(project, person, key, host)


def start_conversation(project: Project, person: User, key: str, host: str) -> Conversation:
    conversation = Conversation(project=project, person=person, key=key, host=host)
    sql.insert(conversation)
    return conversation


def _arrival_time(project: Project) -> datetime:
    """A later statement beats an earlier one, even if the clock has stepped back between them."""
    now = timezone.now()
    later = Message.objects.filter(project=project, created_at__gte=now)
    last: datetime | None = later.aggregate(last=Max("created_at"))["last"]
    return last + timedelta(microseconds=1) if last else now


def store_message(
    project: Project, person: User, conversation: str, key: str, said: Said, host: str = ""
) -> None:
    """The same key again adds nothing."""
    now = timezone.now()
    [(conversation_id, is_clock_behind, awaits_reaction)] = sql.rows(
        _BEFORE_STORING, project=project.pk, person=person.pk, conversation=conversation, now=now
    )
    if conversation_id is None:
        if find_message(project, person, key):
            return
        conversation_id = start_conversation(project, person, conversation, host).pk
    if is_clock_behind:
        now = _arrival_time(project)
    message = Message(
        project=project,
        person=person,
        conversation_id=conversation_id,
        key=key,
        created_at=now,
        said_at=now - said.age,
        **said.fields,
    )
    if not sql.insert(message, if_new=True):
        return
    sql.execute(_CONTINUE, now, conversation_id)
    if not message.read:
        enqueue("read_message", message.pk, project)
    if awaits_reaction:
        note_reaction(message)


def find_message(project: Project, person: User, key: str) -> Message | None:
    return sql.find(Message, project_id=project.pk, person_id=person.pk, key=key)


def record_message(
    actor: Actor, project: Project, conversation: str, key: str, said: Said
) -> Message:
    with locked(project) as project:
        require_role(actor, project, Role.MEMBER)
        store_message(project, actor.person, conversation, key, said)
        return Message.objects.get(project=project, person=actor.person, key=key)


def teach(actor: Actor, project: Project, text: str) -> Message:
    """States a rule outright, as the form on the tree does."""
    if not text.strip():
        raise InvalidInput("Write the rule first.")
    said = Said.of(text, explicit=True)
    if not settings.AUTHOR_MODEL and not draft_genes(
        said.fields["text"], explicit=True, now=timezone.now()
    ):
        raise InvalidInput(NO_RULE)
    key = f"form-{uuid.uuid4()}"
    return record_message(actor, project, key, key, said)


def answer_suggestion(actor: Actor, message: Message, *, is_rule: bool) -> None:
    with locked(message.project) as project:
        own = Message.objects.filter(pk=message.pk, person=actor.person)
        if not own.exists():
            raise NotFound("There is no such message.")
        require_role(actor, project, Role.MEMBER)
        if not own.filter(outcome=Message.Outcome.SUGGESTED).update(outcome=Message.Outcome.NONE):
            raise Conflict("This suggestion was already answered.")
        if is_rule:
            # What was imported was meant for the team; words from a conversation stay private.
            own.update(
                marked=True, read=False, said_at=_arrival_time(project), explicit=F("imported")
            )
            enqueue("read_message", message.pk, project)


def current_conversation(project: Project, person: User, key: str) -> Conversation:
    """An MCP server is not told its conversation, so the person's latest one stands in for it."""
    found = None if key else latest_conversation(project, person)
    return found or open_conversation(project, person, key or f"agent-{uuid.uuid4()}")
