"""Written SQL for what every request asks, which the ORM takes longer to build than to run."""

import json
from collections.abc import Iterable
from datetime import UTC
from typing import Any, TypeVar

from django.db import connection
from django.db.models import DateTimeField, JSONField, Model, UUIDField

M = TypeVar("M", bound=Model)


def _adapted(values: Iterable[object]) -> list[Any]:
    return list(map(connection.ops.adapt_unknown_value, values))


def id_list(ids: Iterable[int]) -> str:
    return ",".join(f"{pk:d}" for pk in ids)


def execute(sql: str, *values: object) -> int:
    """How many rows it changed."""
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(values))
        return int(cursor.rowcount)


def rows(sql: str, *values: object) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(values))
        return list(cursor.fetchall())


def first(model: type[M], sql: str, *values: object) -> M | None:
    """As `raw()` gives it, in half the time. Columns that are not selected are deferred."""
    with connection.cursor() as cursor:
        cursor.execute(sql, _adapted(values))
        if (found := cursor.fetchone()) is None:
            return None
        row = {column[0]: value for column, value in zip(cursor.description, found, strict=True)}
    fields = [field for field in model._meta.concrete_fields if field.column in row]
    stored = [_to_python(field, row.pop(field.column)) for field in fields]
    instance = model.from_db(connection.alias, [field.attname for field in fields], stored)
    vars(instance).update(row)
    return instance


def _to_python(field: object, value: Any) -> Any:
    if value is not None and isinstance(field, JSONField):
        return json.loads(value)
    if value is not None and isinstance(field, DateTimeField):
        return value.replace(tzinfo=value.tzinfo or UTC)
    return field.to_python(value) if isinstance(field, UUIDField) else value
