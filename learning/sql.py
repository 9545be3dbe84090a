"""Written SQL, for the few look-ups that every request makes."""

import json
from datetime import UTC
from typing import Any, TypeVar

from django.db import connection
from django.db.models import DateTimeField, JSONField, Model

M = TypeVar("M", bound=Model)


def rows(sql: str, *values: int | str) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall())


def first(model: type[M], sql: str, *values: int | str) -> M | None:
    """As `raw()` gives it, in half the time. The query selects every column of the model."""
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        if (found := cursor.fetchone()) is None:
            return None
        row = {column[0]: value for column, value in zip(cursor.description, found, strict=True)}
    fields = model._meta.concrete_fields
    stored = [_to_python(field, row.pop(field.column)) for field in fields]
    instance = model.from_db(connection.alias, [field.attname for field in fields], stored)
    vars(instance).update(row)
    return instance


def _to_python(field: object, value: Any) -> Any:
    if value is not None and isinstance(field, JSONField):
        return json.loads(value)
    if value is not None and isinstance(field, DateTimeField):
        return value.replace(tzinfo=value.tzinfo or UTC)
    return value
