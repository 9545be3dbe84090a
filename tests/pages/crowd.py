"""Many rows at once, shaped as a month of real use leaves them, for query counts and timing."""

import uuid
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import Count, Sum
from django.utils import timezone

from genes import models as rows
from genes.models import Gene
from genes.queries.figures import day_of
from learning.models import Approval, AuditEntry, Judgment
from learning.pipeline.models import Experience, Reward, RewardDay, Target
from learning.projects import create_project
from tests.support.tree import banned_call

BUILT_IN_PYTHON = 1000
KINDS = ("guard", "skill", "lesson", "guard", "skill")
STATES = ("active",) * 6 + ("on_trial",) * 3 + ("retired", "did_not_pass")
QUESTIONS = ("lasting", "real_hit", "relevant", "followed", "duplicate")


def _store(model, made):
    return [row.pk for row in model.objects.bulk_create(made)]


def _store_many(model, count, make):
    """Builds some rows with `make(number, moment)`; the database copies them, far more quickly."""
    built = _store(model, (make(n, at) for n, at in _spread(min(count, BUILT_IN_PYTHON))))
    table, quote = model._meta.db_table, connection.ops.quote_name
    columns = ", ".join(quote(f.column) for f in model._meta.fields if not f.primary_key)
    for copy in range(1, count // len(built)):
        values = columns.replace('"key"', f""""key" || '-{copy}'""")
        source = f"SELECT {values} FROM {table} WHERE id BETWEEN %s AND %s"
        with connection.cursor() as cursor:
            cursor.execute(f"INSERT INTO {table} ({columns}) {source}", [built[0], built[-1]])
    return built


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
            verified_at=timezone.now(),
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
    guards = list(Gene.objects.filter(project=project, kind="guard").order_by("pk")[:20])

    def conversation(n, at):
        return rows.Conversation(key=uuid.uuid4(), last_at=at, **own)

    def message(n, at):
        words = {"text": f"Please do task {n}.", "outcome": "none" if n % 200 else "suggested"}
        return rows.Message(
            conversation_id=talks[n // 10], key=uuid.uuid4(), created_at=at, **words, **own
        )

    def turn(n, at):
        return rows.Turn(project=project, conversation_id=talks[n // 10], key=n, created_at=at)

    def hit(n, at):
        found = {"gene": guards[n % len(guards)], "excerpt": "legacy()", "verdict": "real"}
        return rows.Hit(project=project, turn_id=turns[n], key=n, created_at=at, **found)

    def judgment(n, at):
        asked = {"question": QUESTIONS[n % 5], "subject": genes[n % len(genes)].subject}
        told = {"answer": Judgment.Answer.values[n % 3], "model": "built-in", "milliseconds": n % 7}
        return Judgment(project=project, created_at=at, **asked, **told)

    talks = _store_many(rows.Conversation, count // 10, conversation)
    turns = _store_many(rows.Turn, count, turn)
    _store_many(rows.Hit, count // 5, hit)
    _store_many(Judgment, 2 * count, judgment)
    return _store_many(rows.Message, count, message)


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
    words = {"kind": "correction", "expected": "an answer", **own}
    _store_many(Experience, count // 2, lambda n, at: Experience(input=n, created_at=at, **words))
    _store_many(Reward, count // 2, lambda n, at: Reward(value=n % 3, created_at=at, **own))
    days = Reward.objects.filter(target=target).values(day=day_of("created_at"))
    sums = days.annotate(count=Count("pk"), weighted_value=Sum("value"))
    RewardDay.objects.filter(target=target).delete()
    _store(RewardDay, (RewardDay(weight=day["count"], **day, **own) for day in sums))
