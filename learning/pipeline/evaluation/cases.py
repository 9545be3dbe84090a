"""Running a suite's cases through a model, a routing profile or the user's endpoint."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Q

from learning import outbound
from learning.errors import Conflict, GeneTreeError, InvalidInput
from learning.judge import chat
from learning.judge.asking import has_model_judge
from learning.judge.outages import InputDeclined
from learning.judge.questions import Answer, Question
from learning.pipeline.content.prompts import build_request
from learning.pipeline.content.routing import Router
from learning.pipeline.content.templating import as_text
from learning.pipeline.evaluation.run_context import RunContext
from learning.pipeline.evidence.queries import cases_of
from learning.pipeline.evidence.schemas import sanitized
from learning.pipeline.gate.assertions import RUBRIC, holds
from learning.pipeline.limits import MAX_KEPT_OUTPUT
from learning.pipeline.models import Case, Target
from learning.pipeline.promotion import CaseResult, Version
from learning.pipeline.vocabulary import PROMPT_KINDS, Scorer, TargetKind

PARALLEL_CALLS = 4
ENDPOINT_TIMEOUT_SECONDS = 60
MEETS_EXPECTATION = Question(
    "output_meets_expectation",
    "`output` was given in answer to `input`. Does it meet what `expected` asks for or says?",
)

Respond = Callable[[str], str]


class CaseError(GeneTreeError):
    """One case failed, which is a result. Any other error is an outage, and ends the evaluation."""


def uses_router(target: Target) -> bool:
    return target.kind == TargetKind.ROUTING_PROFILE and not target.evaluation_url


def require_evaluable(target: Target) -> None:
    if target.evaluation_url:
        outbound.require_allowed(target.evaluation_url)
    elif target.kind in PROMPT_KINDS:
        if not (chat.has_chat_model() or settings.PROMPT_MODELS):
            raise Conflict(
                "Nothing can run this target's cases: give it an evaluation endpoint, "
                "or have the operator set GENETREE_CHAT_MODEL."
            )
    elif not uses_router(target):
        raise Conflict(f"A target of kind {target.kind} needs an evaluation endpoint.")
    cases = cases_of(target)
    if cases.exists() and not any(case.is_checked for case in cases.iterator()):
        raise Conflict("No case has an expected output or an assertion, so none would be a test.")
    for_judge = Q(scorer=Scorer.JUDGE, expected__gt="") | Q(assertions__icontains=f'{RUBRIC}"')
    if not has_model_judge() and cases.filter(for_judge).exists():
        raise Conflict("The suite has cases for the judge, and GENETREE_JUDGE_MODEL is not set.")


def _through_model(content: Any, context: RunContext) -> Respond:
    def respond(text: str) -> str:
        try:
            request = build_request(content, text)
        except InvalidInput as error:
            raise CaseError(str(error)) from None
        return context.send(request)

    return respond


def _through_router(profile: Any) -> Respond:
    try:
        return Router(profile).route
    except InvalidInput as error:
        cause = str(error)

    # A broken profile that is live routes nothing, and must not stand in the way of a sound one.
    def refuse(_: str) -> str:
        raise CaseError(cause)

    return refuse


def _through_endpoint(target: Target, version: Version) -> Respond:
    asked = {"target": target.name, "version": version.version, "content": version.content}

    def respond(text: str) -> str:
        try:
            answer = outbound.post_json(
                target.evaluation_url,
                {**asked, "input": text},
                secret=target.signing_secret,
                timeout=ENDPOINT_TIMEOUT_SECONDS,
            )
        except outbound.OutboundFailure as failure:
            raise failure if failure.is_outage else CaseError(str(failure)) from None
        try:
            return as_text(json.loads(answer)["output"])
        except (ValueError, LookupError, TypeError, RecursionError):
            raise CaseError('The endpoint did not answer {"output": ...}.') from None

    return respond


def responder(target: Target, version: Version, context: RunContext) -> Respond:
    if target.evaluation_url:
        return _through_endpoint(target, version)
    if uses_router(target):
        return _through_router(version.content)
    return _through_model(version.content, context)


def run_case(respond: Respond, case: Case, context: RunContext) -> CaseResult:
    name = str(case.pk)
    try:
        output = sanitized(respond(case.input))
    except (CaseError, InputDeclined) as error:
        return CaseResult(name, passed=False, error=str(error))
    shown, assertions = output[:MAX_KEPT_OUTPUT], case.all_assertions
    rubrics = [each for each in assertions if each["type"].endswith(RUBRIC)]
    # The judge costs a call, so it is asked last.
    if not all(holds(each, output) for each in assertions if each not in rubrics):
        return CaseResult(name, passed=False, output=shown)
    for rubric in rubrics:
        state = {"input": case.input, "expected": rubric["value"], "output": output}
        answer = context.judge(state, MEETS_EXPECTATION)
        if answer != (Answer.YES if rubric["type"] == RUBRIC else Answer.NO):
            error_text = "The judge was unsure." if answer == Answer.UNSURE else ""
            return CaseResult(name, passed=False, output=shown, error=error_text)
    return CaseResult(name, passed=True, output=shown)


def evaluate_suite(
    target: Target, cases: Sequence[Case], version: Version, context: RunContext
) -> list[CaseResult]:
    respond = responder(target, version, context)
    cases = [case for case in cases if context.cases is None or str(case.pk) in context.cases]

    def run_remotely(case: Case) -> CaseResult:
        context.check()
        with closing(connection):
            return run_case(respond, case, context)

    results: list[CaseResult] = []
    with ThreadPoolExecutor(PARALLEL_CALLS) as pool:
        local = (run_case(respond, case, context) for case in cases)
        try:
            for result in local if uses_router(target) else pool.map(run_remotely, cases):
                results.append(result)
                context.progress(len(results), len(cases))
        finally:
            pool.shutdown(cancel_futures=True)
    return results
