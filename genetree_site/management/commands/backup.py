"""A backup is gzipped JSON lines."""

import base64
import gzip
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from django.core.management import CommandParser
from django.db import connection

from genetree_site import install, schema, snapshot
from learning.command import ServerCommand
from learning.errors import GeneTreeError


def _as_text(value: object) -> str:
    """Dates keep their microseconds this way, which Django's own encoder cuts."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _may_replace(path: Path) -> bool:
    if not path.exists() or (path.is_file() and path.stat().st_size == 0):
        return True
    with suppress(OSError, EOFError, zlib.error):
        return path.is_file() and snapshot.FORMAT.encode() in _first_bytes(path)
    return False


def _first_bytes(path: Path) -> bytes:
    with gzip.open(path) as file:
        return file.read(100)


@contextmanager
def _atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """The file is readable by its owner alone, and takes its name only once it is on disk."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


class Command(ServerCommand):
    help = "Write the whole state to a file, even while serving."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="FILE")

    def handle(self, path: Path, **options: Any) -> None:
        if not path.parent.is_dir():
            raise GeneTreeError(f"There is no folder {path.parent}.")
        if not _may_replace(path):
            raise GeneTreeError(f"{path} exists and is not an earlier backup. Name another file.")
        rows = 0
        with install.database():
            executor = schema.checked_executor()
            if not executor.loader.applied_migrations:
                raise GeneTreeError(
                    f"There is nothing to back up in {connection.settings_dict['NAME']}. "
                    "Set GENETREE_HOME and DATABASE_URL as they are for the server."
                )
            with _atomic_write(path) as file, gzip.open(file, "wt", 3, "utf-8") as lines:
                encode = json.JSONEncoder(default=_as_text, ensure_ascii=False).encode
                for record in snapshot.with_progress(snapshot.dump(executor)):
                    lines.write(f"{encode(record)}\n")
                    rows += isinstance(record, tuple)
        print(f"Wrote {rows:,} rows to {path}.")
