"""Every row of the database as a stream of JSON values, the same for SQLite and PostgreSQL.

The stream is a header, then for each table an object followed by one array a row, then an end mark.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import AutoField, Field, JSONField, Model, TextField
from django.db.models.functions import Cast
from tqdm import tqdm

from genetree_site.schema import Migration, create_tables
from learning.errors import InvalidInput

FORMAT = "genetree-backup-1"
END = {"end": True}
# A row can hold megabytes.
BATCH = 100


def _models(executor: MigrationExecutor, migrations: Iterable[Migration]) -> dict[str, type[Model]]:
    """The models as those migrations leave them, so that older data can be read and written."""
    state = executor.loader.project_state(list(migrations))
    models = state.apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in models if not model._meta.proxy}


def _fields(model: type[Model]) -> dict[str, "Field[Any, Any]"]:
    return {str(field.column): field for field in model._meta.concrete_fields}


def dump(executor: MigrationExecutor) -> Iterator[Any]:
    """One consistent snapshot. It keeps no writer waiting."""
    migrations = sorted(executor.loader.applied_migrations)
    yield {"format": FORMAT, "migrations": migrations}
    if connection.vendor == "sqlite":
        connection.transaction_mode = "DEFERRED"  # type: ignore[attr-defined]
    # Inside one transaction they are safe, and keep a large table out of memory.
    connection.settings_dict["DISABLE_SERVER_SIDE_CURSORS"] = False
    with transaction.atomic():
        if connection.vendor == "postgresql":
            _execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        for table, model in sorted(_models(executor, migrations).items()):
            fields = _fields(model)
            rows = model._base_manager.order_by("pk").values_list(*map(_selector, fields.values()))
            yield {"table": table, "columns": list(fields), "last_id": _last_id(model)}
            yield from rows.iterator(BATCH)
    yield END


def _selector(field: "Field[Any, Any]") -> Any:
    # As text, JSON's null stays apart from SQL's.
    return Cast(field.attname, TextField()) if isinstance(field, JSONField) else field.attname


def _execute(sql: str, *parameters: Any) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        row = cursor.fetchone() if cursor.description else None
    return row[0] if row else None


def _last_id(model: type[Model]) -> Any:
    """History refers to deleted rows by id, so their ids must stay used up after a restore."""
    table, key = model._meta.db_table, model._meta.pk
    if not isinstance(key, AutoField):
        return None
    if connection.vendor == "sqlite":
        return _execute("SELECT seq FROM sqlite_sequence WHERE name = %s", table)
    sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s)::regclass)"
    return _execute(sql, table, key.column)


def _set_last_id(model: type[Model], last_id: int) -> None:
    table = model._meta.db_table
    if connection.vendor == "sqlite":
        _execute("DELETE FROM sqlite_sequence WHERE name = %s", table)
        _execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", table, last_id)
    else:
        sql = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
        _execute(sql, table, model._meta.pk.column, last_id)


def _migrations_in(header: Any, executor: MigrationExecutor) -> list[Migration]:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise InvalidInput("This is not a backup that this GeneTree can read.")
    migrations = [(app, name) for app, name in header["migrations"]]
    if unknown := sorted(set(migrations) - set(executor.loader.disk_migrations)):
        raise InvalidInput(
            f"This backup is newer than this GeneTree (it has {'.'.join(unknown[0])}). "
            "Upgrade GeneTree first."
        )
    return migrations


def _drop_tables(executor: MigrationExecutor) -> None:
    ours = {"django_migrations", *_models(executor, executor.loader.applied_migrations)}
    with connection.schema_editor() as editor:
        for table in ours & set(connection.introspection.table_names()):
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})


def load(executor: MigrationExecutor, records: Iterator[Any]) -> int:
    """Replaces every table with the snapshot's, in the form it had then, and counts the rows."""
    migrations = _migrations_in(next(records, None), executor)
    models = _models(executor, migrations)
    _drop_tables(executor)
    create_tables(models.values(), migrations)
    total, heading = 0, next(records, None)
    while heading != END:
        if heading is None:
            raise InvalidInput("This backup is cut short.")
        section = _Section(records)
        total += _load_table(models[heading["table"]], heading, iter(section))
        heading = section.following
    # Reading to the very end is what verifies the file's checksum.
    if next(records, None) is not None:
        raise InvalidInput("This backup goes on after its end.")
    connection.check_constraints()
    return total


class _Section:
    """The rows up to the next heading."""

    def __init__(self, records: Iterator[Any]) -> None:
        self.records = records
        self.following: Any = None

    def __iter__(self) -> Iterator[list[Any]]:
        for record in self.records:
            if not isinstance(record, list):
                self.following = record
                return
            yield record


def _load_table(model: type[Model], heading: dict[str, Any], rows: Iterator[list[Any]]) -> int:
    quote, table, columns = connection.ops.quote_name, heading["table"], heading["columns"]
    fields = [_fields(model)[column] for column in columns]
    names, slots = ", ".join(map(quote, columns)), ", ".join(["%s"] * len(columns))
    count = 0
    try:
        with connection.cursor() as cursor:
            # The ORM would stamp auto_now columns afresh.
            while batch := [list(map(_stored, fields, row)) for row in islice(rows, BATCH)]:
                cursor.executemany(f"INSERT INTO {quote(table)} ({names}) VALUES ({slots})", batch)
                count += len(batch)
    except (DataError, IntegrityError) as error:
        cause = str(error).partition("\n")[0]
        raise InvalidInput(f"This database refuses a row of {table}: {cause}") from error
    if heading["last_id"]:
        _set_last_id(model, heading["last_id"])
    return count


def _stored(field: "Field[Any, Any]", value: Any) -> Any:
    if value is None:
        return None
    if isinstance(field, JSONField):
        return connection.ops.adapt_json_value(json.loads(value), None)
    return field.get_db_prep_save(field.to_python(value), connection)


def with_progress(records: Iterable[Any]) -> Iterator[Any]:
    return iter(tqdm(records, unit=" rows", disable=None, delay=1, leave=False))
