"""Storing turns, and clearing them. A turn may be reported in several parts."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Q, QuerySet
from django.utils import timezone

from genes.actions import outcomes
from genes.actions.teaching import start_conversation
from genes.models import (
    Conversation,
    Dispute,
    Duty,
    Erased,
    FollowedHit,
    GeneSet,
    Hit,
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

# Each list of an event, with the turn's set and the gene's counter that it goes into.
_COUNTED = {
    "delivered": ("told", "deliveries"),
    "ran": ("checks_run", "runs"),
    "unchecked": ("checks_unread", "unchecked_runs"),
}
_COUNTERS = (*(counter for _, counter in _COUNTED.values()), "omissions")

# The conversation, with what it already holds of this turn, its message and the turn before.
_EARLIER = f"""
SELECT own.id, own.deleted, named.id, message.id, message.erased, known.genes,
    {", ".join(f"latest.{field}_id" for field in Turn.GENE_SETS)}
FROM genes_conversation AS own
LEFT JOIN genes_turn AS named ON named.conversation_id = own.id AND named.key = %(turn)s
LEFT JOIN genes_message AS message ON message.project_id = %(project)s
    AND message.person_id = %(person)s AND message.key = %(message)s
    AND message.conversation_id = own.id
LEFT JOIN genes_turn AS latest
    ON latest.id = (SELECT MAX(id) FROM genes_turn WHERE conversation_id = own.id)
LEFT JOIN genes_geneset AS known ON known.digest = latest.in_context_id
WHERE own.project_id = %(project)s AND own.person_id = %(person)s AND own.key = %(conversation)s"""
_KNOWN_GENES = """
SELECT id, (SELECT TRUE FROM genes_wording WHERE gene_id = genes_gene.id), (
    SELECT TRUE FROM genes_source
    WHERE gene_id = genes_gene.id AND person_id = %(person)s AND NOT reminded LIMIT 1
) FROM genes_gene WHERE id IN %(genes)s AND project_id = %(project)s
AND entry_id IS NOT NULL AND (owner_id IS NULL OR owner_id = %(person)s)"""
_COUNT = f"""UPDATE "genes_gene"
SET {", ".join(f"{name} = {name} + %({name})s" for name in _COUNTERS)} WHERE id IN %(genes)s"""
_REMIND = """UPDATE "genes_source" SET reminded = TRUE
WHERE gene_id IN %(genes)s AND person_id = %(person)s AND NOT reminded AND (
    gene_id IN %(caught)s OR NOT EXISTS (
        SELECT 1 FROM genes_message WHERE id = message_id AND conversation_id = %(conversation)s
    )
)"""


class _Known(NamedTuple):
    """The genes of a report that were ever in force here for its person."""

    ids: set[int]
    worded: set[int]
    """Their words are not erased."""
    unreminded: set[int]
    """The person taught them, and has not been shown their words since."""


def store_turn(project: Project, person: User, host: str, event: TurnEvent) -> None:
    turn, stored_sets = _open_turn(project, person, host, event)
    known = _known_genes(turn.conversation, event)
    for gene_set in _count(turn, event, known.ids):
        if gene_set.pk not in stored_sets:
            sql.insert(gene_set, if_new=True)
            stored_sets.add(gene_set.pk)
    if not turn.erased:
        _keep_work(turn, event)
    if turn.pk:
        turn.save()
    else:
        sql.insert(turn)
    _note_reminded(turn, event, known.unreminded)
    _note_skill_loads(project, set(event.skills_loaded))
    if event.hits:
        _store_hits(turn, event.hits, known)
        outcomes.mark_disputed_hits(turn)
    if event.outcomes:
        outcomes.record_outcomes(turn, event.outcomes)
    # Without a model every answer would be "unsure", so it is not asked.
    has_hits = any(hit.gene in known.ids for hit in event.hits)
    if has_model_judge() and not turn.erased and (has_hits or turn.work):
        enqueue("review_turn", turn.pk, project)


def _open_turn(
    project: Project, person: User, host: str, event: TurnEvent
) -> tuple[Turn, set[str]]:
    """The turn, and the digests of some sets that are stored already."""
    keys = {"conversation": event.conversation, "turn": event.turn, "message": event.message}
    found = sql.rows(_EARLIER, project=project.pk, person=person.pk, **keys)
    if not found:
        start_conversation(project, person, event.conversation, host)
        return _open_turn(project, person, host, event)
    conversation_id, is_deleted, turn_id, message_id, is_erased, in_context, *digests = found[0]
    turn = Turn.objects.get(pk=turn_id) if turn_id else Turn(key=event.turn)
    turn.project = project
    turn.conversation = Conversation(
        pk=conversation_id, project=project, person=person, key=event.conversation
    )
    if in_context and not turn_id:
        # An agent is told a rule once, so a new turn starts with what the last one knew.
        turn.in_context = GeneSet(digest=digests[0], genes=json.loads(in_context))
    if event.generation is not None:
        turn.generation = event.generation
    turn.message_id = turn.message_id or message_id
    if event.duty:
        turn.duty = Duty.objects.filter(project=project, pk=event.duty).first()
    if is_deleted or is_erased:
        turn.erased = turn.erased or Erased.DELETED
    return turn, set(digests)


def _keep_work(turn: Turn, event: TurnEvent) -> None:
    if reads_turns():
        turn.reply = event.reply or turn.reply
        turn.diff = "\n".join(filter(None, [turn.diff, event.diff]))[:MAX_DIFF]
    turn.commands = [*turn.commands, *event.commands][-MAX_COMMANDS:]
    turn.written = list(dict.fromkeys([*turn.written, *event.written]))[-MAX_COMMANDS:]


def _known_genes(conversation: Conversation, event: TurnEvent) -> _Known:
    named = {hit.gene for hit in event.hits}.union(event.omitted)
    named.update(*(getattr(event, name) for name in _COUNTED))
    own = {"project": conversation.project_id, "person": conversation.person_id}
    rows = sql.rows(_KNOWN_GENES, genes=named, **own) if named else []
    return _Known(
        {gene for gene, _, _ in rows},
        {gene for gene, is_worded, _ in rows if is_worded},
        {gene for gene, _, is_unreminded in rows if is_unreminded},
    )


def _count(turn: Turn, event: TurnEvent, known: set[int]) -> list[GeneSet]:
    """A gene counts once a turn. Returns the sets that the turn has gained, unsaved."""
    gained, counted = [], {}
    for name, (field, counter) in _COUNTED.items():
        named = known.intersection(getattr(event, name))
        if named and (new := named - turn.genes_in(field)):
            counted[counter] = new
            gained.append(turn.extend(field, new))
    if "deliveries" in counted and not counted["deliveries"] <= turn.genes_in("in_context"):
        gained.append(turn.extend("in_context", counted["deliveries"]))
    if (omitted := known.intersection(event.omitted)) and not turn.omissions:
        turn.omissions, counted["omissions"] = len(omitted), omitted
    _add_one(counted)
    return gained


def _add_one(genes_by_counter: dict[str, set[int]]) -> None:
    """Each row is written once, however many of its counters rise."""
    alike = defaultdict(set)
    for gene in set().union(*genes_by_counter.values()):
        alike[tuple(int(gene in genes_by_counter.get(name, ())) for name in _COUNTERS)].add(gene)
    for steps, genes in alike.items():
        sql.execute(_COUNT, genes=genes, **dict(zip(_COUNTERS, steps, strict=True)))


def _note_reminded(turn: Turn, event: TurnEvent, unreminded: set[int]) -> None:
    """The client shows the teacher their words at a catch, or in a later conversation."""
    caught = unreminded.intersection(hit.gene for hit in event.hits if not hit.held)
    genes = caught | unreminded.intersection(event.delivered)
    own = {"person": turn.conversation.person_id, "conversation": turn.conversation_id}
    if genes and sql.execute(_REMIND, genes=genes, caught=caught, **own):
        Tree.outdate_views(turn.project)


def _store_hits(turn: Turn, reported: Sequence[ReportedHit], known: _Known) -> None:
    person = turn.conversation.person_id
    verdict = "" if has_model_judge() else Hit.Verdict.UNSURE
    for hit in (hit for hit in reported if hit.gene in known.ids):
        has_words = hit.gene in known.worded
        held_for = person if hit.held and has_words and not turn.erased else None
        fields = _fields_of(turn, hit, with_text=has_words)
        sql.insert(Hit(verdict=verdict, held_for_id=held_for, **fields), if_new=True)
    if others := [hit for hit in reported if hit.gene not in known.ids]:
        followed = genes_from_elsewhere(turn.project, turn.conversation.person)
        ids = set(followed.filter(pk__in=[hit.gene for hit in others]).values_list("pk", flat=True))
        rows = [FollowedHit(**_fields_of(turn, hit)) for hit in others if hit.gene in ids]
        FollowedHit.objects.bulk_create(rows, ignore_conflicts=True)


def _fields_of(turn: Turn, hit: ReportedHit, *, with_text: bool = True) -> dict[str, object]:
    fields = {"project": turn.project, "turn": turn, "gene_id": hit.gene, "key": hit.id}
    text = {"path": hit.path, "excerpt": hit.excerpt} if with_text and not turn.erased else {}
    return {"line": hit.line, **fields, **text}


def _note_skill_loads(project: Project, names: set[str]) -> None:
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
