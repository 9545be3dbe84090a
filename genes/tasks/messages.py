"""A person's lasting correction becomes a proposal within seconds."""

from genes.actions import teaching
from genes.actions.answers import answer_in_conversation
from genes.gates import questions
from genes.language.replies import parse_answer
from genes.models import Message
from genes.tasks.authors import authoring
from learning.jobs import job
from learning.judge.asking import ask
from learning.judge.questions import Answer


def _unread(message_id: int) -> Message | None:
    unread = Message.objects.filter(pk=message_id, read=False, project__deleting=False)
    return unread.select_related("project", "person", "conversation").first()


def _leave_to_its_author(message_id: int) -> None:
    """A message that could not be read is offered as a suggestion, not dropped."""
    if message := _unread(message_id):
        teaching.record_reading(message, Answer.UNSURE, [])


@job("read_message", on_failure=_leave_to_its_author)
def read_message(message_id: int) -> None:
    message = _unread(message_id)
    if message is None:
        return
    spoken = None if message.imported else parse_answer(message.text)
    if spoken and answer_in_conversation(message, spoken):
        teaching.record_reading(message, Answer.NO, [])
        return
    lasting = _is_lasting(message)
    drafts = []
    if lasting == Answer.YES:
        with authoring(message.project) as author:
            drafts = author.write(message.text, message.incident)
    teaching.record_reading(message, lasting, drafts)


def _is_lasting(message: Message) -> Answer:
    answer = Answer.YES
    if not message.explicit:
        state = {"message": message.text}
        [answer] = ask(message.project, f"message:{message.pk}", state, [questions.LASTING])
    return Answer.UNSURE if message.imported and answer == Answer.YES else answer
