"""A person's lasting correction becomes a proposal within seconds."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from genes.actions.answers import answer_in_conversation
from genes.actions.commands import apply_command
from genes.actions.reading import record_reading
from genes.authoring.base import Reading
from genes.gates import questions
from genes.language.replies import parse_answer, parse_command
from genes.models import Message
from genes.queries.reading import context_of, words_of
from genes.tasks.authors import authoring
from learning.jobs import RetryLater, job
from learning.judge.asking import ask
from learning.judge.questions import Answer

UNDO_WAITS_FOR = timedelta(minutes=15)


def _unread(message_id: int) -> Message | None:
    unread = Message.objects.filter(pk=message_id, read=False, project__deleting=False)
    return unread.select_related("project", "person", "conversation").first()


def _leave_to_its_author(message_id: int) -> None:
    """A message that could not be read is offered as a suggestion, not dropped."""
    if message := _unread(message_id):
        message.marked = False
        record_reading(message, Reading(), suggest=True)


@job("read_message", on_failure=_leave_to_its_author)
def read_message(message_id: int) -> None:
    message = _unread(message_id)
    if message is None:
        return
    if not message.imported and (command := parse_command(message.text)):
        if command.verb == "undo" and _is_still_learning(message):
            raise RetryLater("What is to be undone is still being learned.", seconds=1)
        apply_command(message, command)
        return
    if not message.imported and _obey(message):
        message.marked = False
        record_reading(message, Reading())
        return
    lasting, reading = _is_lasting(message), Reading()
    has_reader = bool(settings.AUTHOR_MODEL) and (message.invited or lasting == Answer.UNSURE)
    if not message.unconfirmed_import and (lasting == Answer.YES or has_reader):
        context = context_of(message) if settings.AUTHOR_MODEL else words_of(message)
        with authoring(message.project) as author:
            reading = author.read(context, is_rule=lasting == Answer.YES)
    record_reading(message, reading, suggest=lasting != Answer.NO and not reading.by_model)


def _is_still_learning(message: Message) -> bool:
    earlier = Message.objects.filter(
        project=message.project, person=message.person, probable=True, pk__lt=message.pk
    )
    return earlier.filter(read=False, said_at__gte=timezone.now() - UNDO_WAITS_FOR).exists()


def _obey(message: Message) -> bool:
    """Whether the message was meant for GeneTree itself."""
    spoken = parse_answer(message.text)
    return bool(spoken and answer_in_conversation(message, spoken))


def _is_lasting(message: Message) -> Answer:
    if message.marked:
        return Answer.YES
    state = {"message": message.text}
    [answer] = ask(message.project, f"message:{message.pk}", state, [questions.LASTING])
    return answer
