"""`genetree backup` and `genetree restore`. A backup is gzipped JSON lines."""

import base64
import gzip
import json
import os
import tempfile
import zlib
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection
from tqdm import tqdm

from genetree_site import snapshot
from genetree_site.commands import install
from learning.errors import GeneTreeError, InvalidInput


def _file_argument(name: str, description: str, argv: list[str]) -> Path:
    parser = ArgumentParser(prog=f"genetree {name}", description=description)
    parser.add_argument("file", type=Path, metavar="FILE")
    return Path(parser.parse_args(argv).file)


def _with_progress(records: Iterable[Any]) -> Iterator[Any]:
    return iter(tqdm(records, unit=" rows", disable=None, delay=1, leave=False))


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
def _whole_or_not_at_all(path: Path) -> Iterator[IO[bytes]]:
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


def backup(argv: list[str]) -> int:
    path = _file_argument("backup", "Write the whole state to a file, even while serving.", argv)
    if not path.parent.is_dir():
        raise GeneTreeError(f"There is no folder {path.parent}.")
    if not _may_replace(path):
        raise GeneTreeError(f"{path} exists and is not an earlier backup. Name another file.")
    rows = 0
    with install.database():
        executor = install.checked_executor()
        if not executor.loader.applied_migrations:
            raise GeneTreeError(
                f"There is nothing to back up in {connection.settings_dict['NAME']}. "
                "Set GENETREE_HOME and DATABASE_URL as they are for the server."
            )
        with _whole_or_not_at_all(path) as file, gzip.open(file, "wt", 3, "utf-8") as lines:
            encode = json.JSONEncoder(default=_as_text, ensure_ascii=False).encode
            for record in _with_progress(snapshot.dump(executor)):
                lines.write(f"{encode(record)}\n")
                rows += isinstance(record, tuple)
    print(f"Wrote {rows:,} rows to {path}.")
    return 0


def _require_empty_install() -> None:
    """The admin that the first `genetree serve` made is all that a restore may replace."""
    tables = connection.introspection.table_names()
    with connection.cursor() as cursor:
        for table, allowed in ("learning_project", 0), ("auth_user", 1):
            if table in tables:
                cursor.execute(f"SELECT COUNT(*) FROM {table}")
                if cursor.fetchone()[0] > allowed:
                    raise GeneTreeError(
                        f"The install in {settings.SERVER_HOME.parent} is not empty: it has "
                        "projects or people. Restore into a new GENETREE_HOME or database."
                    )


def _read(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path) as lines:
            yield from map(json.loads, lines)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError) as error:
        raise InvalidInput(f"{path} is damaged, or is not a GeneTree backup.") from error


def restore(argv: list[str]) -> int:
    path = _file_argument("restore", "Load a backup into an empty install.", argv)
    with install.sole_use_of_home(), install.database():
        executor = install.checked_executor()
        _require_empty_install()
        records = _with_progress(_read(path))
        migrations = snapshot.migrations_in(next(records, None), executor)
        install.migrate(upgrade=True)
        try:
            snapshot.migrate_to(migrations)
            rows = snapshot.load(records, migrations)
        except (KeyError, TypeError, ValueError, ValidationError) as error:
            raise InvalidInput(f"{path} is damaged: its rows do not fit its tables.") from error
        finally:
            install.migrate(upgrade=True)
    print(f"Restored {rows:,} rows. Start the server with: genetree serve")
    return 0
