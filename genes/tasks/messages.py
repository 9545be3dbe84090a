"""A person's lasting correction becomes a proposal within seconds."""

from genes.actions.answers import answer_in_conversation
from genes.authoring.authors import author_for
from genes.gates import questions
from genes.gates.admission import propose
from genes.language.draft import Draft
from genes.language.replies import parse_answer
from genes.models import Gene, Message, Notice, Source, Turn
from learning.accounts.access import Actor, Via, locked
from learning.jobs import job
from learning.judge.asking import ask
from learning.judge.questions import Answer

MAX_GENES_A_MESSAGE = 20


def _unread(message_id: int) -> Message | None:
    unread = Message.objects.filter(pk=message_id, read=False, project__deleting=False)
    return unread.select_related("project", "person", "conversation").first()


def _leave_to_its_author(message_id: int) -> None:
    """A message that could not be read is offered as a suggestion, not dropped."""
    if message := _unread(message_id):
        _conclude(message, Answer.UNSURE, [])


@job(on_failure=_leave_to_its_author)
def read_message(message_id: int) -> None:
    message = _unread(message_id)
    if message is None:
        return
    spoken = None if message.imported else parse_answer(message.text)
    if spoken and answer_in_conversation(message, spoken):
        _conclude(message, Answer.NO, [])
        return
    lasting = _is_lasting(message)
    drafts = []
    if lasting == Answer.YES:
        drafts = author_for(message.project).write(message.text, message.incident)
    _conclude(message, lasting, drafts)


def _is_lasting(message: Message) -> Answer:
    answer = Answer.YES
    if not message.explicit:
        state = {"message": message.text}
        [answer] = ask(message.project, f"message:{message.pk}", state, [questions.LASTING])
    return Answer.UNSURE if message.imported and answer == Answer.YES else answer


def _conclude(message: Message, lasting: Answer, drafts: list[Draft]) -> None:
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
