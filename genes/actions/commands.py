"""Carrying out a person's "allow G12", "pause", "stop G12" and the like."""

from collections.abc import Callable
from datetime import timedelta

from django.db import transaction
from django.db.models import Q

from genes.actions import notices
from genes.actions.change import Change
from genes.actions.commit import changing
from genes.actions.outcomes import mark_last_hits
from genes.actions.sharing import share_gene
from genes.actions.trial import recount
from genes.actions.undo import undo_last
from genes.actions.withdrawal import stop_for_person
from genes.language.replies import SpokenCommand, refusal_of
from genes.models import Gene, Hit, Message, RuleException, Tree
from genes.queries.genes import get_gene, get_own_gene
from genes.queries.trial import only_asks
from learning.accounts.access import Actor, Via, require_role
from learning.errors import Conflict, GeneTreeError, NotAllowed
from learning.models import Role

Kind = RuleException.Kind
# An allowance is about a hit that the person has just seen.
ALLOWS_HITS_OF_LAST = timedelta(hours=12)


def apply_command(message: Message, command: SpokenCommand) -> None:
    # A client applies these itself, also with the server down, and says what came of them.
    is_announced = message.conversation.host and command.verb in ("allow", "pause", "resume")
    actor = Actor(message.person, Via.AGENT_TOKEN)
    with changing(actor, message.project, f"Someone said “{command.verb}”") as change:
        if not Message.objects.filter(pk=message.pk, read=False).update(read=True):
            return
        for gene_id in command.genes or [None]:
            if (line := _attempt(change, message, command, gene_id)) and not is_announced:
                notices.reply_to(message, line)


def _attempt(change: Change, message: Message, command: SpokenCommand, gene_id: int | None) -> str:
    try:
        with transaction.atomic():
            require_role(change.actor, change.project, Role.MEMBER)
            if command.verb == "undo":
                return undo_last(change, message)
            if gene_id is None:
                return _pause(change, message, command, None)
            gene = get_gene(change.actor, change.project, gene_id, followed=True)
            return _VERBS[command.verb](change, message, command, gene)
    except GeneTreeError as refusal:
        return f"{refusal_of(command.verb, gene_id)} {refusal}"


def _require_unlocked(gene: Gene) -> None:
    if gene.locked:
        raise NotAllowed("An admin has locked it.")


def _record(change: Change, message: Message, gene: Gene | None, **fields: object) -> None:
    RuleException.objects.create(
        project=change.project,
        person=message.person,
        gene=gene,
        created_at=message.said_at,
        **fields,
    )


def _allow(change: Change, message: Message, command: SpokenCommand, gene: Gene) -> str:
    if not (gene.is_check and gene.in_force):
        raise Conflict("It is no guard in force, so it has no hit to allow.")
    if not only_asks(gene):
        _require_unlocked(gene)
    _record(change, message, gene, kind=Kind.ALLOW)
    period = (message.said_at - ALLOWS_HITS_OF_LAST, message.created_at)
    theirs = Q(turn__conversation__person=message.person, created_at__range=period)
    mark_last_hits(change.project, gene, theirs, Hit.Outcome.ALLOWED)
    return ""


def _pause(change: Change, message: Message, command: SpokenCommand, gene: Gene | None) -> str:
    """Or resumes."""
    if gene and command.verb == "pause":
        _require_unlocked(gene)
    until = message.said_at + timedelta(seconds=command.seconds) if command.seconds else None
    _record(change, message, gene, kind=Kind(command.verb), until=until)
    Tree.outdate_views(change.project)
    if gene and gene.project_id == change.project.pk:
        recount(change, change.gene(gene.pk))
    return ""


def _own(change: Change, gene: Gene) -> Gene:
    return change.gene(get_own_gene(change.actor, change.project, gene.pk).pk)


def _stop(change: Change, message: Message, command: SpokenCommand, gene: Gene) -> str:
    return stop_for_person(change, _own(change, gene))


def _share(change: Change, message: Message, command: SpokenCommand, gene: Gene) -> str:
    share_gene(change, _own(change, gene))
    return f"{gene.label} is shared with the team, with your words. Say “undo” to take that back."


_VERBS: dict[str, Callable[[Change, Message, SpokenCommand, Gene], str]] = {
    "allow": _allow,
    "pause": _pause,
    "resume": _pause,
    "stop": _stop,
    "share": _share,
}
