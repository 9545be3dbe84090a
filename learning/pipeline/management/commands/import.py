import argparse
import threading
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db import connection
from tqdm import tqdm

from learning.errors import GeneTreeError
from learning.jobs import claimable_jobs, run_job
from learning.pipeline.evidence.schemas import validated
from learning.pipeline.importing import imports
from learning.pipeline.importing.columns import SEPARATORS, ImportOptions
from learning.pipeline.management.base import OPERATOR, LedgerCommand
from learning.pipeline.models import Batch

POLL_SECONDS = 0.1


def _pair(text: str) -> tuple[str, str]:
    field, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no = in it")
    return field, value


class Command(LedgerCommand):
    help = "Import a CSV, JSON Lines, JSON, YAML or .xlsx file, all or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("file", type=Path)
        pairs: dict[str, Any] = {"type": _pair, "action": "append", "default": []}
        add("--map", metavar="FIELD=COLUMN", help="read a field from this column", **pairs)
        add("--set", metavar="FIELD=VALUE", help="use this value where a row has none", **pairs)
        add("--encoding", default="utf-8")
        add("--separator", choices=[*SEPARATORS.values()])
        add("--header-line", type=int)
        add("--sheet", help="a workbook's sheet; by default the first")
        add("--decimal", choices=[".", ","], help="the decimal mark")
        add("--date-order", choices=["dmy", "mdy"])
        add("--skip-bad-rows", action="store_true", help="import the others, and name these")
        add("--skip-lacking", action="store_true", help="leave out assertions that GeneTree lacks")
        add("--replace", action="store_true", help="replace the suite")

    def handle(self, file: Path, **given: Any) -> None:
        given |= {"columns": dict(given["map"]), "defaults": dict(given["set"])}
        options = validated(
            ImportOptions, {name: given[name] for name in ImportOptions.model_fields}
        )
        try:
            with file.open("rb") as opened:
                upload = imports.Upload(opened, file.name, file.stat().st_size)
                batch = imports.import_file(OPERATOR, *self.find(given), upload, options)
        except OSError as error:
            raise GeneTreeError(f"Cannot read {file}: {error.strerror}.") from None
        _follow(batch)
        if batch.state != Batch.State.DONE:
            raise GeneTreeError(batch.note)
        rewards = f" Rewards added: {batch.rewards_added:,}." * bool(batch.rewards_added)
        added = f"Rows added: {batch.rows_added:,}.{rewards} Already there: {batch.rows_known:,}."
        print(f"{added} {batch.note}".strip())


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
                    time.sleep(POLL_SECONDS if worker.ident else 0)
                    worker = threading.Thread(target=_work_on_imports, args=[batch], daemon=True)
                    worker.start()
                worker.join(POLL_SECONDS)
                batch.refresh_from_db(fields=["state", "bytes_read"])
                bar.update(batch.bytes_read - bar.n)
        except KeyboardInterrupt:
            imports.erase_import(OPERATOR, batch)
            raise
    batch.refresh_from_db()
