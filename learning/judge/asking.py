import time
from collections.abc import Sequence

from django.conf import settings

from learning.judge.calls import Reply, call
from learning.judge.outages import InputDeclined, MalformedAnswer
from learning.judge.questions import Answer, Question, State, Verdict
from learning.models import Judgment, Project
from learning.privacy.redaction import redact

BUILT_IN = "built-in"
QUESTIONS_PER_CALL = 64
STATE_CHARACTERS = 24_000
EASY_QUESTION = Question("ready", "Is `word` a word?")
CUT = "\n[… cut …]\n"


def has_model_judge() -> bool:
    return bool(settings.JUDGE_MODEL)


def ask(
    project: Project, subject: str, state: State, questions: Sequence[Question]
) -> list[Answer]:
    """One recorded answer per question. An outage raises `RetryLater` and decides nothing."""
    judge = _ask_model if has_model_judge() else _ask_built_in
    judgments: list[Judgment] = []
    for first in range(0, len(questions), QUESTIONS_PER_CALL):
        batch = questions[first : first + QUESTIONS_PER_CALL]
        started = time.perf_counter()
        reply = judge(project, state, batch)
        milliseconds = (time.perf_counter() - started) * 1000
        judgments += [
            Judgment(
                project=project,
                subject=subject,
                question=question.name,
                answer=verdict.answer,
                probability=verdict.probability,
                model=reply.model[:200],
                milliseconds=milliseconds,
                cost=reply.cost and reply.cost / len(batch),
            )
            for question, verdict in zip(batch, reply.content, strict=True)
        ]
    return [Answer(judgment.answer) for judgment in Judgment.objects.bulk_create(judgments)]


def _ask_built_in(_: Project, state: State, questions: Sequence[Question]) -> Reply[list[Verdict]]:
    verdicts = [q.verdict(q.estimate(state) if q.estimate else None) for q in questions]
    return Reply(verdicts, BUILT_IN, tokens=0, cost=None)


def _ask_model(
    project: Project, state: State, questions: Sequence[Question]
) -> Reply[list[Verdict]]:
    from learning.judge import backends

    model, shown = settings.JUDGE_MODEL, fit_state(state)
    try:
        return call(project, model, lambda: backends.verdicts(model, shown, questions))
    except InputDeclined:
        pass
    except MalformedAnswer:
        # If it answers an easy question properly, this input is what it cannot handle.
        call(project, model, lambda: backends.verdicts(model, {"word": "ready"}, [EASY_QUESTION]))
    # Waiting would not help, and would hold up the work behind this.
    unsure = [Verdict(Answer.UNSURE)] * len(questions)
    return Reply(unsure, f"{model} (declined)", tokens=0, cost=None)


def fit_state(state: State) -> State:
    """The state without secrets, and within the limit. Short parts leave room for long ones."""
    parts = {name: redact(text) for name, text in state.items()}
    room = STATE_CHARACTERS
    for done, name in enumerate(sorted(parts, key=lambda name: len(parts[name]))):
        parts[name] = trim(parts[name], room // (len(parts) - done))
        room -= len(parts[name])
    return parts


def trim(text: str, limit: int) -> str:
    """Keeps both ends, since people put their point before or after what they paste."""
    if len(text) <= limit:
        return text
    half = max(0, limit - len(CUT)) // 2
    return text[:half] + CUT + text[len(text) - half :]
