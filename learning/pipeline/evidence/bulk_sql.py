"""Writing and finding thousands of ledger rows. The ORM would spend ten times as long on them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any

from django.db import connection
from django.db.models import Model
from pydantic_core import to_json

ROWS_PER_INSERT = 500
# During an import PostgreSQL's statistics take the target for empty. Asked for equal keys, it would
# pick any index and read all of the target's rows at each step. Only one index has this order.
_BY_KEY = {
    "sqlite": """SELECT {columns} FROM {table}
        WHERE target_id = %(target)s AND "key" IN (SELECT value FROM json_each(%(keys)s))""",
    "postgresql": """SELECT {columns} FROM json_array_elements_text(%(keys)s::json) AS wanted(text),
        LATERAL (
            SELECT target_id, {columns} FROM {table}
            WHERE (target_id, "key") >= ((SELECT %(target)s::bigint), wanted.text)
            ORDER BY target_id, "key" LIMIT 1
        ) AS nearest WHERE target_id = %(target)s AND "key" = wanted.text""",
}

Columns = Mapping[str, Sequence[Any]]


def _quoted(names: Iterable[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


def by_key(
    model: type[Model], target_id: int, keys: Collection[str], columns: Sequence[str]
) -> dict[str, tuple[Any, ...]]:
    """Those columns, for each of the keys that the target has."""
    if not keys:
        return {}
    table = model._meta.db_table
    query = _BY_KEY[connection.vendor].format(table=table, columns=_quoted(["key", *columns]))
    with connection.cursor() as cursor:
        cursor.execute(query, {"target": target_id, "keys": to_json(keys).decode()})
        return {row[0]: row[1:] for row in cursor.fetchall()}


def insert(model: type[Model], shared: Mapping[str, Any], columns: Columns) -> Sequence[int]:
    """Returns the new primary keys. Every row gets the values in `shared`."""
    with connection.cursor() as cursor, connection.wrap_database_errors:
        write = _insert_in_sqlite if connection.vendor == "sqlite" else _copy_to_postgresql
        return write(cursor, model._meta.db_table, shared, columns)


def _insert_in_sqlite(
    cursor: Any, table: str, shared: Mapping[str, Any], columns: Columns
) -> Sequence[int]:
    # A column that holds one value throughout is passed once.
    varying = {
        name: cells
        for name, cells in columns.items()
        if name == "key" or cells[0] != cells[-1] or cells.count(cells[0]) < len(cells)
    }
    fixed = {**shared, **{name: cells[0] for name, cells in columns.items() if name not in varying}}
    start = f"INSERT INTO {table} ({_quoted([*fixed, *varying])}) SELECT {'?, ' * len(fixed)}*"
    width, count, done = len(varying), len(columns["key"]), 0
    values = list(chain.from_iterable(zip(*varying.values(), strict=True)))
    slots = f"({', '.join('?' * width)})"
    # Few sizes, since the connection keeps each statement that it has compiled.
    for size in ROWS_PER_INSERT, 20, 1:
        while count - done >= size:
            statement = f"{start} FROM (VALUES {', '.join([slots] * size)})"
            given = [*fixed.values(), *values[done * width : (done + size) * width]]
            # Past Django's cursor, which would search the long statement for its own placeholders.
            last, done = cursor.connection.execute(statement, given).lastrowid, done + size
    return range(last - count + 1, last + 1)


def _copy_to_postgresql(
    cursor: Any, table: str, shared: Mapping[str, Any], columns: Columns
) -> Sequence[int]:
    count = len(columns["key"])
    cursor.execute(
        "SELECT array_agg(nextval((SELECT pg_get_serial_sequence(%s, 'id')::regclass))) "
        "FROM generate_series(1, %s)",
        [table, count],
    )
    ids: list[int] = cursor.fetchone()[0]
    whole = {"id": ids, **{name: [value] * count for name, value in shared.items()}, **columns}
    with cursor.copy(f"COPY {table} ({_quoted(whole)}) FROM STDIN") as copy:
        for row in zip(*whole.values(), strict=True):
            copy.write_row(row)
    return ids
