"""Triggers that keep frozen rows frozen, until their project is deleted.

They are laid after each migration run instead of inside a migration, because SQLite alters a table
by rebuilding it, which would silently drop them.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db import connections, transaction
from django.db.models import Model

M = TypeVar("M", bound=type[Model])

_PROJECT_LIVES = (
    "EXISTS (SELECT 1 FROM learning_project WHERE id = OLD.project_id AND NOT deleting)"
)
_POSTGRES_FUNCTION = f"""
CREATE OR REPLACE FUNCTION genetree_frozen() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF {_PROJECT_LIVES} THEN
    RAISE integrity_constraint_violation USING MESSAGE = TG_TABLE_NAME || ' is immutable';
  END IF;
  IF TG_OP = 'DELETE' THEN RETURN OLD; END IF;
  RETURN NEW;
END $$"""
_LAID = {
    "sqlite": "SELECT name, tbl_name FROM sqlite_master WHERE type = 'trigger'",
    "postgresql": "SELECT tgname, tgrelid::regclass::text FROM pg_trigger WHERE NOT tgisinternal",
}


@dataclass(frozen=True)
class _Frozen:
    model: type[Model]
    mutable: tuple[str, ...]
    erasable: bool


_frozen: list[_Frozen] = []


def immutable(*, except_for: tuple[str, ...] = (), erasable: bool = False) -> Callable[[M], M]:
    """Freezes a model that has a `project` key. Rows of an erasable one can still be deleted."""

    def register(model: M) -> M:
        _frozen.append(_Frozen(model, except_for, erasable))
        return model

    return register


def _triggers(using: str) -> Iterator[tuple[str, str, str]]:
    """Each trigger's name, table and event."""
    tables = connections[using].introspection.table_names()
    for frozen in _frozen:
        meta = frozen.model._meta
        if meta.db_table not in tables:
            continue
        columns = [f'"{f.column}"' for f in meta.concrete_fields if f.name not in frozen.mutable]
        yield f"{meta.db_table}_no_update", meta.db_table, f"UPDATE OF {', '.join(columns)}"
        if not frozen.erasable:
            yield f"{meta.db_table}_no_delete", meta.db_table, "DELETE"


def drop_triggers(using: str, plan: Any = None, **_: Any) -> None:
    if not plan:
        return
    connection = connections[using]
    with connection.cursor() as cursor:
        # Asked of the database, since an earlier version may have frozen other tables.
        for name, table in cursor.execute(_LAID[connection.vendor]).fetchall():
            if name in (f"{table}_no_update", f"{table}_no_delete"):
                on_table = f" ON {table}" if connection.vendor == "postgresql" else ""
                cursor.execute(f"DROP TRIGGER {name}{on_table}")


def create_triggers(using: str, **_: Any) -> None:
    """Only the missing ones: laying one locks its table against the servers that are running."""
    connection = connections[using]
    with connection.cursor() as cursor:
        laid = {name for name, _ in cursor.execute(_LAID[connection.vendor]).fetchall()}
    if not (missing := [trigger for trigger in _triggers(using) if trigger[0] not in laid]):
        return
    with transaction.atomic(using), connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute(_POSTGRES_FUNCTION)
        for name, table, event in missing:
            when = f"{name} BEFORE {event} ON {table} FOR EACH ROW"
            if connection.vendor == "postgresql":
                cursor.execute(
                    f"CREATE OR REPLACE TRIGGER {when} EXECUTE FUNCTION genetree_frozen()"
                )
            else:
                cursor.execute(
                    f"CREATE TRIGGER IF NOT EXISTS {when} WHEN {_PROJECT_LIVES} "
                    f"BEGIN SELECT RAISE(ABORT, '{table} is immutable'); END"
                )
