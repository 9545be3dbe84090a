import time
from collections.abc import Sequence

from django.conf import settings

from learning.judge.questions import Answer, Question, State
from learning.models import Judgment, Project


def has_model_judge() -> bool:
    return bool(settings.JUDGE_MODEL)


def ask(
    project: Project, subject: str, state: State, questions: Sequence[Question]
) -> list[Answer]:
    """One recorded answer per question. An outage raises `RetryLater` and decides nothing."""
    started = time.perf_counter()
    probabilities = [q.estimate(state) if q.estimate else None for q in questions]
    judgments = Judgment.objects.bulk_create(
        Judgment(
            project=project,
            subject=subject,
            question=question.name,
            answer=question.answer(probability),
            probability=probability,
            model="built-in",
            milliseconds=(time.perf_counter() - started) * 1000,
        )
        for question, probability in zip(questions, probabilities, strict=True)
    )
    return [Answer(judgment.answer) for judgment in judgments]
