"""SQL for what every sync asks: the ORM takes several times longer to build it than it runs."""

from collections.abc import Iterable
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Model

Row = TypeVar("Row", bound=Model)


def fetch(model: type[Row], sql: str, *parameters: object) -> Row | None:
    return next(iter(model._default_manager.raw(sql, parameters)), None)


def select(sql: str, *parameters: object) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, list(map(connection.ops.adapt_unknown_value, parameters)))
        return list(cursor.fetchall())


def execute(sql: str, *parameters: object) -> int:
    """How many rows it changed."""
    with connection.cursor() as cursor:
        cursor.execute(sql, list(map(connection.ops.adapt_unknown_value, parameters)))
        return int(cursor.rowcount)


def id_list(ids: Iterable[int]) -> str:
    return ",".join(f"{pk:d}" for pk in ids)
