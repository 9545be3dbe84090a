"""What became of each hit. A fix that its person lets stand confirms the guard, with no model."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from django.db.models import Q, QuerySet

from genes.actions.commit import changing
from genes.actions.trial import recount
from genes.language.objections import objects_to
from genes.language.replies import parse_command
from genes.models import Conversation, Dispute, FollowedHit, Gene, Hit, Message, Turn
from genes.protocol.events import HitOutcome
from learning import sql
from learning.accounts.access import SYSTEM, Actor, require_role
from learning.errors import Conflict
from learning.models import Project, Role
from learning.privacy.excerpts import safe_excerpt

Outcome = Hit.Outcome
Reaction = Hit.Reaction
# How long before its report a turn may have begun, if its message is not known.
LONGEST_TURN = timedelta(hours=1)
# What people and agents said about a hit outranks what the checkout saw.
_OVERRIDES = {
    Outcome.LEFT: ["", Outcome.FIXED],
    Outcome.FIXED: ["", Outcome.LEFT],
    Outcome.DISPUTED: ["", Outcome.LEFT, Outcome.FIXED],
    Outcome.ALLOWED: ["", Outcome.LEFT, Outcome.FIXED, Outcome.DISPUTED],
}
_DISPUTED = """SELECT gene_id FROM genes_dispute WHERE project_id = %s AND person_id = %s
AND created_at >= COALESCE((SELECT said_at FROM genes_message WHERE id = %s), %s)"""
# What `note_reaction` would find, for asking along with something else.
AWAITING_REACTION = """
SELECT 1 FROM genes_hit
WHERE project_id = %(project)s AND outcome = 'fixed' AND reaction IN ('', 'elsewhere') AND (
    SELECT person_id = %(person)s AND (reaction = '' OR genes_conversation.key = %(conversation)s)
    FROM genes_turn JOIN genes_conversation ON genes_conversation.id = conversation_id
    WHERE genes_turn.id = turn_id
)"""


def _recount(project: Project, gene_ids: Iterable[int]) -> None:
    if genes := sorted(set(gene_ids)):
        with changing(SYSTEM, project, "Its hits had an outcome") as change:
            for gene_id in genes:
                recount(change, change.gene(gene_id))


def _set_outcome(hits: QuerySet[Hit] | QuerySet[FollowedHit], outcome: Hit.Outcome) -> None:
    hits.filter(outcome__in=_OVERRIDES[outcome]).update(outcome=outcome)


def record_outcomes(turn: Turn, reported: Sequence[HitOutcome]) -> None:
    """An id names the latest hit under it in the conversation."""
    outcomes = {each.id: Outcome(each.outcome) for each in reported}
    named = Q(turn__conversation=turn.conversation_id, key__in=outcomes)
    counted = list(Hit.objects.filter(named).exclude(reaction="").values_list("gene", flat=True))
    for model in Hit, FollowedHit:
        latest = dict(model.objects.filter(named).order_by("pk").values_list("key", "pk"))
        for outcome in {outcomes[key] for key in latest}:
            ids = [pk for key, pk in latest.items() if outcomes[key] == outcome]
            _set_outcome(model.objects.filter(pk__in=ids), outcome)
    _recount(turn.project, counted)


def mark_disputed_hits(turn: Turn) -> None:
    """A dispute is sent in the middle of a turn, before its hit is reported."""
    own = turn.project_id, turn.conversation.person_id
    disputed = sql.rows(_DISPUTED, *own, turn.message_id, turn.created_at - LONGEST_TURN)
    if genes := [gene for (gene,) in disputed]:
        for model in Hit, FollowedHit:
            _set_outcome(model.objects.filter(turn=turn, gene__in=genes), Outcome.DISPUTED)


def mark_last_hits(project: Project, gene: Gene, turns: Q, outcome: Hit.Outcome) -> None:
    """The gene's hits in the last of these turns that had any."""
    model = Hit if gene.project_id == project.pk else FollowedHit
    hits = model.objects.filter(turns, project=project, gene=gene)
    if last := hits.order_by("pk").last():
        _set_outcome(hits.filter(turn=last.turn_id), outcome)
    if gene.project_id == project.pk:
        _recount(project, [gene.pk])


def dispute_hit(
    actor: Actor, project: Project, gene: Gene, reason: str, conversations: Sequence[str] = ()
) -> Dispute:
    """Once a turn for each gene, so that an agent's retries do not count as many objections.

    An MCP server knows only which conversations run in its checkout, so the latest is meant.
    """
    with changing(actor, project, "A hit was disputed") as change:
        require_role(actor, change.project, Role.MEMBER)
        own = Conversation.objects.filter(project=project, person=actor.person, deleted=False)
        own = own.order_by("last_at")
        conversation = own.filter(key__in=conversations).last() or own.last()
        if not gene.is_check:
            raise Conflict(f"{gene.label} is no guard, so it has no hit to dispute.")
        message = conversation.latest_message() if conversation else None
        about = {"project": project, "gene": gene, "person": actor.person, "message": message}
        known = Dispute.objects.filter(**about).first() if message else None
        dispute = known or Dispute(conversation=conversation, **about)
        dispute.reason = safe_excerpt("", reason)
        dispute.save()
        this_turn = Q(turn__conversation=conversation)
        if message:
            this_turn &= Q(created_at__gte=message.created_at)
        mark_last_hits(change.project, gene, this_turn, Outcome.DISPUTED)
        return dispute


def note_reaction(message: Message) -> None:
    """A message in another conversation counts only until one comes in the hit's own."""
    if not message.text or message.imported or message.explicit:
        return
    waiting = Hit.objects.filter(project=message.project_id, outcome=Outcome.FIXED)
    waiting = waiting.filter(
        Q(reaction="", turn__conversation__person=message.person_id)
        | Q(reaction=Reaction.ELSEWHERE, turn__conversation=message.conversation_id)
    )
    hits = list(waiting.select_related("gene", "turn").defer("turn__diff", "turn__reply"))
    for hit in hits:
        hit.reaction = _reaction(message, hit)
    if hits:
        Hit.objects.bulk_update(hits, ["reaction"])
        _recount(message.project, (hit.gene_id for hit in hits))


def _reaction(message: Message, hit: Hit) -> Hit.Reaction:
    assert hit.turn
    is_here = hit.turn.conversation_id == message.conversation_id
    if command := parse_command(message.text):
        is_about_it = hit.gene_id in command.genes or not command.genes
        objects = is_about_it and command.verb not in ("share", "resume")
    else:
        objects = is_here and objects_to(message.text, hit.gene.label)
    return Reaction.OBJECTED if objects else Reaction.ACCEPTED if is_here else Reaction.ELSEWHERE
