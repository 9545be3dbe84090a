"""A stored run's context: it publishes progress, notices a cancel, and counts every model call."""

from typing import Any

from django.db import connection
from django.db.models import F, QuerySet
from django.utils import timezone

from learning.errors import GeneTreeError
from learning.judge import chat
from learning.judge.asking import ask
from learning.judge.questions import Answer, Question, State
from learning.pipeline.context import Context
from learning.pipeline.models import Run
from learning.pipeline.vocabulary import RunState


class BudgetSpent(GeneTreeError):
    pass


class RunContext(Context):
    def __init__(self, run: Run) -> None:
        assert run.started_at
        super().__init__(run.deadline_seconds - (timezone.now() - run.started_at).total_seconds())
        self.run = run
        self._published: tuple[str, int] | None = None

    def _running(self) -> QuerySet[Run]:
        return Run.objects.filter(pk=self.run.pk, state=RunState.RUNNING, project__deleting=False)

    def while_waiting(self) -> None:
        if not self._running().exists():
            self.cancel()
        elif self._published != (self.step, self.done):
            self._published = (self.step, self.done)
            self._running().update(step=self.step, steps_done=self.done, steps_total=self.total)

    def after_callback(self) -> None:
        connection.close()

    def _count_call(self) -> None:
        """The call is stored before it is made, so the budget holds across a crash too."""
        self.check()
        row = Run.objects.filter(pk=self.run.pk)
        if not self.run.has_proposed:
            row = row.filter(model_calls__lt=F("max_model_calls"))
        if not row.update(model_calls=F("model_calls") + 1):
            raise BudgetSpent(f"The budget of {self.run.max_model_calls:,} model calls is spent.")

    def complete(self, prompt: str, *, system: str = "") -> str:
        """Asks the server's chat model. Nothing is redacted, since that would alter a prompt."""
        first = [{"role": "system", "content": system}] if system else []
        return self.send({"messages": [*first, {"role": "user", "content": prompt}]})

    def send(self, request: dict[str, Any]) -> str:
        self._count_call()
        completion = chat.send(self.run.project, request)
        self.add_cost(completion.cost or 0, completion.tokens)
        return completion.content

    def judge(self, state: State, question: Question) -> Answer:
        self._count_call()
        return ask(self.run.project, f"run:{self.run.pk}", state, [question])[0]

    def add_cost(self, dollars: float, tokens: int = 0) -> None:
        row = Run.objects.filter(pk=self.run.pk)
        row.update(cost=F("cost") + dollars, tokens=F("tokens") + tokens)
