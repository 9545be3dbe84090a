"""What a version's content must be for its kind of target, so that it can be served and run."""

from typing import Any

from learning.errors import InvalidInput
from learning.judge import chat
from learning.pipeline.content import prompts
from learning.pipeline.content.routing import routes_of
from learning.pipeline.content.templating import require_fillable
from learning.pipeline.gate.leaks import find_secret
from learning.pipeline.models import Target
from learning.pipeline.targets import suite_batches
from learning.pipeline.vocabulary import PROMPT_KINDS, TargetKind


def require_stageable(target: Target, content: Any) -> None:
    if start := find_secret(content):
        raise InvalidInput(
            f'The content holds what looks like a secret, in a word that starts "{start}". '
            "A version is never changed or erased: pass the secret in as a {{variable}}."
        )
    require_usable(target, content)


def require_usable(target: Target, content: Any) -> None:
    """With an evaluation endpoint, the content may have any form that the endpoint knows."""
    if target.evaluation_url:
        return
    if target.kind == TargetKind.ROUTING_PROFILE:
        routes_of(content)
    if target.kind not in PROMPT_KINDS:
        return
    require_fillable(prompts.without_notes(content))
    if prompts.is_conversation(prompts.body_of(content)):
        prompts.messages_of(content)
    # Only a suite has it run. Until then it goes unevaluated, and is called so.
    if not isinstance(content, str) and suite_batches(target):
        prompts.require_sendable(content)
        if model := prompts.settings_of(content).get("model"):
            chat.allowed_model(model)
