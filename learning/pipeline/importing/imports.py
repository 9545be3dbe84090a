"""Importing a file: stored whole, written in short steps, and visible only when all of it is in."""

import hashlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from typing import IO, Any

from django.db.models import Q
from django.utils import timezone

from learning.accounts.access import SYSTEM, Actor, refuse_agent_token
from learning.errors import Conflict, GeneTreeError, InvalidInput, NotFound, TooLarge
from learning.jobs import enqueue, job, periodic
from learning.models import Role
from learning.pipeline import ledgers, suites
from learning.pipeline.evidence.queries import cases_of
from learning.pipeline.evidence.schemas import CaseRow, RewardRow, sanitized
from learning.pipeline.evidence.writer import BadRow, LedgerWriter
from learning.pipeline.importing.columns import ImportOptions, Row
from learning.pipeline.importing.readers import RowReader, at_line
from learning.pipeline.limits import MAX_CASES, MAX_IMPORT_BYTES, MAX_IMPORT_ROWS
from learning.pipeline.models import Batch, Experience, RewardDay, Target, UploadChunk
from learning.pipeline.releases.activation import reevaluate_waiting
from learning.pipeline.targets import locked_target, require_editor, step_lock
from learning.pipeline.vocabulary import Ledger
from learning.privacy.scrubbing import scrub_after_commit
from learning.projects import audit

CHUNK_BYTES = 1 << 20
ROWS_PER_STEP = 1000
ABANDONED_AFTER = timedelta(days=1)


class _Superseded(Exception):
    """The import was cancelled, or another worker has taken it over."""


class _StoredFile(io.RawIOBase):
    def __init__(self, batch: Batch) -> None:
        self._chunks = batch.uploadchunk_set.order_by("pk")
        self._last_id, self._rest = 0, memoryview(b"")
        self.position = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._rest and (chunk := self._chunks.filter(pk__gt=self._last_id).first()):
            self._last_id, self._rest = chunk.pk, memoryview(bytes(chunk.data))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        self.position += size
        return size


def open_batch(
    batch: Batch, options: ImportOptions, stored: _StoredFile | None = None
) -> RowReader:
    return RowReader(io.BufferedReader(stored or _StoredFile(batch)), Ledger(batch.ledger), options)


def get_batch(target: Target, batch_id: int) -> Batch:
    batch = target.batch_set.filter(pk=batch_id).first()
    if batch is None:
        raise NotFound(f"{target.name} has no such import.")
    return batch


def _require_importer(actor: Actor, target: Target, ledger: str) -> None:
    require_editor(actor, target, Role.ADMIN if ledger == Ledger.SUITE else Role.MEMBER)


def _check(actor: Actor, ledger: Ledger, options: ImportOptions) -> None:
    options.check_for(ledger)
    if options.replace:
        suites.require_may_shrink_suite(actor)


def _require_importable(size: int) -> None:
    if size > MAX_IMPORT_BYTES:
        raise TooLarge(f"A file to import is at most {MAX_IMPORT_BYTES:,} bytes. Split it.")


@dataclass(frozen=True)
class Upload:
    """`size` is how many bytes its sender announced, where that is known."""

    file: IO[bytes]
    name: str
    size: int = 0


def upload(actor: Actor, target: Target, ledger: Ledger, source: Upload) -> Batch:
    """Stores the file. Nothing is read from it until `start_import`."""
    _require_importable(source.size)
    with locked_target(target) as target:
        _require_importer(actor, target, ledger)
        name = "".join(filter(str.isprintable, source.name))[:200]
        batch = Batch.objects.create(
            project=target.project, target=target, ledger=ledger, name=name, person=actor.user
        )
    digest = hashlib.sha256()
    try:
        while data := source.file.read(CHUNK_BYTES):
            batch.size += len(data)
            _require_importable(batch.size)
            digest.update(data)
            _store_chunk(batch, data)
        if batch.size < source.size:
            raise InvalidInput(f"The upload broke off after {batch.size:,} bytes.")
    except (GeneTreeError, OSError) as error:
        _withdraw(SYSTEM, batch, Batch.State.FAILED, str(error))
        raise
    batch.digest = digest.hexdigest()
    batch.save(update_fields=["size", "digest"])
    return batch


def _store_chunk(batch: Batch, data: bytes) -> None:
    with step_lock(batch.project):
        if not Batch.objects.filter(pk=batch.pk, state=Batch.State.UPLOADED).exists():
            raise Conflict("This import was cancelled.")
        UploadChunk.objects.create(project=batch.project, batch=batch, data=data)


def start_import(actor: Actor, batch: Batch, options: ImportOptions) -> Batch:
    with locked_target(batch.target) as target:
        batch = get_batch(target, batch.pk)
        _require_importer(actor, target, batch.ledger)
        _check(actor, Ledger(batch.ledger), options)
        if batch.state != Batch.State.UPLOADED or not batch.digest:
            raise Conflict("This import was already started.")
        batch.state, batch.options = Batch.State.IMPORTING, options.model_dump()
        batch.save()
        audit.record(actor, target.project, batch, "import started")
        enqueue("process_import", batch.pk, target.project)
        return batch


def import_file(
    actor: Actor, target: Target, ledger: Ledger, source: Upload, options: ImportOptions
) -> Batch:
    _check(actor, ledger, options)
    return start_import(actor, upload(actor, target, ledger, source), options)


def erase_import(actor: Actor, batch: Batch) -> None:
    """Cancels an unfinished import, or takes back all that a finished one added."""
    refuse_agent_token(actor)
    with locked_target(batch.target) as target:
        batch = get_batch(target, batch.pk)
        unfinished = batch.state in (Batch.State.UPLOADED, Batch.State.IMPORTING)
        is_own = unfinished and batch.person == actor.user
        require_editor(actor, target, Role.MEMBER if is_own else Role.ADMIN)
        holds_cases = cases_of(target).filter(Q(batch=batch) | Q(experience__batch=batch))
        if holds_cases.exists() or (batch.ledger == Ledger.SUITE and not unfinished):
            suites.require_may_shrink_suite(actor)
        note = "It was cancelled." if unfinished else "Its rows were erased."
        _withdraw(actor, batch, Batch.State.ERASED, note, batch.state)
        reevaluate_waiting(target)


def _withdraw(actor: Actor, batch: Batch, state: str, note: str, while_in: str = "") -> None:
    """Hides the batch at once, and has the job remove its rows."""
    with locked_target(batch.target):
        row = Batch.objects.filter(pk=batch.pk, state=while_in or batch.state)
        if row.update(state=state, note=note, rows_added=0):
            audit.record(actor, batch.project, batch, f"import {state}")
            enqueue("process_import", batch.pk, batch.project)


def _find(batch_id: int) -> Batch | None:
    return Batch.objects.filter(pk=batch_id, project__deleting=False).first()


def _abandon(batch_id: int) -> None:
    if (batch := _find(batch_id)) and batch.state == Batch.State.IMPORTING:
        _withdraw(SYSTEM, batch, Batch.State.FAILED, "Its worker died or failed each time.")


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
        note = sanitized(f"{error} Nothing was imported.")
        _withdraw(SYSTEM, batch, Batch.State.FAILED, note, Batch.State.IMPORTING)
    _clean_up(Batch.objects.get(pk=batch_id))


def _import(batch: Batch) -> None:
    options, stored = ImportOptions(**batch.options), _StoredFile(batch)
    reader = open_batch(batch, options, stored)
    limit = MAX_CASES if batch.ledger == Ledger.SUITE else MAX_IMPORT_ROWS
    for step in _steps(reader.rows(skip=batch.rows_read), stored):
        if batch.rows_read + len(step) > limit:
            raise TooLarge(f"This kind of import has at most {limit:,} rows.")
        # Rows without an id get one from the file and their place in it, so a retry finds them.
        for line, row in step:
            if not row.id and not isinstance(row, CaseRow):
                row.id = f"{batch.digest[:12]}-{line:07}"
        _write_step(batch, step, options, stored.position)
    if not batch.rows_read:
        raise InvalidInput("The file has a header but no rows.")
    _sum_rewards(batch)
    _publish(batch, options, reader.summary())


def _steps(rows: Iterator[tuple[int, Row]], stored: _StoredFile) -> Iterator[list[tuple[int, Row]]]:
    step: list[tuple[int, Row]] = []
    started_at = weight = 0
    for line, row in rows:
        step.append((line, row))
        weight += max(len(getattr(row, "rewards", ())), 1)
        if weight >= ROWS_PER_STEP or stored.position - started_at > 2 * CHUNK_BYTES:
            yield step
            step, started_at, weight = [], stored.position, 0
    if step:
        yield step


def _hold(batch: Batch) -> None:
    row = Batch.objects.filter(pk=batch.pk, state=Batch.State.IMPORTING, rows_read=batch.rows_read)
    if not row.exists():
        raise _Superseded


def _write_step(
    batch: Batch, step: Sequence[tuple[int, Row]], options: ImportOptions, position: int
) -> None:
    rows: list[Any] = [row for _, row in step]
    with step_lock(batch.project):
        _hold(batch)
        writer = LedgerWriter(batch.target, batch)
        try:
            if isinstance(rows[0], CaseRow):
                added = writer.add_cases(rows, replacing=options.replace)
            elif isinstance(rows[0], RewardRow):
                added = writer.add_rewards(rows)
            else:
                added = writer.add_experiences(rows)
        except BadRow as bad:
            raise at_line(step[bad.place][0], bad) from None
        batch.rows_read += len(rows)
        batch.rows_added += len(added)
        batch.bytes_read = position
        batch.save(update_fields=["rows_read", "rows_added", "bytes_read"])


def _sum_rewards(batch: Batch) -> None:
    entries = batch.reward_set.values_list(*ledgers.ENTRY_COLUMNS).iterator(ROWS_PER_STEP)
    days = iter(ledgers.sum_by_day(entries).items())
    _delete_in_steps(batch, batch.rewardday_set.all())
    while step := list(islice(days, ROWS_PER_STEP)):
        with step_lock(batch.project):
            _hold(batch)
            RewardDay.objects.bulk_create(
                RewardDay(
                    project_id=batch.project_id,
                    target_id=batch.target_id,
                    batch=batch,
                    day=day,
                    objective=objective,
                    count=int(count),
                    weight=weight,
                    weighted_value=weighted,
                )
                for (_, day, objective), (count, weight, weighted) in step
            )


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


def _delete_in_steps(batch: Batch, rows: Any, size: int = ROWS_PER_STEP // 2) -> None:
    while ids := list(rows.values_list("pk", flat=True)[:size]):
        with step_lock(batch.project):
            rows.model.objects.filter(pk__in=ids).only("pk").delete()


def _clean_up(batch: Batch) -> None:
    if batch.state in (Batch.State.UPLOADED, Batch.State.IMPORTING):
        return
    _delete_in_steps(batch, batch.uploadchunk_set.all(), size=4)
    if batch.state in (Batch.State.FAILED, Batch.State.ERASED):
        for rows in batch.rewardday_set, batch.reward_set, batch.case_set:
            _delete_in_steps(batch, rows.all())
        while ids := list(batch.experience_set.values_list("pk", flat=True)[: ROWS_PER_STEP // 2]):
            with step_lock(batch.project):
                ledgers.erase(batch.target, Experience.objects.filter(pk__in=ids))
        scrub_after_commit()


@periodic("forget_abandoned_uploads", timedelta(hours=1))
def forget_abandoned_uploads(_: int) -> None:
    waiting = Batch.objects.filter(state=Batch.State.UPLOADED, project__deleting=False)
    for batch in waiting.filter(created_at__lt=timezone.now() - ABANDONED_AFTER):
        _withdraw(SYSTEM, batch, Batch.State.FAILED, "It was not started within a day.")
