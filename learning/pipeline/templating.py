"""`{{name}}` placeholders, in a string or anywhere inside a JSON value."""

import json
import re
from collections.abc import Mapping
from typing import Any

from learning.errors import InvalidInput

PLACEHOLDER = re.compile(r"\{\{ *+([^\W\d][\w.-]{0,99}+) *+\}\}")
TEMPLATE_KEYS = ("template", "prompt", "text")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def variables_in(content: Any) -> set[str]:
    if isinstance(content, str):
        return set(PLACEHOLDER.findall(content))
    if isinstance(content, dict):
        content = list(content.values())
    return set().union(*map(variables_in, content)) if isinstance(content, list) else set()


def template_key(content: Any) -> str | None:
    """Where a prompt that is an object keeps its text."""
    keys = TEMPLATE_KEYS if isinstance(content, dict) else ()
    return next((key for key in keys if isinstance(content.get(key), str)), None)


def dropped_variables(before: Any, after: Any) -> set[str]:
    """A mention beside the prompt, in a description say, does not keep a variable."""

    def in_prompt(content: Any) -> set[str]:
        key = template_key(content)
        return variables_in([content.get("system"), content[key]] if key else content)

    return (variables_in(before) - variables_in(after)) | (in_prompt(before) - in_prompt(after))


def placeholders(names: set[str]) -> str:
    return ", ".join(f"{{{{{name}}}}}" for name in sorted(names))


def render(content: Any, values: Mapping[str, Any]) -> Any:
    """Fills every placeholder in one pass, so a value is never read as a template itself."""
    if missing := variables_in(content) - values.keys():
        raise InvalidInput(f"No value was given for {placeholders(missing)}.")
    return _fill(content, values)


def _fill(content: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(content, str):
        return PLACEHOLDER.sub(lambda found: as_text(values[found[1]]), content)
    if isinstance(content, dict):
        return {key: _fill(part, values) for key, part in content.items()}
    return [_fill(part, values) for part in content] if isinstance(content, list) else content
