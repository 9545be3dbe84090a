"""Running a suite's cases through a model, a routing profile or the user's endpoint."""

import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

from django.db import connection

from learning import outbound
from learning.errors import Conflict, GeneTreeError, InvalidInput
from learning.judge import chat
from learning.judge.asking import has_model_judge
from learning.judge.outages import InputDeclined
from learning.judge.questions import Answer, Question
from learning.pipeline.evaluation.run_context import RunContext
from learning.pipeline.evidence.queries import cases_of
from learning.pipeline.evidence.schemas import sanitized
from learning.pipeline.limits import MAX_KEPT_OUTPUT
from learning.pipeline.models import Case, Target
from learning.pipeline.promotion import CaseResult, Version
from learning.pipeline.scoring import passes
from learning.pipeline.templating import as_text, render, template_key, variables_in
from learning.pipeline.vocabulary import Scorer, TargetKind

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
    elif target.kind in (TargetKind.PROMPT, TargetKind.REASONING_POLICY):
        if not chat.has_chat_model():
            raise Conflict(
                "Nothing can run this target's cases: give it an evaluation endpoint, "
                "or have the operator set GENETREE_CHAT_MODEL."
            )
    elif not uses_router(target):
        raise Conflict(f"A target of kind {target.kind} needs an evaluation endpoint.")
    if not has_model_judge() and cases_of(target).filter(scorer=Scorer.JUDGE).exists():
        raise Conflict("The suite has cases for the judge, and GENETREE_JUDGE_MODEL is not set.")


def _system_and_user(content: Any) -> tuple[str, str]:
    if isinstance(content, str):
        return "", content
    if key := template_key(content):
        return as_text(content.get("system") or ""), content[key]
    if isinstance(content, list) and all(
        isinstance(message, dict) and message.get("role") in ("system", "user")
        for message in content
    ):
        system, user = (
            "\n\n".join(as_text(m.get("content", "")) for m in content if m["role"] == role)
            for role in ("system", "user")
        )
        return system, user
    raise InvalidInput(
        'A model can run a prompt that is text, {"system": ..., "template": ...}, or a list of '
        "system and user messages. Other shapes need an evaluation endpoint."
    )


def _values(names: set[str], text: str) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        given = json.loads(text)
        if isinstance(given, dict) and (len(names) > 1 or names <= given.keys()):
            return given
    return dict.fromkeys(names, text) if len(names) == 1 else {}


def _through_model(content: Any, context: RunContext) -> Respond:
    parts = list(_system_and_user(content))
    names = variables_in(parts)

    def respond(text: str) -> str:
        if not names:
            return context.complete(text, system="\n\n".join(filter(None, parts)))
        try:
            system, user = render(parts, _values(names, text))
        except InvalidInput as error:
            raise CaseError(f"{error} Give the input as a JSON object.") from None
        return context.complete(user or text, system=system)

    return respond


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
        from learning.pipeline.routing import Router

        return Router(version.content).route
    return _through_model(version.content, context)


def run_case(respond: Respond, case: Case, context: RunContext) -> CaseResult:
    name = str(case.pk)
    try:
        output = sanitized(respond(case.input))
    except (CaseError, InputDeclined) as error:
        return CaseResult(name, passed=False, error=str(error))
    shown = output[:MAX_KEPT_OUTPUT]
    if case.scorer != Scorer.JUDGE:
        return CaseResult(name, passes(case.scorer, case.expected, output), output=shown)
    state = {"input": case.input, "expected": case.expected, "output": output}
    answer = context.judge(state, MEETS_EXPECTATION)
    error_text = "The judge was unsure." if answer == Answer.UNSURE else ""
    return CaseResult(name, answer == Answer.YES, output=shown, error=error_text)


def evaluate_suite(
    target: Target, cases: Sequence[Case], version: Version, context: RunContext
) -> list[CaseResult]:
    respond = responder(target, version, context)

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
