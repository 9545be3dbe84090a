"""Text from a chat model, within the project's daily budget."""

import json
from typing import Any

from django.conf import settings

from learning.errors import InvalidInput
from learning.judge.calls import Reply, call
from learning.models import Project


def has_chat_model() -> bool:
    return bool(settings.CHAT_MODEL)


def allowed_model(name: str) -> str:
    """The operator's `provider:model` for the model that a request names, or else the default."""
    allowed = [*filter(None, [settings.CHAT_MODEL]), *settings.PROMPT_MODELS]
    for model in allowed:
        if name in ("", model.partition(":")[2]):
            return str(model)
    names = ", ".join(model.partition(":")[2] for model in allowed) or "none"
    raise InvalidInput(
        f'The model "{name[:100]}" is not one that this server may run ({names}). '
        "Its operator can add it to GENETREE_PROMPT_MODELS."
    )


def send(project: Project, request: dict[str, Any]) -> Reply[str]:
    """Sends a Chat Completions request as it is. Tool calls follow the text, as a JSON list."""
    from learning.judge import providers

    name = allowed_model(request.get("model", ""))
    return call(project, name, lambda: providers.send_request(name, request))


def json_object_in(text: str) -> dict[str, Any] | None:
    """The object in an answer, which models like to wrap in a code fence or a remark."""
    try:
        found: dict[str, Any] = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
    except (ValueError, RecursionError):
        return None
    return found
