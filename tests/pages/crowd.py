"""Many rows at once, shaped as a month of real use leaves them, for query counts and timing."""

import uuid
from datetime import timedelta
from itertools import islice

from django.db import transaction
from django.db.models import Count, Sum
from django.utils import timezone

from genes import models as rows
from genes.models import Gene
from genes.views.evidence import day_of
from learning.models import Approval, AuditEntry, Judgment
from learning.pipeline.models import Experience, Reward, RewardDay, Target
from learning.projects import create_project
from tests.support.tree import banned_call

KINDS = ("guard", "skill", "lesson", "guard", "skill")
STATES = ("active",) * 6 + ("on_trial",) * 3 + ("retired", "did_not_pass")
QUESTIONS = ("lasting", "real_hit", "relevant", "followed", "duplicate")


def _store(model, made):
    made, stored = iter(made), []
    while batch := list(islice(made, 5000)):
        stored += [row.pk for row in model.objects.bulk_create(batch)]
    return stored


def _spread(count):
    """Each number with a moment, from 30 days ago until now."""
    now, month = timezone.now(), timedelta(days=30)
    return ((n, now - month * (1 - (n + 1) / count)) for n in range(count))


@transaction.atomic
def add_crowd(cast, *, projects, genes, turns, ledger_rows):
    """Fills the cast's project, and adds small ones. A turn has a message and two judgments."""
    for _ in range(projects):
        project = create_project(cast.admin.actor, f"team-{uuid.uuid4().hex[:8]}")
        _fill(project, cast.admin.user, min(genes, 10), min(turns, 100))
    _fill(cast.project, cast.admin.user, genes, turns)
    _add_ledger(Target.objects.get(project=cast.project, name="support"), ledger_rows)


def _fill(project, person, gene_count, turn_count):
    genes = _add_genes(project, gene_count)
    messages = _add_work(project, person, genes, turn_count)
    _store(
        rows.Source,
        (
            rows.Source(
                project=project,
                gene=gene,
                person=person,
                quote=f"rule {n}",
                created_at=moment,
                said_at=moment,
                message_id=messages[n % len(messages)],
            )
            for (n, moment), gene in zip(_spread(len(genes)), genes, strict=True)
        ),
    )
    _add_decisions(project, genes)
    rows.Checkout.objects.create(
        project=project,
        person=person,
        key=uuid.uuid4(),
        host="claude",
        last_event_at=timezone.now(),
    )
    rows.SystemRecord.objects.create(project=project, origin="tool", summary="A tool timed out.")


def _add_genes(project, count):
    genes = Gene.objects.bulk_create(
        Gene(
            project=project,
            kind=KINDS[n % len(KINDS)],
            state=(state := STATES[n % len(STATES)]),
            cause={"retired": "replaced", "did_not_pass": "samples"}.get(state, ""),
            origin="person",
            verified=True,
            level=n % 4,
            created_at=moment,
        )
        for n, moment in _spread(count)
    )
    _store(rows.Wording, (_wording(gene, n) for n, gene in enumerate(genes)))
    tree = rows.Tree.of(project)
    generations = rows.Generation.objects.bulk_create(
        rows.Generation(project=project, number=tree.generation + n + 1, reason="Approved")
        for n in range(count)
    )
    rows.Tree.objects.filter(pk=tree.pk).update(generation=tree.generation + count)
    entries = rows.Entry.objects.bulk_create(
        rows.Entry(project=project, generation=made, gene=gene, state=gene.state, everyone=True)
        for made, gene in zip(generations, genes, strict=True)
    )
    for n, (gene, entry) in enumerate(zip(genes, entries, strict=True)):
        gene.entry = entry
        gene.parent = genes[n - 5] if n >= 5 and genes[n - 5].state == "retired" else None
    Gene.objects.bulk_update(genes, ["entry", "parent"], 500)
    return genes


def _wording(gene, n):
    words = banned_call(f"legacy_helper_{n}") if gene.is_check else {}
    words.pop("kind", None)
    sentence = f"When you change module {n}, update its changelog and run its tests first."
    return rows.Wording(project=gene.project, gene=gene, **{"sentence": sentence} | words)


def _add_work(project, person, genes, count):
    own = {"project": project, "person": person}
    talks = _store(
        rows.Conversation,
        (rows.Conversation(key=uuid.uuid4(), last_at=at, **own) for _, at in _spread(count // 10)),
    )
    messages = _store(
        rows.Message,
        (
            rows.Message(
                conversation_id=talks[n // 10],
                key=uuid.uuid4(),
                text=f"Please do task {n}.",
                read=True,
                outcome="none" if n % 200 else "suggested",
                created_at=at,
                **own,
            )
            for n, at in _spread(count)
        ),
    )
    turns = _store(
        rows.Turn,
        (
            rows.Turn(project=project, conversation_id=talks[n // 10], key=n, created_at=at)
            for n, at in _spread(count)
        ),
    )
    guards = list(Gene.objects.filter(project=project, kind="guard").order_by("pk")[:20])
    _store(
        rows.Hit,
        (
            rows.Hit(
                project=project,
                gene=guards[n % len(guards)],
                turn_id=turns[n],
                key=n,
                path="app.py",
                excerpt="legacy()",
                verdict="real",
                created_at=at,
            )
            for n, at in _spread(count // 5)
        ),
    )
    _store(
        Judgment,
        (
            Judgment(
                project=project,
                subject=genes[n % len(genes)].subject,
                model="built-in",
                question=QUESTIONS[n % 5],
                answer=Judgment.Answer.values[n % 3],
                milliseconds=n % 7,
                created_at=at,
            )
            for n, at in _spread(2 * count)
        ),
    )
    return messages


def _add_decisions(project, genes):
    about = [{"project": project, "subject_kind": "gene", "subject_id": g.pk} for g in genes]
    _store(AuditEntry, (AuditEntry(action="moved", via="system", **of) for of in about * 5))
    on_trial = [n for n, gene in enumerate(genes) if gene.state == "on_trial"]
    _store(Approval, (Approval(revision="1", earned=bool(n % 2), **about[n]) for n in on_trial))
    _store(
        rows.Invitation,
        (
            rows.Invitation(
                project=project,
                kind="retire",
                cause="no_effect",
                topic=gene.pk,
                gene=gene,
                for_admins=True,
            )
            for gene in genes[::11]
        ),
    )


def _add_ledger(target, count):
    """Half experiences, half rewards."""
    own = {"project": target.project, "target": target}
    _store(
        Experience,
        (
            Experience(kind="correction", input=f"q{n}", expected="a", created_at=at, **own)
            for n, at in _spread(count // 2)
        ),
    )
    _store(Reward, (Reward(value=n % 3, created_at=at, **own) for n, at in _spread(count // 2)))
    days = Reward.objects.filter(target=target).values(day=day_of("created_at"))
    sums = days.annotate(count=Count("pk"), weighted_value=Sum("value"))
    RewardDay.objects.filter(target=target).delete()
    _store(RewardDay, (RewardDay(weight=day["count"], **day, **own) for day in sums))
