"""Statements for what every request asks, which the ORM takes longer to build than to run.

Each is written once for both databases, and `IN %(name)s` takes a set of ids. PostgreSQL plans
each once for a connection, so its text must be a constant. Use the ORM everywhere else.
"""

import json
import re
import select
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import UTC
from functools import cache, cached_property, lru_cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import DateTimeField, Field, JSONField, Model, UUIDField

M = TypeVar("M", bound=Model)
Row = tuple[Any, ...]

# For so long after it answered, a connection is used with no test query first.
TRUSTED_SECONDS = 5
_ID_SET = re.compile(r"\bIN (%\(\w+\)s)")
_thread = threading.local()


class _Session:
    """A connection, with a cursor for each statement that it has run. As it is, for SQLite."""

    id_set = r"IN (SELECT value FROM json_each(\1))"

    def __init__(self, database: BaseDatabaseWrapper) -> None:
        self.database, self.connection = database, database.connection
        self.statement = lru_cache(maxsize=256)(lambda sql: _Statement(self, sql))

    def cursor(self) -> Any:
        return self.database.create_cursor()

    def adapt(self, value: object) -> object:
        if isinstance(value, set):
            return json.dumps(list(value))
        return self.database.ops.adapt_unknown_value(value)

    def preparing(self) -> Any:
        return nullcontext()

    def needs_health_check(self) -> bool:
        return False


class _PostgresSession(_Session):
    id_set = r"IN (SELECT unnest(\1::bigint[]))"

    def __init__(self, database: BaseDatabaseWrapper) -> None:
        super().__init__(database)
        self.used_at = time.monotonic()
        self.incoming = select.poll()
        # A pooler such as PgBouncer makes up the process id that it reports. Behind one, the next
        # transaction may run in another process, which has nothing prepared.
        with database.wrap_database_errors:
            self.incoming.register(self.connection, select.POLLIN)
            [pid] = self.connection.execute("SELECT pg_backend_pid()").fetchone()
            self.is_direct = pid == self.connection.info.backend_pid
            if self.is_direct:
                self.connection.execute("SET plan_cache_mode = force_generic_plan")

    def cursor(self) -> Any:
        import psycopg  # Slow to load, and SQLite does without it.

        cursor = psycopg.Cursor(self.connection)
        # The connection is in UTC, so Django's slower loader has nothing to convert.
        oid = psycopg.adapters.types["timestamptz"].oid
        loader = psycopg.adapters.get_loader(oid, psycopg.pq.Format.TEXT)
        assert loader
        cursor.adapters.register_loader(oid, loader)
        return cursor

    def needs_health_check(self) -> bool:
        """A server that hangs up makes the socket readable. A firewall drops only idle ones."""
        return time.monotonic() - self.used_at > TRUSTED_SECONDS or bool(self.incoming.poll(0))

    def adapt(self, value: object) -> object:
        return f"{{{','.join(map(str, value))}}}" if isinstance(value, set) else value

    @contextmanager
    def preparing(self) -> Iterator[None]:
        """Left on, psycopg would also remember the ORM's statements, with all their values."""
        self.connection.prepare_threshold = 0 if self.is_direct else None
        try:
            yield
        finally:
            self.connection.prepare_threshold, self.used_at = None, time.monotonic()


class _Statement:
    def __init__(self, session: _Session, sql: str) -> None:
        self.session, self.cursor = session, session.cursor()
        self.sql = _ID_SET.sub(session.id_set, sql)

    def run(self, values: Sequence[object] | Mapping[str, object]) -> "_Statement":
        database, adapt = self.session.database, self.session.adapt
        wrap = database.make_debug_cursor if database.queries_logged else database.make_cursor
        adapted: Any = (
            {name: adapt(value) for name, value in values.items()}
            if isinstance(values, dict)
            else list(map(adapt, values))
        )
        with self.session.preparing():
            wrap(self.cursor).execute(self.sql, adapted)
        return self

    def rows(self) -> list[Row]:
        with self.session.database.wrap_database_errors:
            return list(self.cursor.fetchall())

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(column[0] for column in self.cursor.description)


def _session() -> _Session:
    database = connections[DEFAULT_DB_ALIAS]
    session: _Session | None = getattr(_thread, "session", None)
    if not database.health_check_done:
        if session and session.connection is database.connection:
            database.health_check_done = not session.needs_health_check()
        database.close_if_health_check_failed()
    if session is None or session.connection is not database.connection:
        database.ensure_connection()
        kind = _PostgresSession if database.vendor == "postgresql" else _Session
        session = _thread.session = kind(database)
    return session


def execute(sql: str, /, *values: object, **named: object) -> int:
    """How many rows it changed."""
    return int(_session().statement(sql).run(named or values).cursor.rowcount)


def rows(sql: str, /, *values: object, **named: object) -> list[Row]:
    return _session().statement(sql).run(named or values).rows()


def instances(model: type[M], sql: str, /, *values: object, **named: object) -> list[M]:
    """As `raw()` gives them: other columns become attributes, and missing ones are deferred."""
    statement = _session().statement(sql).run(named or values)
    return list(map(_loader(model, statement.columns), statement.rows()))


def first(model: type[M], sql: str, /, *values: object, **named: object) -> M | None:
    return next(iter(instances(model, sql, *values, **named)), None)


def find(model: type[M], /, **columns: object) -> M | None:
    """The row with these values, which together are unique."""
    return first(model, _select(model, tuple(columns)), *columns.values())


def insert(instance: Model, *, if_new: bool = False) -> bool:
    """Saves a new row, with no signals. `if_new` skips one that a unique constraint refuses."""
    session = _session()
    sql, fields = _insert(type(instance), if_new, session.database.vendor)
    values = [f.get_db_prep_save(getattr(instance, f.attname), session.database) for f in fields]
    statement = session.statement(sql).run(values)
    if not statement.cursor.rowcount:
        return False
    if instance.pk is None:
        instance.pk = statement.rows()[0][0] if "RETURNING" in sql else statement.cursor.lastrowid
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return True


@cache
def _select(model: type[Model], columns: tuple[str, ...]) -> str:
    selected = ", ".join(f'"{field.column}"' for field in model._meta.concrete_fields)
    condition = " AND ".join(f'"{column}" = %s' for column in columns)
    return f'SELECT {selected} FROM "{model._meta.db_table}" WHERE {condition}'


@cache
def _insert(model: type[Model], if_new: bool, vendor: str) -> tuple[str, list["Field[Any, Any]"]]:
    meta = model._meta
    fields = [field for field in meta.concrete_fields if field is not meta.auto_field]
    columns, places = ", ".join(f'"{f.column}"' for f in fields), ", ".join(["%s"] * len(fields))
    sql = f'INSERT INTO "{meta.db_table}" ({columns}) VALUES ({places})'
    sql += " ON CONFLICT DO NOTHING" * if_new
    return sql + ' RETURNING "id"' * bool(meta.auto_field and vendor == "postgresql"), fields


@cache
def _loader(model: type[M], columns: tuple[str, ...]) -> Callable[[Row], M]:
    fields = [field for field in model._meta.concrete_fields if field.column in columns]
    names = [field.attname for field in fields]
    converters = {field.attname: convert for field in fields if (convert := _converter(field))}

    def load(row: Row) -> M:
        values = dict(zip(columns, row, strict=True))
        for name, convert in converters.items():
            values[name] = None if values[name] is None else convert(values[name])
        instance = model.from_db(DEFAULT_DB_ALIAS, names, [values.pop(name) for name in names])
        vars(instance).update(values)
        return instance

    return load


def _converter(field: object) -> Callable[[Any], object] | None:
    if isinstance(field, JSONField):
        return json.loads
    if isinstance(field, DateTimeField):
        return lambda value: value if value.tzinfo else value.replace(tzinfo=UTC)
    return field.to_python if isinstance(field, UUIDField) else None
