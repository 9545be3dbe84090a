import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import CommandParser
from django.db import connection

from genetree_site import install, schema, snapshot
from learning import sql
from learning.command import ServerCommand
from learning.errors import GeneTreeError, InvalidInput


def _require_empty_install() -> None:
    """The admin that the first `genetree serve` made is all that a restore may replace."""
    tables = connection.introspection.table_names()
    for table, allowed in ("learning_project", 0), ("auth_user", 1):
        if table in tables and sql.rows(f"SELECT COUNT(*) FROM {table}")[0][0] > allowed:
            raise GeneTreeError(
                f"The install in {settings.SERVER_HOME.parent} is not empty: it has "
                "projects or people. Restore into a new GENETREE_HOME or database."
            )


def _read(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path) as lines:
            yield from map(json.loads, lines)
    except (gzip.BadGzipFile, EOFError, zlib.error, ValueError, RecursionError) as error:
        raise InvalidInput(f"{path} is damaged, or is not a GeneTree backup.") from error


class Command(ServerCommand):
    help = "Load a backup into an empty install."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", type=Path, metavar="FILE")

    def handle(self, path: Path, **options: Any) -> None:
        with install.sole_use_of_home(), install.database(), schema.exclusive_transaction():
            executor = schema.checked_executor()
            _require_empty_install()
            try:
                rows = snapshot.load(executor, snapshot.with_progress(_read(path)))
            except (LookupError, TypeError, ValueError, ValidationError) as error:
                raise InvalidInput(f"{path} is damaged: its rows do not fit its tables.") from error
            schema.apply_migrations()
        print(f"Restored {rows:,} rows. Start the server with: genetree serve")
