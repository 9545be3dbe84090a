"""Uploading a file, and starting and erasing its import."""

import hashlib
import io
from dataclasses import dataclass
from typing import IO, Any

from django.db.models import F, Q

from learning import audit
from learning.accounts.access import SYSTEM, Actor, locked, refuse_agent_token, step_lock
from learning.errors import Conflict, GeneTreeError, InvalidInput, NotFound, TooLarge
from learning.jobs import enqueue
from learning.models import Role
from learning.pipeline.actions import suites
from learning.pipeline.evidence.queries import cases_of
from learning.pipeline.evidence.reward_days import adjust_days
from learning.pipeline.evidence.writer import MODELS
from learning.pipeline.importing.columns import ImportOptions
from learning.pipeline.limits import MAX_IMPORT_BYTES
from learning.pipeline.models import Batch, Overlap, Target, UploadChunk
from learning.pipeline.targets import locked_target, require_editor
from learning.pipeline.vocabulary import Ledger

CHUNK_BYTES = 1 << 19


class StoredFile(io.RawIOBase):
    def __init__(self, batch: Batch) -> None:
        self._chunks = batch.uploadchunk_set.order_by("pk")
        self._last_id, self._rest = 0, memoryview(b"")
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        if not self._rest and (chunk := self._chunks.filter(pk__gt=self._last_id).first()):
            self._last_id, self._rest = chunk.pk, memoryview(chunk.data).cast("B")
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        self._position += size
        return size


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
        if not batch.size:
            raise InvalidInput("The file is empty.")
        if batch.size < source.size:
            raise InvalidInput(f"The upload broke off after {batch.size:,} bytes.")
    except (GeneTreeError, OSError) as error:
        withdraw(SYSTEM, batch, Batch.State.FAILED, str(error))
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
    """After a failure the file passes to a new import, which is returned."""
    with locked_target(batch.target) as target:
        batch = get_batch(target, batch.pk)
        _require_importer(actor, target, batch.ledger)
        _check(actor, Ledger(batch.ledger), options)
        if not can_start(batch):
            raise Conflict("This import was already started, or its file is no longer kept.")
        if batch.state == Batch.State.FAILED:
            file = {name: getattr(batch, name) for name in ("ledger", "name", "digest", "size")}
            chunks = batch.uploadchunk_set.all()
            batch = target.batch_set.create(project=target.project, person=actor.user, **file)
            chunks.update(batch=batch)
        batch.state, batch.options = Batch.State.IMPORTING, options.model_dump()
        batch.save()
        audit.record(actor, target.project, batch, "import started")
        enqueue("process_import", batch.pk, target.project)
        return batch


def can_start(batch: Batch) -> bool:
    waits = batch.state in (Batch.State.UPLOADED, Batch.State.FAILED)
    return waits and bool(batch.digest) and batch.uploadchunk_set.exists()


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
        unfinished = batch.state in (
            Batch.State.UPLOADED,
            Batch.State.IMPORTING,
            Batch.State.FAILED,
        )
        is_own = unfinished and batch.person == actor.user
        require_editor(actor, target, Role.MEMBER if is_own else Role.ADMIN)
        holds_cases = cases_of(target).filter(Q(batch=batch) | Q(experience__batch=batch))
        has_cases = holds_cases.exists()
        if has_cases or (batch.ledger == Ledger.SUITE and not unfinished):
            suites.require_may_shrink_suite(actor)
        if batch.state == Batch.State.ERASED:
            return
        pass_on_shared_rows(batch, Ledger.SUITE)
        note = "It was cancelled." if unfinished else "Its rows were erased."
        withdraw(actor, batch, Batch.State.ERASED, note, batch.state)
        if has_cases:
            suites.note_changed_cases(target)


def withdraw(actor: Actor, batch: Batch, state: str, note: str, while_in: str = "") -> None:
    """Hides the batch at once, and has the job remove its rows."""
    with locked_target(batch.target):
        row = Batch.objects.filter(pk=batch.pk, state=while_in or batch.state)
        if row.update(state=state, note=note, problems=[], rows_added=0, rewards_added=0):
            audit.record(actor, batch.project, batch, f"import {state}")
            enqueue("process_import", batch.pk, batch.project)


def pass_on_shared_rows(batch: Batch, ledger: Ledger) -> None:
    """What a later import holds too stays, and becomes that import's."""
    later = Overlap.objects.filter(batch__target=batch.target, batch__state=Batch.State.DONE)
    for pk in later.filter(ledger=ledger).order_by("pk").values_list("pk", flat=True):
        with locked(batch.project):
            for overlap in later.filter(pk=pk).select_related("batch"):
                _pass_on(batch, overlap)


def _pass_on(batch: Batch, overlap: Overlap) -> None:
    rows: Any = MODELS[overlap.ledger]._default_manager.filter(batch=batch)
    ids = list(rows.filter(pk__in=overlap.row_ids).values_list("pk", flat=True))
    rows = rows.model.objects.filter(pk__in=ids)
    if overlap.ledger == Ledger.REWARDS:
        adjust_days(batch.target, rows, -1)
    rows.update(batch=overlap.batch)
    if overlap.ledger == Ledger.REWARDS:
        adjust_days(batch.target, rows, +1)
    count = "rows_added" if overlap.ledger == overlap.batch.ledger else "rewards_added"
    Batch.objects.filter(pk=overlap.batch_id).update(**{count: F(count) + len(ids)})
