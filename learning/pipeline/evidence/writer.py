"""Inserting ledger rows in bulk, under the caller's lock, so that a retry adds nothing twice."""

import json
from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from typing import Any

from django.db import connection
from django.utils import timezone

from learning.errors import InvalidInput
from learning.pipeline.evidence.schemas import CaseRow, ExperienceRow, RewardRow, input_digest
from learning.pipeline.models import Batch, Case, Experience, LedgerRow, Reward, Target
from learning.pipeline.targets import suite_batches


class BadRow(InvalidInput):
    def __init__(self, place: int, message: str) -> None:
        super().__init__(message)
        self.place = place


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False) if value else repr(value)


def _quoted(columns: list[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, columns))


def _taken(
    key: str, model: type[LedgerRow], columns: str, kept: list[Any], given: list[Any]
) -> str:
    compared = zip(columns.split(), kept, given, strict=True)
    field = next(name for name, old, new in compared if old != new).removesuffix("_id")
    return (
        f"The id {key} already belongs to another {model._meta.model_name}: its {field} differs. "
        "Use a new id, or first erase the old row or its import."
    )


class LedgerWriter:
    """Every row that it is given has an id. Each method returns the rows that were new."""

    def __init__(self, target: Target, batch: Batch | None = None) -> None:
        self._target, self._batch_id = target, batch.pk if batch else None
        self._now = batch.created_at if batch else timezone.now()
        unfinished = target.batch_set.exclude(state=Batch.State.DONE)
        self._hidden = set(unfinished.values_list("pk", flat=True)) - {self._batch_id}
        self.rewards_added: list[RewardRow] = []

    def _time(self, time: datetime | None) -> Any:
        return connection.ops.adapt_datetimefield_value(time or self._now)

    def _insert(self, model: type[LedgerRow], columns: str, rows: list[tuple[Any, ...]]) -> None:
        # The ORM takes five times as long to prepare the same statement, with the lock held.
        names = ["project_id", "target_id", "batch_id", *columns.split()]
        shared = (self._target.project_id, self._target.pk, self._batch_id)
        with connection.cursor() as cursor:
            cursor.executemany(
                f"INSERT INTO {model._meta.db_table} ({_quoted(names)}) "
                f"VALUES ({', '.join(['%s'] * len(names))})",
                [shared + row for row in rows],
            )

    def _stored(self, model: type[LedgerRow], keys: set[str], columns: str) -> dict[str, Any]:
        """Each key's batch and its values in `columns`."""
        if not keys:
            return {}
        slots = ", ".join(["%s"] * len(keys))
        with connection.cursor() as cursor:
            cursor.execute(
                f'SELECT "key", batch_id, {_quoted(columns.split())} FROM {model._meta.db_table} '
                f'WHERE target_id = %s AND "key" IN ({slots})',
                [self._target.pk, *keys],
            )
            return {key: rest for key, *rest in cursor.fetchall()}

    def _new(
        self, model: type[LedgerRow], columns: str, rows: Sequence[tuple[Any, ...]]
    ) -> list[int]:
        """The places of unknown ids. A row is its id and `columns`, which a retry must repeat."""
        stored, seen, new = self._stored(model, {row[0] for row in rows}, columns), set(), []
        for place, (key, *given) in enumerate(rows):
            batch_id, *kept = stored.get(key, (0, *given))
            if key in seen or (batch_id and batch_id == self._batch_id):
                raise BadRow(place, f"The id {key} is used twice.")
            if batch_id in self._hidden:
                raise BadRow(place, f"The id {key} is in an unfinished import. Try again later.")
            if kept != given:
                raise BadRow(place, _taken(key, model, columns, kept, given))
            seen.add(key)
            if key not in stored:
                new.append(place)
        return new

    def add_experiences(self, rows: Sequence[ExperienceRow]) -> list[int]:
        marks = [(row.id, row.input, row.output, row.expected) for row in rows]
        new = self._new(Experience, "input output expected", marks)
        self._insert(
            Experience,
            "input_digest key created_at kind input output expected feedback trajectory "
            "source source_run metadata",
            [self._experience_values(rows[place]) for place in new],
        )
        self._add_attached_rewards(rows)
        return new

    def _experience_values(self, row: ExperienceRow) -> tuple[Any, ...]:
        texts = (str(row.kind), row.input, row.output, row.expected)
        structure = (_json(row.feedback), _json(row.trajectory))
        origin = (row.source, row.source_run, _json(row.metadata))
        return (input_digest(row.input), row.id, self._time(row.time), *texts, *structure, *origin)

    def _add_attached_rewards(self, rows: Sequence[ExperienceRow]) -> None:
        rewards, places = [], []
        for place, row in enumerate(rows):
            for number, reward in enumerate(row.rewards, 1):
                reward.id, reward.experience = reward.id or f"{row.id}#{number}", row.id
                reward.time, reward.source = reward.time or row.time, reward.source or row.source
                rewards.append(reward)
                places.append(place)
        try:
            self.add_rewards(rewards)
        except BadRow as bad:
            raise BadRow(places[bad.place], str(bad)) from None

    def add_rewards(self, rows: Sequence[RewardRow]) -> list[int]:
        owners = self._stored(Experience, {row.experience for row in rows} - {""}, "id")
        owner_ids = {key: pk for key, (batch, pk) in owners.items() if batch not in self._hidden}
        for place, row in enumerate(rows):
            if row.experience and row.experience not in owner_ids:
                raise BadRow(place, f"{self._target} has no experience {row.experience}.")
        marks = [(row.id, row.value, row.weight, owner_ids.get(row.experience)) for row in rows]
        new = self._new(Reward, "value weight experience_id", marks)
        added = [rows[place] for place in new]
        for row in added:
            row.time = row.time or self._now
        self._insert(
            Reward,
            "experience_id key created_at value weight components objective source provenance",
            [(owner_ids.get(row.experience), *self._reward_values(row)) for row in added],
        )
        self.rewards_added += added
        return new

    def _reward_values(self, row: RewardRow) -> tuple[Any, ...]:
        numbers = (row.value, row.weight, _json(row.components))
        origin = (row.objective, row.source, _json(row.provenance))
        return (row.id, self._time(row.time), *numbers, *origin)

    def add_cases(
        self, rows: Sequence[CaseRow], *, replacing: bool = False, drawn_from: Sequence[int] = ()
    ) -> list[int]:
        """A case that the suite already has adds no evidence, so it is left out."""
        batches = [self._batch_id, *([] if replacing else suite_batches(self._target))]
        marks = [(row.input, row.expected, str(row.scorer)) for row in rows]
        keys = [
            row.id or sha256(ascii(mark).encode()).hexdigest()[:16]
            for row, mark in zip(rows, marks, strict=True)
        ]
        cases = Case.objects.filter(target=self._target, batch__in=batches, key__in=keys)
        known = {row[0]: row[1:] for row in cases.values_list("key", "input", "expected", "scorer")}
        new, values = [], []
        for place, (key, mark) in enumerate(zip(keys, marks, strict=True)):
            if known.get(key, mark) != mark:
                raise BadRow(place, f"The id {key} already belongs to another case.")
            if key not in known:
                known[key] = mark
                new.append(place)
                experience = drawn_from[place] if drawn_from else None
                values.append((key, self._time(None), experience, input_digest(mark[0]), *mark))
        self._insert(
            Case, "key created_at experience_id input_digest input expected scorer", values
        )
        return new
