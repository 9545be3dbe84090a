"""Adding ledger rows in bulk, under the caller's lock, so that a retry adds nothing twice."""

from collections.abc import Collection, Sequence
from hashlib import sha256
from typing import Any

from django.utils import timezone
from pydantic_core import to_json

from learning.errors import InvalidInput
from learning.pipeline.evidence import bulk_sql
from learning.pipeline.evidence.redaction import input_digests, redact_rows, without_secrets
from learning.pipeline.evidence.row_sets import RowSet, fill_kinds, time_texts
from learning.pipeline.evidence.schemas import CaseRow, input_digest
from learning.pipeline.models import Batch, Case, Experience, LedgerRow, Overlap, Reward, Target
from learning.pipeline.targets import suite_batches
from learning.pipeline.vocabulary import Ledger

MODELS: dict[str, type[LedgerRow]] = {
    Ledger.EXPERIENCES: Experience,
    Ledger.REWARDS: Reward,
    Ledger.SUITE: Case,
}
_COLUMN_OF = {"id": "key", "time": "created_at"}


def prepare(target: Target, experiences: RowSet, rewards: RowSet) -> set[int]:
    """The part of adding rows that needs no lock. Returns the places that held a secret."""
    fill_kinds(experiences)
    if not target.redacts_secrets:
        experiences.columns["input_digest"] = input_digests(experiences["input"])
        return set()
    redacted = redact_rows(experiences) | redact_rows(rewards)
    experiences.columns["input_digest"] = list(map(input_digest, experiences["input"]))
    return redacted


def _differing(fields: Sequence[str], kept: Sequence[Any], given: Sequence[Any]) -> str:
    """The first field that differs. One of the two may have been stored with its secrets."""
    for field, old, new in zip(fields, kept, given, strict=True):
        if old != new and without_secrets(old) != without_secrets(new):
            return field.removesuffix("_id")
    return ""


class LedgerWriter:
    """Every row that it is given has an id, and has been through `prepare`.

    Each method returns how many were new. A row that cannot go in is left out, and `problems`
    gives the cause by its place.
    """

    def __init__(self, target: Target, batch: Batch | None = None) -> None:
        self._target, self._batch_id = target, batch.pk if batch else None
        [self._now] = time_texts([batch.created_at if batch else timezone.now()])
        unfinished = target.batch_set.exclude(state=Batch.State.DONE)
        self._hidden = set(unfinished.values_list("pk", flat=True)) - {self._batch_id}
        # The primary key and version of each experience that a reward may name.
        self._owners: dict[str, tuple[int | None, str]] = {"": (None, "")}
        self._experiences_added: tuple[Sequence[int], Sequence[int]] = [], []
        self.rewards_added: list[str] = []
        self.problems: dict[int, str] = {}

    def require_no_problems(self) -> None:
        if self.problems:
            raise InvalidInput(" ".join(list(self.problems.values())[:10]))

    def _insert(self, model: type[LedgerRow], rows: RowSet) -> Sequence[int]:
        if not rows:
            return []
        rows.fill("time", [self._now] * len(rows))
        shared = {"project_id": self._target.project_id, "target_id": self._target.pk}
        columns = {_COLUMN_OF.get(field, field): cells for field, cells in rows.columns.items()}
        return bulk_sql.insert(model, shared | {"batch_id": self._batch_id}, columns)

    def _note_overlap(self, ledger: Ledger, row_ids: list[int]) -> None:
        if row_ids and self._batch_id:
            place = {"project_id": self._target.project_id, "batch_id": self._batch_id}
            Overlap.objects.create(**place, ledger=ledger, row_ids=row_ids)

    def _new(self, ledger: Ledger, rows: RowSet, *fields: str) -> RowSet:
        """The rows whose ids are unknown. The others must repeat what is stored in `fields`."""
        keys, model = rows["id"], MODELS[ledger]
        stored = bulk_sql.by_key(model, self._target.pk, keys, ["id", "batch_id", *fields])
        if not stored and len(set(keys)) == len(keys):
            return rows
        seen, new, overlap = set(), [], []
        for index, (key, *given) in enumerate(zip(keys, *(rows[f] for f in fields), strict=True)):
            row_id, batch_id, *kept = stored.get(key, (0, 0, *given))
            problem = ""
            if key in seen or (batch_id and batch_id == self._batch_id):
                problem = "is used twice."
            elif batch_id in self._hidden:
                problem = "is in an unfinished import. Try again later."
            elif kept != given and (field := _differing(fields, kept, given)):
                problem = (
                    f"already belongs to another {model._meta.model_name}: its {field} differs. "
                    "Use a new id, or first erase the old row or its import."
                )
            seen.add(key)
            if problem:
                self.problems.setdefault(rows.places[index], f"The id {key} {problem}")
            elif not row_id:
                new.append(index)
            elif batch_id:
                overlap.append(row_id)
        self._note_overlap(ledger, overlap)
        return rows.only(new)

    def add_experiences(self, rows: RowSet) -> int:
        new = self._new(Ledger.EXPERIENCES, rows, "input", "output", "expected")
        row_ids = self._insert(Experience, new)
        self._experiences_added = new.places, row_ids
        self._owners.update(zip(new["id"], zip(row_ids, new["version"], strict=True), strict=True))
        return len(new)

    def remove_experiences_with_problems(self) -> int:
        """A reward's id is found to clash only after its experience has gone in."""
        added = zip(*self._experiences_added, strict=True) if self.problems else ()
        row_ids = [row_id for place, row_id in added if place in self.problems]
        Experience.objects.filter(pk__in=row_ids).delete()
        return len(row_ids)

    def _find_owners(self, keys: Collection[str]) -> None:
        found = bulk_sql.by_key(Experience, self._target.pk, keys, ["id", "version", "batch_id"])
        self._owners |= {key: row[:2] for key, row in found.items() if row[2] not in self._hidden}

    def add_rewards(self, rows: RowSet) -> int:
        """One whose place has a problem is left out with its experience."""
        if unknown := set(rows["experience"]) - self._owners.keys():
            self._find_owners(unknown)
            for place, key in zip(rows.places, rows["experience"], strict=True):
                if key not in self._owners:
                    self.problems.setdefault(place, f"{self._target} has no experience {key}.")
        rows = rows.without(self.problems)
        owners = list(map(self._owners.__getitem__, rows.columns.pop("experience")))
        rows.columns["experience_id"] = [pk for pk, _ in owners]
        rows.fill("version", [version for _, version in owners])
        new = self._new(Ledger.REWARDS, rows, "value", "weight", "experience_id")
        new = new.without(self.problems)
        self._insert(Reward, new)
        self.rewards_added += new["id"]
        return len(new)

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
        new = []
        for place, (key, mark, row) in enumerate(zip(keys, marks, rows, strict=True)):
            # With no id of its own, it is known by its first form, and may have been edited since.
            if row.id and known.get(key, mark) != mark:
                self.problems[place] = f"The id {key} already belongs to another case."
            elif key not in known:
                known[key] = mark
                new.append(place)
        columns: dict[str, list[Any]] = {
            "id": keys,
            "time": [self._now] * len(rows),
            "experience_id": list(drawn_from) or [None] * len(rows),
            "input_digest": input_digests([row.input for row in rows]),
            "input": [row.input for row in rows],
            "expected": [row.expected for row in rows],
            "scorer": [str(row.scorer) for row in rows],
            "assertions": [to_json(row.assertions).decode() for row in rows],
            "tags": [to_json(row.tags).decode() for row in rows],
        }
        return len(self._insert(Case, RowSet(range(len(rows)), columns).only(new)))
