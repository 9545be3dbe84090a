"""The import job. Rows are written in short steps, and are visible only when all are in."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import islice
from typing import Any

from django.utils import timezone

from learning import audit
from learning.accounts.access import SYSTEM, Actor, locked
from learning.errors import GeneTreeError, InvalidInput, NotFound, TooLarge
from learning.jobs import job, periodic
from learning.pipeline import ledgers, suites
from learning.pipeline.evidence.queries import every_row
from learning.pipeline.evidence.reward_days import sum_by_day
from learning.pipeline.evidence.schemas import sanitized
from learning.pipeline.evidence.writer import LedgerWriter
from learning.pipeline.importing import imports
from learning.pipeline.importing.columns import ImportOptions
from learning.pipeline.importing.rows import Row, RowReader
from learning.pipeline.limits import MAX_BAD_ROWS, MAX_CASES, MAX_IMPORT_ROWS
from learning.pipeline.models import Batch, Experience, RewardDay
from learning.pipeline.targets import locked_target, step_lock
from learning.pipeline.vocabulary import Ledger
from learning.privacy.scrubbing import scrub_after_commit

ROWS_PER_STEP = 2000
DELETES_PER_STEP = 500
FILE_KEPT_FOR = timedelta(days=1)

Step = Sequence[tuple[int, Row]]


class _Superseded(Exception):
    """The import was cancelled, or another worker has taken it over."""


def _find(batch_id: int) -> Batch | None:
    return Batch.objects.filter(pk=batch_id, project__deleting=False).first()


def _abandon(batch_id: int) -> None:
    if (batch := _find(batch_id)) and batch.state == Batch.State.IMPORTING:
        imports.withdraw(SYSTEM, batch, Batch.State.FAILED, "Its worker died or failed each time.")


@job("process_import", queue="long", one_per_project=True, on_failure=_abandon)
def process_import(batch_id: int) -> None:
    """One at a time in a project, so a failed import frees its ids before the next one starts."""
    batch = _find(batch_id)
    if batch is None:
        return
    try:
        if batch.state == Batch.State.IMPORTING:
            _import(batch)
    except _Superseded:
        pass
    except NotFound:
        return
    except GeneTreeError as error:
        note = sanitized("\n".join([*batch.problems, f"{error} Nothing was imported.".strip()]))
        imports.withdraw(SYSTEM, batch, Batch.State.FAILED, note, Batch.State.IMPORTING)
    _clean_up(Batch.objects.get(pk=batch_id))


def _import(batch: Batch) -> None:
    options, stored = ImportOptions(**batch.options), imports.StoredFile(batch)
    reader = RowReader(stored, Ledger(batch.ledger), options)
    limit = MAX_CASES if batch.ledger == Ledger.SUITE else MAX_IMPORT_ROWS
    for step in _steps(_rows(batch, reader), stored):
        if batch.rows_read + len(step) > limit:
            raise TooLarge(f"This kind of import has at most {limit:,} rows.")
        batch.bytes_read = stored.position
        _write_step(batch, step, reader, options)
        if batch.bad_rows >= MAX_BAD_ROWS and not options.skip_bad_rows:
            raise InvalidInput(f"It stopped after {MAX_BAD_ROWS:,} bad rows.")
    if not batch.rows_read:
        raise InvalidInput("The file has no rows.")
    if batch.bad_rows == batch.rows_read or (batch.bad_rows and not options.skip_bad_rows):
        raise InvalidInput(f"Bad rows: {batch.bad_rows:,} of {batch.rows_read:,}.")
    _sum_rewards(batch)
    skipped = [f"Bad rows left out: {batch.bad_rows:,}.", *batch.problems] * bool(batch.bad_rows)
    _publish(batch, options, "\n".join([reader.summary(), *skipped]).strip())


def _rows(batch: Batch, reader: RowReader) -> Iterator[tuple[int, Row]]:
    """Release 0.1 numbered rows with no id by their line. That file's rows are known by those."""
    same_file = batch.target.batch_set.filter(digest=batch.digest, ledger=batch.ledger)
    by_line = any("sheet" not in each.options for each in same_file.filter(state=Batch.State.DONE))
    return reader.rows(batch.rows_read, f"{batch.digest[:12]}-" if by_line else "")


def _steps(rows: Iterator[tuple[int, Row]], stored: imports.StoredFile) -> Iterator[Step]:
    step: list[tuple[int, Row]] = []
    full_at, weight = 2 * imports.CHUNK_BYTES, 0
    try:
        for numbered in rows:
            step.append(numbered)
            weight += len(getattr(numbered[1], "rewards", ())) or 1
            if weight >= ROWS_PER_STEP or stored.position > full_at:
                yield step
                step, full_at, weight = [], stored.position + 2 * imports.CHUNK_BYTES, 0
    except InvalidInput:
        # The bad rows before an unreadable one are still to be named.
        yield step
        raise
    if step:
        yield step


def _hold(batch: Batch) -> None:
    row = Batch.objects.filter(pk=batch.pk, state=Batch.State.IMPORTING, rows_read=batch.rows_read)
    if not row.exists():
        raise _Superseded


def _write_step(batch: Batch, step: Step, reader: RowReader, options: ImportOptions) -> None:
    problems = [(number, str(row)) for number, row in step if isinstance(row, InvalidInput)]
    good = [(number, row) for number, row in step if not isinstance(row, InvalidInput)]
    rows = [row for _, row in good]
    # Reading the next step leaves other writers their gap.
    with locked(batch.project):
        _hold(batch)
        writer = LedgerWriter(batch.target, batch)
        if batch.ledger == Ledger.SUITE:
            batch.rows_added += writer.add_cases(rows, replacing=options.replace)
        elif batch.ledger == Ledger.REWARDS:
            batch.rows_added += writer.add_rewards(rows)
        else:
            batch.rows_added += writer.add_experiences(rows)
            batch.rewards_added += len(writer.rewards_added)
        problems += [(good[place][0], problem) for place, problem in writer.problems.items()]
        batch.rows_read += len(step)
        batch.bad_rows += len(problems)
        batch.problems += [reader.at(*each) for each in sorted(problems)]
        del batch.problems[MAX_BAD_ROWS:]
        batch.save()


def _sum_rewards(batch: Batch) -> None:
    days = sum_by_day(batch.target, batch.reward_set.all())
    _delete_in_steps(batch, batch.rewardday_set.all())
    while step := list(islice(days, ROWS_PER_STEP)):
        with step_lock(batch.project):
            _hold(batch)
            RewardDay.objects.bulk_create(step)


def _publish(batch: Batch, options: ImportOptions, note: str) -> None:
    with locked_target(batch.target) as target:
        _hold(batch)
        batch.note, batch.bytes_read = note, batch.size
        actor = Actor(batch.person, SYSTEM.via)
        if batch.ledger == Ledger.SUITE:
            suites.publish_cases(actor, target, batch, replacing=options.replace)
        else:
            batch.state = Batch.State.DONE
            batch.save()
            audit.record(actor, target.project, batch, "import done")


def _delete_in_steps(batch: Batch, rows: Any, size: int = DELETES_PER_STEP) -> None:
    while ids := list(rows.values_list("pk", flat=True)[:size]):
        with step_lock(batch.project):
            rows.model.objects.filter(pk__in=ids).only("pk").delete()


def _clean_up(batch: Batch) -> None:
    """A failed import keeps its file for a day, to be read again with other options."""
    if batch.state in (Batch.State.UPLOADED, Batch.State.IMPORTING):
        return
    if batch.state != Batch.State.FAILED or not batch.digest:
        _delete_in_steps(batch, batch.uploadchunk_set.all(), size=4)
    if batch.state == Batch.State.ERASED:
        imports.pass_on_shared_rows(batch, Ledger.EXPERIENCES)
        imports.pass_on_shared_rows(batch, Ledger.REWARDS)
        _name_versions_with_its_text(batch)
    if batch.state in (Batch.State.FAILED, Batch.State.ERASED):
        for rows in batch.overlap_set, batch.rewardday_set, batch.reward_set, batch.case_set:
            _delete_in_steps(batch, rows.all())
        while ids := list(batch.experience_set.values_list("pk", flat=True)[:DELETES_PER_STEP]):
            with step_lock(batch.project):
                ledgers.erase(batch.target, Experience.objects.filter(pk__in=ids))
        scrub_after_commit()


def _name_versions_with_its_text(batch: Batch) -> None:
    rows = every_row(batch.experience_set.filter(target=batch.target))
    if batch.experience_set.exists() and (holders := ledgers.versions_holding(batch.target, rows)):
        batch.note = f"Its rows were erased. {ledgers.describe_holders(holders)}"
        batch.save(update_fields=["note"])


@periodic("forget_abandoned_uploads", timedelta(hours=1))
def forget_abandoned_uploads(_: int) -> None:
    old = Batch.objects.filter(
        created_at__lt=timezone.now() - FILE_KEPT_FOR, project__deleting=False
    )
    for batch in old.filter(state=Batch.State.UPLOADED):
        imports.withdraw(SYSTEM, batch, Batch.State.FAILED, "It was not started within a day.")
    for batch in old.filter(uploadchunk__isnull=False, state=Batch.State.FAILED).distinct():
        _delete_in_steps(batch, batch.uploadchunk_set.all(), size=4)
        scrub_after_commit()
