"""A prompt as a Chat Completions request. The client and the gate both build theirs here."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from learning.errors import InvalidInput
from learning.pipeline.content.templating import as_text, messages_slot, render, variables_in

TEMPLATE_KEYS = ("messages", "template", "prompt", "text")
ROLES = ("system", "developer", "user", "assistant", "tool")
_NUMBER = (int, float)
SETTINGS: dict[str, type | tuple[type, ...]] = {
    **dict.fromkeys(["model", "reasoning_effort", "verbosity"], str),
    **dict.fromkeys(["temperature", "top_p", "min_p"], _NUMBER),
    **dict.fromkeys(["presence_penalty", "frequency_penalty"], _NUMBER),
    **dict.fromkeys(["max_tokens", "max_completion_tokens", "seed", "top_k"], int),
    **dict.fromkeys(["response_format", "logit_bias"], dict),
    "stop": (str, list),
    "tools": list,
    "tool_choice": (str, dict),
    "parallel_tool_calls": bool,
}
SETTING_GROUPS = ("config", "settings", "parameters")
# Keys that describe a prompt and are not sent.
NOTES = ("name", "description", "about", "notes", "metadata", "tags", "labels", "type", "variables")


def template_key(content: Any) -> str | None:
    """Where a prompt that is an object keeps its text or its messages."""
    keys = TEMPLATE_KEYS if isinstance(content, dict) else ()
    return next((key for key in keys if isinstance(content.get(key), str | list)), None)


def is_conversation(value: Any) -> bool:
    return isinstance(value, list) and any(
        isinstance(turn, dict) and "role" in turn for turn in value
    )


def _is_message(message: Any) -> bool:
    return bool(messages_slot(message)) or (
        isinstance(message, dict)
        and message.get("role") in ROLES
        and (isinstance(message.get("content"), str | list) or "tool_calls" in message)
    )


def body_of(content: Any) -> Any:
    return content[key] if (key := template_key(content)) else content


def messages_of(content: Any) -> list[Any]:
    """The prompt's turns, unfilled. A text with no variable is the system message."""
    body = body_of(content)
    system = content.get("system") if isinstance(content, dict) else None
    messages = [{"role": "system", "content": as_text(system)}] if system else []
    if isinstance(body, str):
        if variables_in([system, body]):
            return messages + [{"role": "user", "content": body}] * bool(body)
        texts = [message["content"] for message in messages] + [body]
        return [{"role": "system", "content": "\n\n".join(filter(None, texts))}]
    if isinstance(body, dict) and system:
        return messages
    if not isinstance(body, list) or not body:
        raise InvalidInput(
            'A model can run text, a list of messages, or an object with "messages" or a '
            '"template". Other shapes need an evaluation endpoint.'
        )
    for number, message in enumerate(body, 1):
        if not _is_message(message):
            raise InvalidInput(f"Message {number} needs content and a role: {', '.join(ROLES)}.")
    return messages + body


def _entries(content: Any) -> dict[str, Any]:
    if not isinstance(content, dict):
        return {}
    entries = {key: value for key, value in content.items() if value is not None}
    for group in SETTING_GROUPS:
        if isinstance(entries.get(group), dict):
            entries = _entries(entries.pop(group)) | entries
    return entries


def settings_of(content: Any) -> dict[str, Any]:
    return {key: value for key, value in _entries(content).items() if key in SETTINGS}


def without_notes(content: Any) -> Any:
    is_object = isinstance(content, dict)
    return (
        {key: part for key, part in content.items() if key not in NOTES} if is_object else content
    )


def require_sendable(content: Any) -> None:
    """Refuses a prompt of which some part would not reach the model."""
    messages_of(content)
    for key, value in _entries(content).items():
        if key not in (*SETTINGS, *NOTES, "system", template_key(content)):
            raise InvalidInput(
                f'"{key[:60]}" would not be sent to the model. Put it under "metadata", or use '
                f"one of these settings: {', '.join(SETTINGS)}."
            )
        if not isinstance(value, SETTINGS.get(key, object)):
            raise InvalidInput(f"The setting {key} cannot be {json.dumps(value)[:60]}.")


def dropped_variables(before: Any, after: Any) -> set[str]:
    """A mention beside the prompt, in a description say, does not keep a variable."""

    def in_prompt(content: Any) -> set[str]:
        key = template_key(content)
        return variables_in([content.get("system"), content[key]] if key else content)

    return (variables_in(before) - variables_in(after)) | (in_prompt(before) - in_prompt(after))


def build_request(content: Any, given: Any = None, /, **values: Any) -> dict[str, Any]:
    """`given` is an input as a case holds it: a text, an object of variables, or chat turns."""
    messages, settings = messages_of(content), settings_of(content)
    names = variables_in([messages, settings]) - values.keys()
    slots = names.intersection(map(messages_slot, messages))
    earlier: list[Any] = []
    parsed = parsed_input(given)
    if is_conversation(parsed) and all(map(_is_message, parsed)):
        if not names - slots:
            values |= dict.fromkeys(slots, parsed)
            turns = render(messages, values) + ([] if slots else parsed)
            return {**render(settings, values), "messages": turns}
        *earlier, last = parsed
        given = parsed = last.get("content", "")
    values = dict.fromkeys(slots, earlier) | _variables(names - slots, given, parsed) | values
    filled = render(messages, values)
    if earlier and not slots:
        last_turn = len(filled) - (filled[-1]["role"] == "user")
        filled[last_turn:last_turn] = earlier
    if given is not None and not names - slots:
        filled.append({"role": "user", "content": as_text(given)})
    return {**render(settings, values), "messages": filled}


def parsed_input(given: Any) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(given, str) and given.lstrip().startswith(("{", "[")):
            return json.loads(given)
    return given


def _variables(names: set[str], given: Any, parsed: Any) -> dict[str, Any]:
    """An object fills variables by name; any other input fills the only one."""
    if isinstance(parsed, Mapping):
        is_named = all(name in parsed or name.partition(".")[0] in parsed for name in names)
        if is_named or len(names) > 1:
            return dict(parsed)
    return dict.fromkeys(names, given) if len(names) == 1 and given is not None else {}
