"""Ledger rows as users see them: in the API, in exports and as an optimizer's evidence."""

from typing import Any

from learning.pipeline.models import Case, Experience, LedgerRow, Reward
from learning.pipeline.vocabulary import Ledger

COLUMNS = {
    Ledger.EXPERIENCES: [
        *("id", "time", "kind", "input", "output", "expected"),
        *("feedback", "trajectory", "source", "source_run", "metadata", "version"),
    ],
    Ledger.REWARDS: [
        *("id", "time", "experience", "value", "weight"),
        *("components", "objective", "source", "provenance", "version"),
    ],
    Ledger.SUITE: ["id", "input", "expected", "scorer", "assertions", "tags"],
}
STORED_AS = {"id": "key", "time": "created_at", "experience": "experience_key"}


def _fields(row: LedgerRow, ledger: Ledger) -> dict[str, Any]:
    return {name: getattr(row, STORED_AS.get(name, name)) for name in COLUMNS[ledger]}


def experience_fields(row: Experience) -> dict[str, Any]:
    return _fields(row, Ledger.EXPERIENCES)


def reward_fields(row: Reward) -> dict[str, Any]:
    """Takes a row from `rewards_of`, which adds its experience's id."""
    fields = _fields(row, Ledger.REWARDS)
    return fields | {"experience": fields["experience"] or ""}


def case_fields(row: Case) -> dict[str, Any]:
    return _fields(row, Ledger.SUITE)
