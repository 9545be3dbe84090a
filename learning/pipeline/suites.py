"""A target's evaluation suite. Adding to it is governance; replacing it can loosen the gate."""

from collections.abc import Sequence
from itertools import islice

from django.db.models import Count, Sum
from django.db.models.functions import Length

from learning.accounts.access import Actor, require_signed_in
from learning.errors import InvalidInput, TooLarge
from learning.models import Role
from learning.pipeline.evidence.queries import cases_of, every_row, experiences_of
from learning.pipeline.evidence.schemas import CaseRow, validated
from learning.pipeline.evidence.writer import LedgerWriter
from learning.pipeline.limits import (
    MAX_CASES,
    MAX_EVIDENCE_ROWS,
    MAX_ROWS_PER_REQUEST,
    MAX_SUITE_CHARACTERS,
)
from learning.pipeline.models import Batch, Target
from learning.pipeline.releases.activation import reevaluate_waiting
from learning.pipeline.targets import locked_target, require_editor, suite_batches
from learning.pipeline.vocabulary import Ledger, Scorer
from learning.projects import audit


def require_may_shrink_suite(actor: Actor) -> None:
    if not actor.oversees_all:
        require_signed_in(actor, "take cases out of a suite")


def add_cases(
    actor: Actor, target: Target, rows: Sequence[CaseRow], drawn_from: Sequence[int] = ()
) -> int:
    with locked_target(target) as target:
        require_editor(actor, target, Role.ADMIN)
        batch = Batch.objects.create(
            project=target.project,
            target=target,
            ledger=Ledger.SUITE,
            name="Drawn from experiences" if drawn_from else "Added by API",
            person=actor.user,
            rows_read=len(rows),
        )
        added = len(LedgerWriter(target, batch).add_cases(rows, drawn_from=drawn_from))
        if added:
            batch.rows_added = added
            publish_cases(actor, target, batch, replacing=False)
        else:
            batch.delete()
    return added


def publish_cases(actor: Actor, target: Target, batch: Batch, *, replacing: bool) -> None:
    """Call it under the project's lock."""
    if replacing:
        target.batch_set.filter(pk__in=suite_batches(target)).update(state=Batch.State.REPLACED)
    batch.state = Batch.State.DONE
    batch.save()
    size = cases_of(target).aggregate(n=Count("pk"), text=Sum(Length("input") + Length("expected")))
    if size["n"] > MAX_CASES or (size["text"] or 0) > MAX_SUITE_CHARACTERS:
        raise TooLarge(
            f"A suite holds at most {MAX_CASES:,} cases and {MAX_SUITE_CHARACTERS:,} characters."
        )
    audit.record(actor, target.project, batch, "suite replaced" if replacing else "cases added")
    reevaluate_waiting(target)


def draw_cases(actor: Actor, target: Target, count: int, scorer: Scorer = Scorer.EXACT) -> int:
    """Holds out a sample of the experiences that have an expected output."""
    require_editor(actor, target, Role.ADMIN)
    if not 1 <= count <= MAX_ROWS_PER_REQUEST:
        raise InvalidInput(f"Draw 1 to {MAX_ROWS_PER_REQUEST:,} cases at a time.")
    labelled = experiences_of(target).exclude(expected="")
    newest: dict[str, int] = {}
    for row in islice(every_row(labelled.only("created_at", "input_digest")), MAX_EVIDENCE_ROWS):
        newest.setdefault(row.input_digest, row.pk)
    # Digests are in no order that relates to the text, so the lowest are a fair sample.
    unused = sorted(newest.keys() - set(cases_of(target).values_list("input_digest", flat=True)))
    drawn = list(labelled.filter(pk__in=[newest[digest] for digest in unused[:count]]))
    if not drawn:
        raise InvalidInput("No experience outside the suite has an expected output.")
    rows = [
        validated(CaseRow, {"input": row.input, "expected": row.expected, "scorer": scorer})
        for row in drawn
    ]
    return add_cases(actor, target, rows, [row.pk for row in drawn])
