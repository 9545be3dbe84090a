from ninja import Router, Schema, Status

from genes.actions import erasure, teaching
from genes.models import Gene, Message
from genes.protocol.events import NewMessage
from learning.accounts.access import get_project
from learning.api import ApiRequest, Text
from learning.errors import NotFound
from learning.models import Role

router = Router(tags=["messages"])


class MessageOut(Schema):
    id: str
    settled: bool
    outcome: Message.Outcome
    genes: list[int]


def _message_out(message: Message) -> MessageOut:
    genes = list(Gene.objects.filter(sources__message=message).distinct().order_by("pk"))
    return MessageOut(
        id=message.key,
        settled=message.read and all(gene.settled for gene in genes),
        outcome=Message.Outcome(message.outcome),
        genes=[gene.pk for gene in genes],
    )


@router.post("/projects/{slug}/messages", response={202: MessageOut})
def send_message(request: ApiRequest, slug: str, body: NewMessage) -> Status[MessageOut]:
    """Stores a person's message. The same `id` again adds nothing."""
    project = get_project(request.auth, slug, Role.MEMBER)
    message = teaching.record_message(
        request.auth, project, body.conversation, body.id, teaching.Said.of_message(body)
    )
    return Status(202, _message_out(message))


@router.get("/projects/{slug}/messages/{path:id}", response=MessageOut)
def show_message(request: ApiRequest, slug: str, id: Text) -> MessageOut:
    """What came of one of your own messages. `settled`: the first three gates are done."""
    project = get_project(request.auth, slug)
    message = teaching.find_message(project, request.auth.person, id)
    if message is None:
        raise NotFound("There is no such message.")
    return _message_out(message)


@router.delete("/projects/{slug}/conversations/{path:conversation}", response={204: None})
def delete_conversation(request: ApiRequest, slug: str, conversation: Text) -> Status[None]:
    """Erases one of your own conversations, and what came from it."""
    project = get_project(request.auth, slug)
    found = teaching.find_conversation(project, request.auth.person, conversation)
    if found is None:
        raise NotFound("There is no such conversation.")
    erasure.delete_conversation(request.auth, found)
    return Status(204, None)
