"""`{{name}}` placeholders, in a string or anywhere inside a JSON value."""

import json
import re
from collections.abc import Mapping
from typing import Any

from learning.errors import InvalidInput

PLACEHOLDER = re.compile(r"\{\{ *+([^\W\d][\w.-]{0,99}+) *+\}\}")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def variables_in(content: Any) -> set[str]:
    if isinstance(content, str):
        return set(PLACEHOLDER.findall(content))
    if isinstance(content, dict):
        content = list(content.values())
    return set().union(*map(variables_in, content)) if isinstance(content, list) else set()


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
