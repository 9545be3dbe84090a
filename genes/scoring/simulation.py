"""Plays cases through the path that real messages take, with this process as the worker."""

import time
import uuid
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.utils import timezone
from tqdm import tqdm

from genes.actions.teaching import Said, record_message
from genes.checks.action_json import parse_action
from genes.checks.compiled import compile_checks
from genes.checks.engine import run_checks
from genes.models import Gene, Invitation, Message
from genes.queries.delivery import genes_in_force
from genes.queries.reading import invitation_for
from learning.accounts.access import Actor
from learning.errors import GeneTreeError
from learning.jobs import run_due_jobs
from learning.models import Job
from learning.projects import create_project

# Enough to sit out a rate limit, and less than the wait after a fault in the configuration.
PATIENCE = timedelta(seconds=100)


Row = TypeVar("Row")


def with_progress(rows: Sequence[Row], name: str) -> Iterable[Row]:
    return tqdm(rows, desc=name, disable=None, leave=False)


@dataclass(frozen=True)
class Outcome:
    """What came of one message before any agent read it."""

    simulation: "Simulation"
    message: Message
    text: str
    previous: str
    """The agent's last reply."""
    invitation: str
    seconds: float

    @property
    def is_suggested(self) -> bool:
        return self.message.outcome == Message.Outcome.SUGGESTED


class Simulation:
    """A new project with one teacher, so that no case sees another's genes."""

    def __init__(self, teacher: Actor) -> None:
        self.teacher = teacher
        self.project = create_project(teacher, uuid.uuid4().hex)

    def say(self, text: str, *, explicit: bool = False, previous: str = "") -> Outcome:
        key, started = uuid.uuid4().hex, time.perf_counter()
        said = Said.of(text, explicit=explicit)
        message = record_message(self.teacher, self.project, key, key, said)
        self.settle()
        seconds = time.perf_counter() - started
        message.refresh_from_db()
        return Outcome(self, message, text, previous, invitation_for(message.conversation), seconds)

    def settle(self) -> None:
        give_up_at = timezone.now() + PATIENCE
        run_due_jobs(self.project)
        while delayed := Job.objects.filter(project=self.project).exclude(cause="").first():
            if delayed.attempts or delayed.due_at > give_up_at:
                raise GeneTreeError(f"Scoring stopped in {delayed.name}: {delayed.cause}")
            time.sleep(max((delayed.due_at - timezone.now()).total_seconds(), 0))
            run_due_jobs(self.project)

    def genes(self) -> QuerySet[Gene]:
        return Gene.objects.filter(project=self.project).select_related("wording").distinct()

    def live_genes(self) -> QuerySet[Gene]:
        return self.genes().exclude(state__in=Gene.ENDED)

    def checks(self) -> dict[int, dict[str, Any]]:
        genes = genes_in_force(self.project, self.teacher.person)
        return {gene["id"]: gene["definition"] for gene in genes if gene["definition"]}

    def is_hit(self, action: Mapping[str, Any]) -> bool:
        return bool(run_checks(compile_checks(self.checks()), parse_action(action)).hits)

    def asks_to_replace(self) -> bool:
        asked = Invitation.objects.filter(project=self.project, state=Invitation.State.OPEN)
        return asked.filter(kind=Invitation.Kind.REPLACE).exists()
