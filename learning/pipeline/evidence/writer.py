"""Inserting ledger rows in bulk, under the caller's lock, so that a retry adds nothing twice."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from hashlib import sha256
from itertools import chain
from typing import Any

from django.db import connection
from django.utils import timezone

from learning.errors import InvalidInput
from learning.pipeline.evidence.schemas import CaseRow, ExperienceRow, RewardRow, input_digest
from learning.pipeline.models import Batch, Case, Experience, LedgerRow, Overlap, Reward, Target
from learning.pipeline.targets import suite_batches
from learning.pipeline.vocabulary import Ledger

MODELS: dict[str, type[LedgerRow]] = {
    Ledger.EXPERIENCES: Experience,
    Ledger.REWARDS: Reward,
    Ledger.SUITE: Case,
}
# SQLite before 3.32 takes at most 999 values in a statement.
ROWS_PER_INSERT = 50
_encode = json.JSONEncoder(ensure_ascii=False).encode


def _quoted(columns: list[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, columns))


def _taken(key: str, ledger: Ledger, columns: str, kept: Sequence[Any], given: Any) -> str:
    compared = zip(columns.split(), kept, given, strict=True)
    field = next(name for name, old, new in compared if old != new).removesuffix("_id")
    return (
        f"The id {key} already belongs to another {MODELS[ledger]._meta.model_name}: its {field} "
        "differs. Use a new id, or first erase the old row or its import."
    )


class LedgerWriter:
    """Every row that it is given has an id. Each method returns how many were new.

    A row that cannot go in is left out, and `problems` gives the cause by its place.
    """

    def __init__(self, target: Target, batch: Batch | None = None) -> None:
        self._target, self._batch_id = target, batch.pk if batch else None
        self._now = batch.created_at if batch else timezone.now()
        unfinished = target.batch_set.exclude(state=Batch.State.DONE)
        self._hidden = set(unfinished.values_list("pk", flat=True)) - {self._batch_id}
        self._is_sqlite = connection.vendor == "sqlite"
        self._times: dict[datetime, str] = {}
        self._encoded: dict[int, tuple[Any, str]] = {}
        self.rewards_added: list[str] = []
        self.problems: dict[int, str] = {}

    def require_no_problems(self) -> None:
        if self.problems:
            raise InvalidInput(" ".join(list(self.problems.values())[:10]))

    def _time(self, time: datetime | None) -> Any:
        """It is in UTC already, which spares Django's conversion."""
        time = time or self._now
        if self._is_sqlite and time not in self._times:
            self._times[time] = f"{time.date()} {time.time()}"
        return self._times.get(time, time)

    def _json(self, value: Any) -> str:
        """Rows of one file often share an object, which is then encoded once."""
        if id(value) not in self._encoded:
            self._encoded[id(value)] = (value, _encode(value))
        return self._encoded[id(value)][1]

    def _insert(self, model: type[LedgerRow], columns: str, rows: list[tuple[Any, ...]]) -> None:
        # The ORM takes five times as long to prepare the same statement, with the lock held.
        names = ["project_id", "target_id", "batch_id", *columns.split()]
        shared = (self._target.project_id, self._target.pk, self._batch_id)
        table = f"{model._meta.db_table} ({_quoted(names)})"
        with connection.cursor() as cursor, connection.wrap_database_errors:
            if not self._is_sqlite and len(rows) > ROWS_PER_INSERT:
                with cursor.copy(f"COPY {table} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(shared + row)
                return
            slots = [*(str(pk or "NULL") for pk in shared), *["%s"] * len(columns.split())]
            for start in range(0, len(rows), ROWS_PER_INSERT):
                some = rows[start : start + ROWS_PER_INSERT]
                values = ", ".join([f"({', '.join(slots)})"] * len(some))
                cursor.execute(f"INSERT INTO {table} VALUES {values}", [*chain(*some)])

    def _stored(self, ledger: Ledger, keys: Collection[str], columns: str) -> dict[str, Any]:
        """Each key's row: the key, its id, its batch and its values in `columns`."""
        if not keys:
            return {}
        listed = "IN (SELECT value FROM json_each(%s))" if self._is_sqlite else "= ANY(%s)"
        with connection.cursor() as cursor:
            cursor.execute(
                f'SELECT "key", id, batch_id, {_quoted(columns.split())} '
                f'FROM {MODELS[ledger]._meta.db_table} WHERE target_id = %s AND "key" {listed}',
                [self._target.pk, _encode(list(keys)) if self._is_sqlite else list(keys)],
            )
            return {row[0]: row for row in cursor.fetchall()}

    def _note_overlap(self, ledger: Ledger, row_ids: list[int]) -> None:
        if row_ids and self._batch_id:
            place = {"project_id": self._target.project_id, "batch_id": self._batch_id}
            Overlap.objects.create(**place, ledger=ledger, row_ids=row_ids)

    def _new(
        self, ledger: Ledger, columns: str, rows: Sequence[tuple[Any, ...]], places: Sequence[int]
    ) -> list[int]:
        """The indexes of unknown ids. A row is its id and `columns`, which a retry must repeat."""
        keys = {row[0] for row in rows}
        stored = self._stored(ledger, keys, columns)
        if not stored and len(keys) == len(rows):
            return list(range(len(rows)))
        seen, new, overlap = set(), [], []
        for index, (key, *given) in enumerate(rows):
            _, row_id, batch_id, *kept = stored.get(key, (key, 0, 0, *given))
            problem = ""
            if key in seen or (batch_id and batch_id == self._batch_id):
                problem = f"The id {key} is used twice."
            elif batch_id in self._hidden:
                problem = f"The id {key} is in an unfinished import. Try again later."
            elif kept != given:
                problem = _taken(key, ledger, columns, kept, given)
            seen.add(key)
            if problem:
                self.problems.setdefault(places[index], problem)
            elif not row_id:
                new.append(index)
            elif batch_id:
                overlap.append(row_id)
        self._note_overlap(ledger, overlap)
        return new

    def add_experiences(self, rows: Sequence[ExperienceRow]) -> int:
        marks = [(row.id, row.input, row.output, row.expected) for row in rows]
        new = self._new(Ledger.EXPERIENCES, "input output expected", marks, range(len(rows)))
        self._insert(
            Experience,
            "input_digest key created_at kind input output expected feedback trajectory "
            "source source_run metadata version",
            [self._experience_values(rows[index]) for index in new],
        )
        rewards, places = [], []
        for place, row in enumerate(rows):
            for number, reward in enumerate(() if place in self.problems else row.rewards, 1):
                reward.id, reward.experience = reward.id or f"{row.id}#{number}", row.id
                reward.time, reward.source = reward.time or row.time, reward.source or row.source
                rewards.append(reward)
                places.append(place)
        self.add_rewards(rewards, places)
        return len(new)

    def _experience_values(self, row: ExperienceRow) -> tuple[Any, ...]:
        return (
            input_digest(row.input), row.id, self._time(row.time), str(row.kind),
            row.input, row.output, row.expected,
            self._json(row.feedback) if row.feedback else "{}",
            self._json(row.trajectory) if row.trajectory else "[]",
            row.source, row.source_run, self._json(row.metadata), row.version,
        )  # fmt: skip

    def add_rewards(self, rows: Sequence[RewardRow], places: Sequence[int] = ()) -> int:
        found = self._stored(Ledger.EXPERIENCES, {row.experience for row in rows} - {""}, "version")
        owners = {"": ("", None, None, "")} | {
            key: owner for key, owner in found.items() if owner[2] not in self._hidden
        }
        places = places or range(len(rows))
        if orphans := {at for at, row in enumerate(rows) if row.experience not in owners}:
            for at in sorted(orphans):
                problem = f"{self._target} has no experience {rows[at].experience}."
                self.problems.setdefault(places[at], problem)
            rows = [row for at, row in enumerate(rows) if at not in orphans]
            places = [place for at, place in enumerate(places) if at not in orphans]
        marks = [(row.id, row.value, row.weight, owners[row.experience][1]) for row in rows]
        new = self._new(Ledger.REWARDS, "value weight experience_id", marks, places)
        added = [rows[index] for index in new]
        self._insert(
            Reward,
            "experience_id key created_at value weight components objective source provenance "
            "version",
            [self._reward_values(row, owners[row.experience]) for row in added],
        )
        self.rewards_added += [row.id for row in added]
        return len(new)

    def _reward_values(self, row: RewardRow, owner: tuple[Any, ...]) -> tuple[Any, ...]:
        return (
            owner[1], row.id, self._time(row.time), row.value, row.weight,
            self._json(row.components) if row.components else "{}", row.objective, row.source,
            self._json(row.provenance) if row.provenance else "{}", row.version or owner[3],
        )  # fmt: skip

    def add_cases(
        self,
        rows: Sequence[CaseRow],
        *,
        replacing: bool = False,
        drawn_from: Sequence[int | None] = (),
    ) -> int:
        """A case that the suite already has adds no evidence, so it is left out."""
        batches = [self._batch_id, *([] if replacing else suite_batches(self._target))]
        marks = [(row.input, row.expected, str(row.scorer), *row.assertions) for row in rows]
        keys = [
            row.id or sha256(ascii(mark).encode()).hexdigest()[:16]
            for row, mark in zip(rows, marks, strict=True)
        ]
        cases = list(Case.objects.filter(target=self._target, batch__in=batches, key__in=keys))
        self._note_overlap(Ledger.SUITE, [c.pk for c in cases if c.batch_id != self._batch_id])
        known = {c.key: (c.input, c.expected, c.scorer, *c.assertions) for c in cases}
        values = []
        for place, (key, mark, row) in enumerate(zip(keys, marks, rows, strict=True)):
            # With no id of its own, it is known by its first form, and may have been edited since.
            if row.id and known.get(key, mark) != mark:
                self.problems[place] = f"The id {key} already belongs to another case."
            elif key not in known:
                known[key] = mark
                origin = (key, self._time(None), drawn_from[place] if drawn_from else None)
                lists = (_encode(row.assertions), _encode(row.tags))
                values.append((*origin, input_digest(row.input), *mark[:3], *lists))
        columns = "key created_at experience_id input_digest input expected scorer assertions tags"
        self._insert(Case, columns, values)
        return len(values)
