"""Prompt search with GEPA, inside a budget that it cannot overrun."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import cache, reduce
from operator import getitem
from statistics import fmean
from typing import Any, TypeVar, cast

from learning.errors import InvalidInput
from learning.pipeline.content.prompts import body_of, template_key
from learning.pipeline.content.templating import as_text, placeholders, variables_in
from learning.pipeline.evaluation.cases import responder, run_case
from learning.pipeline.evaluation.run_context import BudgetSpent, RunContext
from learning.pipeline.evidence.schemas import Strict, input_digest, storable
from learning.pipeline.gate.assertions import assertion_of
from learning.pipeline.gate.assessment import require_some_ran
from learning.pipeline.gate.leaks import copy_objection
from learning.pipeline.models import Case
from learning.pipeline.promotion import CaseResult, Policy, Version
from learning.pipeline.releases.validation import require_stageable
from learning.pipeline.runner import Request
from learning.pipeline.vocabulary import Scorer

T = TypeVar("T")
COMPONENT = "prompt"
MIN_EXAMPLES = 4
MIN_MODEL_CALLS = 20


class PromptOptions(Strict):
    scorer: Scorer = Scorer.EXACT


@dataclass(frozen=True)
class _Example:
    case: Case
    feedback: str


class _Halt(BaseException):
    """GEPA logs an ordinary exception and carries on, which would hide an outage."""

    def __init__(self, cause: Exception) -> None:
        self.cause = cause


def _or_halt(call: Callable[[], T]) -> T:
    try:
        return call()
    except Exception as error:
        raise _Halt(error) from error


def _examples(request: Request, scorer: Scorer) -> list[_Example]:
    """One for each input, in an order that has nothing to do with time or source."""
    examples: dict[str, _Example] = {}
    for row, reward in request.rewarded_experiences():
        if expected := row.right_answer(reward):
            with suppress(ValueError):
                assertion_of(scorer, expected)
                case = Case(input=row.input, expected=expected, scorer=scorer)
                feedback = as_text(row.feedback) if row.feedback else ""
                examples.setdefault(input_digest(row.input), _Example(case, feedback))
    return [examples[digest] for digest in sorted(examples)]


def editable_place(content: Any) -> list[str | int]:
    """The keys that lead to the text to improve: the template, or the first message's."""
    place: list[str | int] = [*filter(None, [template_key(content)])]
    match body_of(content):
        case str():
            return place
        case [{"content": str()}, *_]:
            return [*place, 0, "content"]
    raise InvalidInput("GEPA improves a prompt's text, its template or its first message.")


def _with_text(content: Any, place: list[str | int], text: str) -> Any:
    if not place:
        return text
    changed = copy(content)
    changed[place[0]] = _with_text(content[place[0]], place[1:], text)
    return changed


class _Search:
    """GEPA's adapter. It keeps its own scores, which outlive a halt in mid-step."""

    propose_new_texts = None

    def __init__(self, request: Request, validation: list[_Example], context: RunContext) -> None:
        assert request.baseline
        self._baseline, self._validation, self._context = request.baseline, validation, context
        self._experiences = [(row.id, row.all_text()) for row in request.experiences]
        self._place = editable_place(self._baseline.content)
        self.seed: str = reduce(getitem, self._place, self._baseline.content)
        self._needed = variables_in(self.seed)
        self.validated: dict[str, float] = {}
        self._calls = 0
        self._objection = cache(self._find_objection)

    def content_with(self, text: str) -> Any:
        return _with_text(self._baseline.content, self._place, text)

    def _find_objection(self, text: str) -> str:
        """What would stop it at staging or at the gate, so that no call is spent on it."""
        if text == self.seed:
            return ""
        if variables_in(text) != self._needed:
            return "The prompt changed its placeholders."
        run = self._context.run
        try:
            require_stageable(run.target, storable(self.content_with(text)))
        except (InvalidInput, ValueError) as refusal:
            return str(refusal)
        may_copy = Policy(**run.policy).allow_copied_text
        return "" if may_copy else copy_objection(self.seed, text, self._experiences)

    def _spend(self) -> None:
        self._calls += 1
        if self._calls > (budget := self._context.run.max_model_calls):
            raise BudgetSpent
        self._context.progress(self._calls, budget)

    def _run(self, text: str, example: _Example) -> CaseResult:
        self._spend()
        version = Version(self.content_with(text), "search", self._baseline.target)
        respond = responder(self._context.run.target, version, self._context)
        return run_case(respond, example.case, self._context)

    def evaluate(
        self, batch: list[_Example], candidate: dict[str, str], capture_traces: bool = False
    ) -> Any:
        from gepa.core.adapter import EvaluationBatch

        text = candidate[COMPONENT]
        if objection := self._objection(text):
            results = [CaseResult("", passed=False, error=objection)] * len(batch)
        else:
            results = _or_halt(lambda: [self._run(text, example) for example in batch])
        scores = [result.points for result in results]
        if list(map(id, batch)) == list(map(id, self._validation)):
            if text == self.seed:
                _or_halt(lambda: require_some_ran(results))
            self.validated[text] = fmean(scores)
        return EvaluationBatch(results, scores, list(zip(batch, results, strict=True)))

    def make_reflective_dataset(
        self, candidate: dict[str, str], eval_batch: Any, components_to_update: list[str]
    ) -> Mapping[str, Sequence[Mapping[str, str]]]:
        return {COMPONENT: [self._lesson(*trace) for trace in eval_batch.trajectories]}

    def _lesson(self, example: _Example, result: CaseResult) -> dict[str, str]:
        verdict = "Right." if result.succeeded else f"Wrong. Expected: {example.case.expected}"
        keep = f"Keep {placeholders(self._needed)} as written." if self._needed else ""
        general = "Copy no names, numbers or passages from these examples."
        feedback = "\n".join(filter(None, [verdict, result.error, example.feedback, keep, general]))
        return {
            "Inputs": example.case.input,
            "Generated Outputs": result.output,
            "Feedback": feedback,
        }

    def reflect(self, prompt: str | list[dict[str, Any]]) -> str:
        _or_halt(self._spend)
        return _or_halt(lambda: self._context.complete(as_text(prompt)))

    def log(self, message: str) -> None:
        """GEPA's log quotes prompts and inputs, so it is dropped."""


def optimize_prompt(request: Request, context: RunContext) -> list[Any]:
    from gepa.api import optimize

    budget = context.run.max_model_calls
    examples = _examples(request, PromptOptions.model_validate(request.metadata).scorer)
    if len(examples) < MIN_EXAMPLES:
        raise InvalidInput(
            f"GEPA needs {MIN_EXAMPLES} experiences outside the suite that have an expected "
            f"output or a positive reward; there are {len(examples)}."
        )
    # Each improvement costs one pass over these, so they must leave room for several.
    held = min(len(examples) // 2, budget // 8)
    search = _Search(request, examples[:held], context)
    try:
        optimize(
            {COMPONENT: search.seed},
            examples[held:],
            examples[:held],
            adapter=cast("Any", search),
            reflection_lm=search.reflect,
            max_metric_calls=budget,
            logger=search,
        )
    except _Halt as halt:
        if not isinstance(halt.cause, BudgetSpent) or not search.validated:
            raise halt.cause from None
    scores = search.validated
    better = [text for text in scores if scores[text] > scores[search.seed]]
    return [search.content_with(text) for text in sorted(better, key=lambda text: -scores[text])]
