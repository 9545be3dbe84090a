"""Single requests through pydantic-ai. It takes seconds to import, so only workers load this."""

import asyncio
import json
import logging
import os
import re
import threading
from collections.abc import Coroutine, Mapping
from functools import cache
from typing import Any, TypeVar

import openai
from django.conf import settings
from openai.types.chat import ChatCompletion
from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ModelResponsePart,
    SystemPromptPart,
    TextPart,
    ToolCallPart,
    UserPromptPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.models.decision import DecisionModel, DecisionRequest, NoulAnswer, NoulQuestion
from pydantic_ai.models.system_one import SystemOneModel
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers.system_one import SystemOneProvider
from pydantic_ai.usage import RequestUsage

from learning.judge.calls import Reply
from learning.judge.outages import Busy, InputDeclined, MalformedAnswer, ModelUnavailable, Rejected
from learning.judge.questions import State

T = TypeVar("T")

logger = logging.getLogger(__name__)

JEV_URL = "https://api.typesafe.ai"
JEV_DOLLARS_PER_INPUT_TOKEN = 0.042 / 1e6
MISCONFIGURED_SECONDS = 120
LONGEST_RETRY_AFTER = 3600
MOST_CHARACTERS_PER_TOKEN = 5
ABOUT_THE_INPUT = re.compile(
    r"(?i)max_tokens_exceeded|exceeds? .{0,30}context|context.(?:size|length|window)|"
    r"(?:prompt|input) is too (?:long|large)|content.(?:filter|policy|management)"
)
_SETTING_NAMES = {
    **{name: name for name in ("temperature", "top_p", "max_tokens", "seed")},
    **{name: name for name in ("presence_penalty", "frequency_penalty")},
    "max_completion_tokens": "max_tokens",
    "stop": "stop_sequences",
}

# Their debug lines hold whole requests.
for _library in "openai", "anthropic":
    logging.getLogger(_library).setLevel(logging.WARNING)

# A client belongs to one event loop. Sharing both lets every worker thread reuse connections.
_loop = asyncio.new_event_loop()
threading.Thread(target=_loop.run_forever, name="models", daemon=True).start()


@cache
def model_named(name: str) -> Model:
    provider, _, model = name.partition(":")
    try:
        if not model:
            raise errors.UserError("Write it as provider:model, such as openai-chat:gpt-5-mini.")
        return _jev(model) if provider == "typesafe" else infer_model(name)
    except (errors.UserError, ImportError, ValueError) as error:
        raise ModelUnavailable(f"{name} is not set up: {error}", MISCONFIGURED_SECONDS) from None


def _jev(model: str) -> Model:
    """Jev speaks System One, which spares its SDK and checks that answers fit their questions."""
    if not (key := os.environ.get("TYPESAFE_API_KEY")):
        raise errors.UserError("Set the `TYPESAFE_API_KEY` environment variable.")
    url = os.environ.get("TYPESAFE_BASE_URL") or JEV_URL
    return SystemOneModel(model, provider=SystemOneProvider(base_url=url, api_key=key))


def gives_probabilities(name: str) -> bool:
    return isinstance(model_named(name), DecisionModel)


def decide(name: str, state: State, questions: Mapping[str, str]) -> Reply[dict[str, float]]:
    """The probability of yes for each question."""
    model = model_named(name)
    assert isinstance(model, DecisionModel)
    request = DecisionRequest(
        state=dict(state),
        questions={key: NoulQuestion(instructions=text) for key, text in questions.items()},
    )
    response = _send(name, model.decide(request, {}))
    answers = {key: a.noul for key, a in response.answers.items() if isinstance(a, NoulAnswer)}
    if answers.keys() != questions.keys() or not all(0 <= p <= 1 for p in answers.values()):
        raise MalformedAnswer(name)
    usage = response.usage
    is_jev = name.startswith("typesafe:")
    cost = usage.input_tokens * JEV_DOLLARS_PER_INPUT_TOKEN if is_jev else None
    return Reply(answers, response.model_name, usage.total_tokens, cost)


def chat(name: str, prompt: str, system: str, schema: dict[str, Any] | None = None) -> Reply[str]:
    if gives_probabilities(name):
        cause = f"{name} can only judge. Name a chat model to write text."
        raise ModelUnavailable(cause, MISCONFIGURED_SECONDS)
    messages = [ModelRequest.user_text_prompt(prompt, instructions=system or None)]
    form = ModelRequestParameters()
    if schema:
        form.output_mode, form.output_object = "native", OutputObjectDefinition(schema, "answer")
    request = model_request(
        model_named(name),
        messages,
        model_settings={"max_retries": 0},
        model_request_parameters=form,
    )
    response = _send(name, request)
    if response.finish_reason == "content_filter":
        raise InputDeclined(f"{name} filtered the request.")
    if _was_cut_short(len(system + prompt), response.usage.input_tokens):
        logger.error("%s read only part of a request. Raise its server's context length.", name)
        raise InputDeclined(f"{name} read only part of the request.")
    if not response.text:
        raise MalformedAnswer(name)
    answered_by = response.model_name or name
    return Reply(response.text, answered_by, response.usage.total_tokens, _cost(response))


def send_request(name: str, request: Mapping[str, Any]) -> Reply[str]:
    """A Chat Completions request: unchanged where that is the protocol, else translated."""
    model = model_named(name)
    client = getattr(model, "client", None)
    if isinstance(client, openai.AsyncOpenAI):
        body = {**request, "model": model.model_name}
        response = _send(name, _post_completion(name, client, body))
    else:
        messages, model_settings = _translated(name, request)
        response = _send(name, model_request(model, messages, model_settings=model_settings))
    calls = [{"name": c.tool_name, "arguments": c.args_as_dict()} for c in response.tool_calls]
    listed = json.dumps(calls, ensure_ascii=False) if calls else ""
    text = "\n".join(filter(None, [response.text, listed]))
    return Reply(text, response.model_name or name, response.usage.total_tokens, _cost(response))


async def _post_completion(
    name: str, client: openai.AsyncOpenAI, body: dict[str, Any]
) -> ModelResponse:
    try:
        once = client.with_options(max_retries=0)
        answer = await once.post("/chat/completions", body=body, cast_to=ChatCompletion)
    except openai.APIStatusError as error:
        status, headers = error.status_code, error.response.headers
        if status in (400, 422):
            about = re.sub(r"[^\w.]", "", f"{error.param or error.code or ''}")[:60]
            cause = f"{name} rejected the request (HTTP {status} {about}".strip()
            raise InputDeclined(f"{cause}).") from None
        raise errors.ModelHTTPError(status, name, error.body, headers=headers) from None
    except openai.APIConnectionError:
        raise Busy(f"{name} could not be reached.") from None
    if not isinstance(answer, ChatCompletion) or not answer.choices:
        raise MalformedAnswer(name)
    message = answer.choices[0].message
    parts: list[ModelResponsePart] = [TextPart(message.content or message.refusal or "")]
    for call in message.tool_calls or ():
        if call.type == "function":
            parts.append(ToolCallPart(call.function.name, call.function.arguments))
    usage = RequestUsage()
    if answer.usage:
        usage.input_tokens = answer.usage.prompt_tokens or 0
        usage.output_tokens = answer.usage.completion_tokens or 0
    provider = model_named(name).system
    return ModelResponse(parts, usage=usage, model_name=answer.model, provider_name=provider)


def _translated(name: str, request: Mapping[str, Any]) -> tuple[list[ModelMessage], Any]:
    """Text turns and sampling settings mean the same to every provider; the rest does not."""
    given = {key: value for key, value in request.items() if key not in ("model", "messages")}
    turns = request["messages"]
    is_text = all(t["role"] != "tool" and isinstance(t.get("content"), str) for t in turns)
    if unknown := sorted(given.keys() - _SETTING_NAMES.keys()) or ["such turns"] * (not is_text):
        raise ModelUnavailable(
            f"{name} cannot be sent {unknown[0]}. Reach it through an OpenAI-compatible address."
        )
    if isinstance(given.get("stop"), str):
        given["stop"] = [given["stop"]]
    messages: list[ModelMessage] = []
    for turn in turns:
        if turn["role"] == "assistant":
            messages.append(ModelResponse([TextPart(turn["content"])]))
        else:
            part = UserPromptPart if turn["role"] == "user" else SystemPromptPart
            messages.append(ModelRequest([part(turn["content"])]))
    return messages, {"max_retries": 0, **{_SETTING_NAMES[k]: v for k, v in given.items()}}


def _cost(response: ModelResponse) -> float | None:
    try:
        return float(response.cost().total_price)
    except LookupError:
        return None


def _was_cut_short(characters: int, tokens_read: int) -> bool:
    """Ollama silently drops what is past its context, whose size is a power of two."""
    fills_a_context = any(abs(tokens_read - 2**power) <= 8 for power in range(10, 16))
    return fills_a_context and characters > MOST_CHARACTERS_PER_TOKEN * tokens_read


def _send(name: str, request: Coroutine[Any, Any, T]) -> T:
    try:
        return _run(name, request)
    except Rejected:
        # Every server words its refusals differently. If it takes a trivial request, it works.
        _run(name, _trivial_request(name))
        raise InputDeclined(f"{name} rejected this input.") from None


def _trivial_request(name: str) -> Coroutine[Any, Any, object]:
    model = model_named(name)
    if isinstance(model, DecisionModel):
        question = NoulQuestion(instructions="Is `word` a word?")
        return model.decide(
            DecisionRequest(state={"word": "ready"}, questions={"1_ready": question}), {}
        )
    messages = [ModelRequest.user_text_prompt("Reply with the word ready.")]
    return model_request(model, messages, model_settings={"max_retries": 0})


def _run(name: str, request: Coroutine[Any, Any, T]) -> T:
    timed = asyncio.wait_for(request, settings.MODEL_TIMEOUT_SECONDS)
    try:
        return asyncio.run_coroutine_threadsafe(timed, _loop).result()
    except Exception as error:
        # The original can hold the provider's echo of the request, so it is not chained.
        raise _outage(name, error) from None


def _outage(name: str, error: Exception) -> ModelUnavailable:
    match error:
        case ModelUnavailable():
            return error
        case TimeoutError() | errors.ModelTimeoutError():
            seconds = settings.MODEL_TIMEOUT_SECONDS
            return ModelUnavailable(f"{name} did not answer within {seconds:g} s.")
        case errors.ModelContextWindowExceededError() | errors.ContentFilterError():
            return InputDeclined(f"{name} declined the request as too long or filtered it.")
        case errors.ModelHTTPError():
            return _refusal(name, error)
        case errors.ModelConnectionError():
            return Busy(f"{name} could not be reached.")
        case errors.UnexpectedModelBehavior() | ValueError():
            return MalformedAnswer(name)
        case _ if isinstance(error.__cause__, json.JSONDecodeError):
            return MalformedAnswer(name)
    return ModelUnavailable(f"The request to {name} failed with {type(error).__name__}.")


def _refusal(name: str, error: errors.ModelHTTPError) -> ModelUnavailable:
    answered = f"{name} answered HTTP {error.status_code}"
    match error:
        case _ if isinstance(error, errors.ModelAuthenticationError) or error.status_code == 401:
            advice = "it refuses the API key"
        case _ if isinstance(error, errors.ModelNotFoundError) or error.status_code == 404:
            advice = "check the model's name and the base URL"
        case errors.ModelQuotaExceededError():
            advice = "the account's quota is used up"
        case _ if error.status_code == 413 or _is_about_the_input(error):
            return InputDeclined(f"{answered}: the request is too long, or was filtered.")
        case _ if error.status_code in (408, 429) or error.status_code >= 500:
            wait = error.retry_after and min(error.retry_after, LONGEST_RETRY_AFTER)
            return Busy(f"{answered}.", wait or None)
        case _:
            return Rejected(f"{answered}: it rejects the request.", MISCONFIGURED_SECONDS)
    return ModelUnavailable(f"{answered}: {advice}.", MISCONFIGURED_SECONDS)


def _is_about_the_input(error: errors.ModelHTTPError) -> bool:
    return error.status_code != 429 and bool(ABOUT_THE_INPUT.search(str(error.body)[:5000]))
