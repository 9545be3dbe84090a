"""The kinds of thing that can be approved."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from django.db.models import Model

from learning import audit
from learning.accounts.access import Actor
from learning.models import Approval


@dataclass(frozen=True)
class Basis:
    """The exact revision that a decision is about, and what it was judged against."""

    revision: str
    baseline: str


class Subject(Protocol):
    """What a kind of thing provides so that it can be approved."""

    template: str

    def basis(self, subject_id: int) -> Basis: ...

    def authors(self, subject_id: int) -> Collection[int]: ...

    def titles(self, subject_ids: Sequence[int]) -> dict[int, str]: ...

    def context(self, approval: Approval) -> dict[str, Any]:
        """What `template` needs to show the difference, the evidence and who is affected."""

    def approve(self, actor: Actor, subject_id: int) -> None: ...

    def deny(self, actor: Actor, subject_id: int, reason: str) -> None: ...


SUBJECTS: dict[str, Subject] = {}


def register(model: type[Model], subject: Subject) -> None:
    SUBJECTS[audit.kind_of(model)] = subject
