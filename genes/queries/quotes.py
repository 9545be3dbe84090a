"""Finding the person's recorded words that an agent says it acts on."""

from collections.abc import Sequence
from datetime import timedelta
from zoneinfo import ZoneInfo

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from genes.models import Conversation, Message, Source
from genes.protocol.proposals import PersonsWords
from learning.errors import InvalidInput
from learning.models import Project
from learning.privacy.redaction import redact

QUOTABLE_MESSAGES = 5
QUOTABLE_FOR = timedelta(days=1)
# A shorter part is in almost any message, so it would prove nothing.
SHORTEST_QUOTE_BYTES = 8
NOT_THEIR_WORDS = (
    f"`quote` must be copied exactly from one of the person's last {QUOTABLE_MESSAGES} messages "
    "in this conversation."
)


def latest_conversation(project: Project, person: User) -> Conversation | None:
    own = Conversation.objects.filter(project=project, person=person, deleted=False)
    return own.order_by("last_at").last()


def recorded_words(
    project: Project, person: User, quote: str, conversations: Sequence[str] = ()
) -> Source | None:
    """An unsaved source, if one of these conversations ends with the words.

    An MCP server knows only which conversations are running in its checkout, and a caller that
    names none means the person's latest.
    """
    words = " ".join(quote.split())
    if conversations:
        meant = list(
            Conversation.objects.filter(project=project, person=person, key__in=conversations)
        )
    else:
        meant = list(filter(None, [latest_conversation(project, person)]))
    for message in (message for conversation in meant for message in _quotable(conversation)):
        said = " ".join(message.text.split())
        if words == said or (len(words.encode()) >= SHORTEST_QUOTE_BYTES and words in said):
            return Source.quoting(message, quote)
    return None


def _quotable(conversation: Conversation) -> QuerySet[Message]:
    recent = conversation.messages.filter(
        imported=False, said_at__gte=timezone.now() - QUOTABLE_FOR
    )
    return recent.exclude(text="").order_by("-pk")[:QUOTABLE_MESSAGES]


def required_words(project: Project, person: User, words: PersonsWords) -> Source:
    source = recorded_words(project, person, redact(words.quote), words.conversations)
    if source is None:
        raise InvalidInput(NOT_THEIR_WORDS)
    return source


def zone_of(source: Source | None) -> ZoneInfo:
    return ZoneInfo(source.message.time_zone if source and source.message else "UTC")
