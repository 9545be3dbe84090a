"""Storing turns, and clearing them. A turn may be reported in several parts."""

from collections.abc import Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from genes.actions import outcomes
from genes.models import (
    Conversation,
    Dispute,
    Duty,
    Erased,
    FollowedHit,
    GeneSet,
    Hit,
    Message,
    Observation,
    Skill,
    Tree,
    Turn,
)
from genes.protocol.events import MAX_COMMANDS, MAX_DIFF, ReportedHit, TurnEvent
from genes.queries.delivery import reads_turns
from genes.queries.following import genes_from_elsewhere
from learning import sql
from learning.jobs import enqueue
from learning.judge.asking import has_model_judge
from learning.models import Project

# Each list of an event, with the turn's field and the gene's counter that it goes into.
_COUNTED = {
    "delivered": ("told", "deliveries"),
    "ran": ("checks_run", "runs"),
    "unchecked": ("checks_unread", "unchecked_runs"),
}
_SETS = ("in_context", "told", "checks_run", "checks_unread")

_LATEST_TURN = f"""
SELECT id, {", ".join(f"{field}_id" for field in _SETS)} FROM genes_turn
WHERE conversation_id = %s ORDER BY id DESC LIMIT 1"""
_NAMED_TURN = "SELECT * FROM genes_turn WHERE conversation_id = %s AND key = %s"
_MESSAGE = """
SELECT id, said_at, erased FROM genes_message
WHERE project_id = %s AND person_id = %s AND key = %s AND conversation_id = %s"""
_KNOWN_GENES = """
SELECT genes_gene.id, gene_id IS NOT NULL
FROM genes_gene LEFT JOIN genes_wording ON gene_id = genes_gene.id
WHERE genes_gene.project_id = %s AND entry_id IS NOT NULL AND (owner_id IS NULL OR owner_id = %s)"""
_REMIND = """UPDATE "genes_source" SET reminded = TRUE WHERE person_id = %s AND NOT reminded
AND (gene_id IN ({caught}) OR gene_id IN ({told}) AND NOT EXISTS (
SELECT 1 FROM genes_message WHERE genes_message.id = message_id AND conversation_id = %s))"""


def store_turn(conversation: Conversation, event: TurnEvent) -> None:
    project = conversation.project
    latest = sql.first(Turn, _LATEST_TURN, conversation.pk)
    turn = _open_turn(conversation, event, latest)
    known = _known_genes(conversation, event)
    _count(turn, event, set(known), latest)
    if not turn.erased:
        _keep_work(turn, event)
    turn.save()
    _note_skill_loads(project, event.skills_loaded)
    has_hits = _store_hits(turn, event.hits, known)
    if event.hits:
        outcomes.mark_disputed_hits(turn)
    if event.outcomes:
        outcomes.record_outcomes(turn, event.outcomes)
    # Without a model every answer would be "unsure", so it is not asked.
    if has_model_judge() and not turn.erased and (has_hits or turn.work):
        enqueue("review_turn", turn.pk, project)


def _open_turn(conversation: Conversation, event: TurnEvent, latest: Turn | None) -> Turn:
    """An agent is told a rule once, so a new turn starts with what the last one knew."""
    project = conversation.project
    turn = latest and sql.first(Turn, _NAMED_TURN, conversation.pk, event.turn)
    turn = turn or Turn(key=event.turn, in_context_id=latest.in_context_id if latest else None)
    turn.project, turn.conversation = project, conversation
    if event.generation is not None:
        turn.generation = event.generation
    if event.message and turn.message_id is None:
        turn.message = sql.first(
            Message, _MESSAGE, project.pk, conversation.person_id, event.message, conversation.pk
        )
    if event.duty:
        turn.duty = Duty.objects.filter(project=project, pk=event.duty).first()
    if conversation.deleted or (turn.message and turn.message.erased):
        turn.erased = turn.erased or Erased.DELETED
    return turn


def _keep_work(turn: Turn, event: TurnEvent) -> None:
    if reads_turns():
        turn.reply = event.reply or turn.reply
        turn.diff = "\n".join(filter(None, [turn.diff, event.diff]))[:MAX_DIFF]
    turn.commands = [*turn.commands, *event.commands][-MAX_COMMANDS:]
    turn.written = list(dict.fromkeys([*turn.written, *event.written]))[-MAX_COMMANDS:]


def _known_genes(conversation: Conversation, event: TurnEvent) -> dict[int, bool]:
    """The named genes that were ever in force here, and whether each still has its words."""
    named = {hit.gene for hit in event.hits}.union(event.omitted)
    named.update(*(getattr(event, name) for name in _COUNTED))
    if not named:
        return {}
    query = f"{_KNOWN_GENES} AND genes_gene.id IN ({sql.id_list(named)})"
    return dict(sql.rows(query, conversation.project_id, conversation.person_id))


def _add_one(counter: str, genes: set[int]) -> None:
    sql.execute(
        f'UPDATE "genes_gene" SET {counter} = {counter} + 1 WHERE id IN ({sql.id_list(genes)})'
    )


def _count(turn: Turn, event: TurnEvent, known: set[int], latest: Turn | None) -> None:
    """A gene counts once a turn."""
    sets = []
    for name, (field, counter) in _COUNTED.items():
        named = known.intersection(getattr(event, name))
        if named and (new := named - turn.genes_in(field)):
            _add_one(counter, new)
            sets.append(turn.extend(field, new))
    if told := known.intersection(event.delivered):
        sets.append(turn.extend("in_context", told))
    _note_reminded(turn, told, known.intersection(hit.gene for hit in event.hits if not hit.held))
    stored = {getattr(latest, f"{field}_id", None) for field in _SETS}
    if unstored := [each for each in sets if each.pk not in stored]:
        GeneSet.objects.bulk_create(unstored, ignore_conflicts=True)
    if (omitted := known.intersection(event.omitted)) and not turn.omissions:
        turn.omissions = len(omitted)
        _add_one("omissions", omitted)


def _note_reminded(turn: Turn, told: set[int], caught: set[int]) -> None:
    """The client shows the teacher their words at a catch, or in a later conversation."""
    query = _REMIND.format(caught=sql.id_list(caught) or "NULL", told=sql.id_list(told) or "NULL")
    if (told or caught) and sql.execute(query, turn.conversation.person_id, turn.conversation_id):
        Tree.outdate_views(turn.project)


def _store_hits(turn: Turn, reported: Sequence[ReportedHit], known: dict[int, bool]) -> bool:
    """Whether any was of the project's own genes."""
    person = turn.conversation.person_id
    verdict = "" if has_model_judge() else Hit.Verdict.UNSURE
    own = [
        Hit(
            verdict=verdict,
            held_for_id=person if hit.held and known[hit.gene] and not turn.erased else None,
            **_fields_of(turn, hit, with_text=known[hit.gene]),
        )
        for hit in reported
        if hit.gene in known
    ]
    Hit.objects.bulk_create(own, ignore_conflicts=True)
    if others := [hit for hit in reported if hit.gene not in known]:
        followed = genes_from_elsewhere(turn.project, turn.conversation.person)
        ids = set(followed.filter(pk__in=[hit.gene for hit in others]).values_list("pk", flat=True))
        rows = [FollowedHit(**_fields_of(turn, hit)) for hit in others if hit.gene in ids]
        FollowedHit.objects.bulk_create(rows, ignore_conflicts=True)
    return bool(own)


def _fields_of(turn: Turn, hit: ReportedHit, *, with_text: bool = True) -> dict[str, object]:
    fields = {"project": turn.project, "turn": turn, "gene_id": hit.gene, "key": hit.id}
    text = {"path": hit.path, "excerpt": hit.excerpt} if with_text and not turn.erased else {}
    return {"line": hit.line, **fields, **text}


def _note_skill_loads(project: Project, names: Sequence[str]) -> None:
    if names:
        skills = Skill.objects.filter(project=project).select_related("project").defer("files")
        loaded = [skill.pk for skill in skills if skill.name in names]
        Skill.objects.filter(pk__in=loaded).update(last_loaded_at=timezone.now())


def clear_turns(turns: QuerySet[Turn], why: Erased) -> None:
    Hit.objects.filter(turn__in=turns).update(excerpt="", path="", held_for=None)
    FollowedHit.objects.filter(turn__in=turns).update(excerpt="", path="")
    turns.update(reply="", diff="", commands=[], written=[], erased=why)


def clear_disputes(which: Q) -> int:
    return Dispute.objects.filter(which).exclude(reason="").update(reason="")


def free_old_turns(project: Project, cutoff: datetime) -> None:
    """A turn that is evidence of nothing goes; its genes keep their counts."""
    old = Turn.objects.filter(project=project, created_at__lt=cutoff, duty=None)
    evidence = (
        Exists(model.objects.filter(turn=OuterRef("pk")))
        for model in (Hit, FollowedHit, Observation)
    )
    empty = old.filter(*(~exists for exists in evidence), corrected=False)
    freed = empty.only("pk").delete()[0]
    freed += old.exclude(**dict.fromkeys(_SETS)).update(**dict.fromkeys(_SETS))
    if freed:
        unused = (~Exists(Turn.objects.filter(**{field: OuterRef("pk")})) for field in _SETS)
        GeneSet.objects.filter(*unused, project=project).only("pk").delete()
