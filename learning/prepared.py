"""Queries that are turned into SQL once. On a busy path that is most of what the ORM costs."""

from collections.abc import Callable
from functools import cached_property
from inspect import signature
from typing import Any, Generic, TypeVar

from django.db import connection
from django.db.models import Expression, Field, Model, QuerySet

M = TypeVar("M", bound=Model)


class _Slot(Expression):
    def __init__(self, place: int) -> None:
        super().__init__(output_field=Field())
        self.place = place

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]


class Prepared(Generic[M]):
    """Wraps a function that builds a queryset of whole rows from ids and strings."""

    def __init__(self, build: Callable[..., QuerySet[M]]) -> None:
        self._build = build

    @cached_property
    def _compiled(self) -> tuple[type[M], str, Any, list[str], Any]:
        rows = self._build(*map(_Slot, range(len(signature(self._build).parameters))))
        compiler = rows.query.get_compiler(rows.db)
        sql, params = compiler.as_sql()
        columns = [column for column, *_ in compiler.select]
        names = [column.target.attname for column in columns]
        return rows.model, sql, params, names, compiler.get_converters(columns)

    def all(self, *values: int | str | None) -> list[M]:
        model, sql, params, names, converters = self._compiled
        with connection.cursor() as cursor:
            cursor.execute(sql, [values[p.place] if isinstance(p, _Slot) else p for p in params])
            rows = [list(row) for row in cursor.fetchall()]
        for row in rows:
            for place, (functions, column) in converters.items():
                for convert in functions:
                    row[place] = convert(row[place], column, connection)
        return [model.from_db(connection.alias, names, row) for row in rows]

    def first(self, *values: int | str | None) -> M | None:
        return next(iter(self.all(*values)), None)
