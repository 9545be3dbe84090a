"""The import job. Rows are written in short steps, and are visible only when all are in."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from learning import audit
from learning.accounts.access import SYSTEM, Actor, locked, step_lock
from learning.errors import GeneTreeError, InvalidInput, NotFound, TooLarge
from learning.jobs import job, periodic
from learning.pipeline.actions import ledgers, suites
from learning.pipeline.evidence.queries import every_row
from learning.pipeline.evidence.reward_days import sum_by_day
from learning.pipeline.evidence.schemas import sanitized
from learning.pipeline.evidence.writer import MODELS, LedgerWriter, prepare
from learning.pipeline.importing import imports
from learning.pipeline.importing.columns import ImportOptions
from learning.pipeline.importing.row_ids import RowIds
from learning.pipeline.importing.rows import ROWS_PER_STEP, RowReader, Step
from learning.pipeline.limits import MAX_BAD_ROWS, MAX_CASES, MAX_IMPORT_ROWS
from learning.pipeline.models import Batch, Experience, RewardDay
from learning.pipeline.targets import locked_target
from learning.pipeline.vocabulary import Ledger
from learning.privacy.redaction import REDACTED
from learning.privacy.scrubbing import scrub_after_commit

DELETES_PER_STEP = 500
CHUNKS_PER_DELETE = 16
KEYS_PER_READ = 10_000
FILE_KEPT_FOR = timedelta(days=1)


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
    for step in reader.steps(_row_ids(batch), batch.rows_read):
        if batch.rows_read + len(step.numbers) > limit:
            raise TooLarge(f"This kind of import has at most {limit:,} rows.")
        batch.bytes_read = stored.tell()
        _write_step(batch, step, reader, options)
        del step  # Or two steps would be in memory while the next is read.
        if batch.bad_rows >= MAX_BAD_ROWS and not options.skip_bad_rows:
            raise InvalidInput(f"It stopped after {MAX_BAD_ROWS:,} bad rows.")
    if not batch.rows_read:
        raise InvalidInput("The file has no rows.")
    if batch.bad_rows == batch.rows_read or (batch.bad_rows and not options.skip_bad_rows):
        raise InvalidInput(f"Bad rows: {batch.bad_rows:,} of {batch.rows_read:,}.")
    _sum_rewards(batch)
    notes = [reader.summary()]
    if batch.rows_redacted:
        notes.append(f"Rows in which a secret became {REDACTED}: {batch.rows_redacted:,}.")
    if batch.bad_rows:
        notes += [f"Bad rows left out: {batch.bad_rows:,}.", *batch.problems]
    _publish(batch, options, "\n".join(notes).strip())


def _row_ids(batch: Batch) -> RowIds:
    done = batch.target.batch_set.filter(ledger=batch.ledger, state=Batch.State.DONE)
    # Release 0.1 had no option for the sheet.
    by_line = any("sheet" not in each.options for each in done.filter(digest=batch.digest))
    return RowIds(batch.digest, _keys_in(done), by_line)


def _keys_in(batches: QuerySet[Batch]) -> Iterator[str]:
    for pk, ledger in batches.values_list("pk", "ledger"):
        rows = MODELS[ledger]._default_manager.filter(batch=pk).order_by("pk")
        last = 0
        while some := list(rows.filter(pk__gt=last).values_list("pk", "key")[:KEYS_PER_READ]):
            yield from (key for _, key in some)
            last = some[-1][0]


def _hold(batch: Batch) -> None:
    row = Batch.objects.filter(pk=batch.pk, state=Batch.State.IMPORTING, rows_read=batch.rows_read)
    if not row.exists():
        raise _Superseded


def _write_step(batch: Batch, step: Step, reader: RowReader, options: ImportOptions) -> None:
    redacted = prepare(batch.target, step.experiences, step.rewards)
    # Reading the next step leaves other writers their gap.
    with locked(batch.project):
        _hold(batch)
        problems = step.problems | _add_rows(batch, step, options)
        batch.rows_read += len(step.numbers)
        batch.rows_redacted += len(redacted - problems.keys())
        batch.bad_rows += len(problems)
        named = sorted(problems)[: MAX_BAD_ROWS - len(batch.problems)]
        batch.problems += [reader.at(step.numbers[place], problems[place]) for place in named]
        batch.save()


def _add_rows(batch: Batch, step: Step, options: ImportOptions) -> dict[int, str]:
    """Counts them on the batch, and returns why the others could not go in."""
    writer = LedgerWriter(batch.target, batch)
    if batch.ledger == Ledger.SUITE:
        places = list(step.cases)
        batch.rows_added += writer.add_cases(list(step.cases.values()), replacing=options.replace)
        return {places[index]: problem for index, problem in writer.problems.items()}
    if batch.ledger == Ledger.REWARDS:
        batch.rows_added += writer.add_rewards(step.rewards)
    else:
        batch.rows_added += writer.add_experiences(step.experiences)
        batch.rewards_added += writer.add_rewards(step.rewards)
        batch.rows_added -= writer.remove_experiences_with_problems()
    return writer.problems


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
        _delete_in_steps(batch, batch.uploadchunk_set.all(), CHUNKS_PER_DELETE)
    if batch.state == Batch.State.ERASED:
        imports.pass_on_shared_rows(batch, Ledger.EXPERIENCES)
        imports.pass_on_shared_rows(batch, Ledger.REWARDS)
        _name_versions_with_its_text(batch)
    if batch.rows_redacted:
        scrub_after_commit()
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
        _delete_in_steps(batch, batch.uploadchunk_set.all(), CHUNKS_PER_DELETE)
        scrub_after_commit()
