"""A target's evaluation suite. Adding to it is governance; replacing it can loosen the gate."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.db.models import Count, F, Sum, TextField
from django.db.models.functions import Cast, Length

from learning import audit
from learning.accounts.access import Actor, require_signed_in
from learning.errors import Conflict, InvalidInput, TooLarge
from learning.models import Role
from learning.pipeline.evidence.queries import cases_of, every_row, experiences_of
from learning.pipeline.evidence.schemas import CaseRow, validated
from learning.pipeline.evidence.serializers import case_fields
from learning.pipeline.evidence.writer import LedgerWriter
from learning.pipeline.limits import (
    MAX_CASES,
    MAX_EVIDENCE_ROWS,
    MAX_ROWS_PER_REQUEST,
    MAX_SUITE_CHARACTERS,
)
from learning.pipeline.models import Batch, Case, Target
from learning.pipeline.releases.activation import reevaluate_waiting
from learning.pipeline.targets import locked_target, require_editor, suite_batches
from learning.pipeline.vocabulary import Ledger, Scorer
from learning.privacy.scrubbing import scrub_after_commit

DRAWN_BY_DEFAULT = 50


def require_may_shrink_suite(actor: Actor) -> None:
    if not actor.oversees_all:
        require_signed_in(actor, "change or remove a suite's cases")


def add_cases(
    actor: Actor, target: Target, rows: Sequence[CaseRow], drawn_from: Sequence[int] = ()
) -> int:
    with locked_target(target) as target:
        require_editor(actor, target, Role.ADMIN)
        batch = Batch.objects.create(
            project=target.project,
            target=target,
            ledger=Ledger.SUITE,
            name="Drawn from experiences" if drawn_from else "Added one by one",
            person=actor.user,
            rows_read=len(rows),
        )
        writer = LedgerWriter(target, batch)
        added = writer.add_cases(rows, drawn_from=drawn_from)
        writer.require_no_problems()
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
    _require_within_limits(target)
    audit.record(actor, target.project, batch, "suite replaced" if replacing else "cases added")
    reevaluate_waiting(target)


def _require_within_limits(target: Target) -> None:
    length = Length("input") + Length("expected") + Length(Cast("assertions", TextField()))
    size = cases_of(target).aggregate(n=Count("pk"), text=Sum(length))
    if size["n"] > MAX_CASES or (size["text"] or 0) > MAX_SUITE_CHARACTERS:
        raise TooLarge(
            f"A suite holds at most {MAX_CASES:,} cases and {MAX_SUITE_CHARACTERS:,} characters."
        )


def note_changed_cases(target: Target) -> None:
    """Scores from before no longer speak of this suite. Call it under the project's lock."""
    Target.objects.filter(pk=target.pk).update(suite_revision=F("suite_revision") + 1)
    target.refresh_from_db(fields=["suite_revision"])
    reevaluate_waiting(target)


def replace_case(target: Target, case: Case, changes: Mapping[str, Any]) -> None:
    """Its results go with its old form. Call it under the project's lock."""
    row = validated(CaseRow, case_fields(case) | dict(changes))
    if row.model_dump() != case_fields(case):
        Case.objects.filter(pk=case.pk).delete()
        writer = LedgerWriter(target, case.batch)
        writer.add_cases([row], replacing=True, drawn_from=[case.experience_id])
        _require_within_limits(target)
        note_changed_cases(target)
        scrub_after_commit()


@contextmanager
def _changing_case(actor: Actor, target: Target, case_id: int) -> Iterator[tuple[Target, Case]]:
    with locked_target(target) as target:
        require_editor(actor, target, Role.ADMIN)
        require_may_shrink_suite(actor)
        if (case := cases_of(target).filter(pk=case_id).first()) is None:
            raise Conflict("This case has been changed or removed since.")
        yield target, case


def edit_case(actor: Actor, target: Target, case_id: int, changes: Mapping[str, Any]) -> None:
    with _changing_case(actor, target, case_id) as (target, case):
        audit.record(actor, target.project, case, "case edited")
        replace_case(target, case, changes)


def remove_case(actor: Actor, target: Target, case_id: int) -> None:
    with _changing_case(actor, target, case_id) as (target, case):
        audit.record(actor, target.project, case, "case removed")
        case.delete()
        note_changed_cases(target)
        scrub_after_commit()


def draw_cases(
    actor: Actor, target: Target, count: int | None = None, scorer: Scorer = Scorer.EXACT
) -> int:
    """Holds out a sample of those that have an expected output: by default half, up to 50."""
    require_editor(actor, target, Role.ADMIN)
    if count is not None and not 1 <= count <= MAX_ROWS_PER_REQUEST:
        raise InvalidInput(f"Draw 1 to {MAX_ROWS_PER_REQUEST:,} cases at a time.")
    labelled = experiences_of(target).exclude(expected="")
    newest: dict[str, int] = {}
    for row in islice(every_row(labelled.only("created_at", "input_digest")), MAX_EVIDENCE_ROWS):
        newest.setdefault(row.input_digest, row.pk)
    # Digests are in no order that relates to the text, so the lowest are a fair sample.
    unused = sorted(newest.keys() - set(cases_of(target).values_list("input_digest", flat=True)))
    if count is None:
        count = min(len(unused) - (len(newest) + 1) // 2, DRAWN_BY_DEFAULT)
        if unused and count < 1:
            raise InvalidInput("More cases would leave the optimizer too little. Name a number.")
    drawn = list(labelled.filter(pk__in=[newest[digest] for digest in unused[:count]]))
    if not drawn:
        raise InvalidInput("No experience outside the suite has an expected output.")
    rows = [
        validated(CaseRow, {"input": row.input, "expected": row.expected, "scorer": scorer})
        for row in drawn
    ]
    return add_cases(actor, target, rows, [row.pk for row in drawn])
