"""`genetree import` and `genetree export-ledger`."""

import argparse
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

from django.db import DatabaseError, connection
from tqdm import tqdm

from learning.accounts.access import Actor, Via
from learning.errors import GeneTreeError
from learning.jobs import claimable_jobs, run_job
from learning.pipeline.evidence import exports
from learning.pipeline.evidence.schemas import validated
from learning.pipeline.importing import imports
from learning.pipeline.importing.columns import ImportOptions
from learning.pipeline.models import Batch, Target
from learning.pipeline.targets import get_target
from learning.pipeline.vocabulary import Ledger

OPERATOR = Actor(None, Via.COMMAND)
POLL_SECONDS = 0.1


def _parser(name: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"genetree {name}", description=description)
    parser.add_argument("project")
    parser.add_argument("target")
    parser.add_argument("ledger", choices=[ledger.value for ledger in Ledger])
    return parser


def _target(arguments: argparse.Namespace) -> Target:
    try:
        return get_target(OPERATOR, arguments.project, arguments.target)
    except DatabaseError:
        raise GeneTreeError("The database is not ready. Run genetree serve first.") from None


def _pair(text: str) -> tuple[str, str]:
    field, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no = in it")
    return field, value


def import_(argv: list[str]) -> int:
    parser = _parser("import", "Import a CSV or JSON Lines file, all or nothing.")
    parser.add_argument("file", type=Path)
    for flag, value, effect in (
        ("--map", "COLUMN", "read a field from this column"),
        ("--set", "VALUE", "use this value where a row has none"),
    ):
        pairs = {"type": _pair, "action": "append", "default": []}
        parser.add_argument(flag, metavar=f"FIELD={value}", help=effect, **pairs)  # type: ignore[arg-type]
    parser.add_argument("--encoding", default="utf-8")
    parser.add_argument("--decimal", choices=[".", ","], help="the decimal mark")
    parser.add_argument("--date-order", choices=["dmy", "mdy"])
    parser.add_argument("--replace", action="store_true", help="replace the suite")
    given = parser.parse_args(argv)
    plain = {name: vars(given)[name] for name in ("encoding", "decimal", "date_order", "replace")}
    options = validated(
        ImportOptions, {"columns": dict(given.map), "defaults": dict(given.set), **plain}
    )
    try:
        with given.file.open("rb") as file:
            source = imports.Upload(file, given.file.name, given.file.stat().st_size)
            batch = imports.import_file(
                OPERATOR, _target(given), Ledger(given.ledger), source, options
            )
    except OSError as error:
        raise GeneTreeError(f"Cannot read {given.file}: {error.strerror}.") from None
    _follow(batch)
    if batch.state != Batch.State.DONE:
        raise GeneTreeError(batch.note)
    known = batch.rows_read - batch.rows_added
    print(f"Rows added: {batch.rows_added:,}. Already there: {known:,}. {batch.note}".strip())
    return 0


def _work_on_imports(batch: Batch) -> None:
    """Does the job here unless a worker has it, so the command needs no running server."""
    with closing(connection):
        due = claimable_jobs().filter(name="process_import", project=batch.project)
        while row := due.filter(subject_id__lte=batch.pk).order_by("pk").first():
            run_job(row.pk)


def _follow(batch: Batch) -> None:
    worker = threading.Thread()
    with tqdm(total=batch.size, unit="B", unit_scale=True, disable=None) as bar:
        try:
            while batch.state == Batch.State.IMPORTING or worker.is_alive():
                if not worker.is_alive():
                    worker = threading.Thread(target=_work_on_imports, args=[batch], daemon=True)
                    worker.start()
                time.sleep(POLL_SECONDS)
                batch.refresh_from_db(fields=["state", "bytes_read"])
                bar.update(batch.bytes_read - bar.n)
        except KeyboardInterrupt:
            imports.erase_import(OPERATOR, batch)
            raise
    batch.refresh_from_db()


def export(argv: list[str]) -> int:
    parser = _parser("export-ledger", "Write a ledger or a suite to standard output.")
    parser.add_argument("--format", choices=list(exports.CONTENT_TYPES), default="csv")
    given = parser.parse_args(argv)
    parts = exports.export(OPERATOR, _target(given), Ledger(given.ledger), given.format)
    try:
        sys.stdout.buffer.writelines(parts)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        return 1
    except OSError as error:
        raise GeneTreeError(f"Cannot write the export: {error.strerror}.") from None
    return 0
