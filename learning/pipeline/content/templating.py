"""`{{name}}` placeholders, in a string or anywhere inside a JSON value."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from learning.errors import InvalidInput

FILTERS: dict[str, Callable[[Any], str]] = {
    "trim": lambda value: as_text(value).strip(),
    "lower": lambda value: as_text(value).lower(),
    "upper": lambda value: as_text(value).upper(),
    "tojson": lambda value: json.dumps(value, ensure_ascii=False),
    "dump": lambda value: json.dumps(value, ensure_ascii=False),
}
_NAME = r"[^\W\d][\w.-]{0,99}+"
PLACEHOLDER = re.compile(
    rf"\{{\{{\s*+(?:(?P<name>{_NAME})(?P<filters>(?:\s*+\|\s*+(?:{'|'.join(FILTERS)})){{0,5}})"
    r"|'(?P<literal>[^'\n]{0,200}+)')\s*+\}\}"
)
# What other template languages would fill: expressions, sections and statements.
_FOREIGN = re.compile(r"\{\{[-~\s]{0,9}+[#/^>&$.]?\s?[^\W\d][^{}]{0,200}+\}\}|\{%[^{}%]{1,200}+%\}")
# A path (/users/{id}) and TeX (\frac{a}{b}) are no attempt at a placeholder.
_SINGLE_BRACES = re.compile(rf"(?<![\w/{{}}^\\])\{{({_NAME})\}}")


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def strings_in(content: Any) -> Iterator[str]:
    if isinstance(content, str):
        yield content
    elif isinstance(content, dict | list):
        for part in content.values() if isinstance(content, dict) else content:
            yield from strings_in(part)


def messages_slot(content: Any) -> str:
    """The variable of `{"type": "placeholder", "name": ...}`, which stands for chat turns."""
    is_slot = isinstance(content, dict) and content.get("type") == "placeholder"
    return str(content.get("name", "")) if is_slot else ""


def variables_in(content: Any) -> set[str]:
    if isinstance(content, str):
        return {found["name"] for found in PLACEHOLDER.finditer(content) if found["name"]}
    if slot := messages_slot(content):
        return {slot}
    if isinstance(content, dict):
        content = list(content.values())
    return set().union(*map(variables_in, content)) if isinstance(content, list) else set()


def placeholders(names: set[str]) -> str:
    return ", ".join(f"{{{{{name}}}}}" for name in sorted(names))


def _unfilled_text(content: Any) -> str:
    return "\n".join(PLACEHOLDER.sub(" ", text) for text in strings_in(content))


def _refuse_single_braces(name: str) -> InvalidInput:
    return InvalidInput(
        f"{{{name}}} would stay unfilled. Write a variable as {{{{{name}}}}}, "
        f"or these very characters as {{{{ '{{{name}}}' }}}}."
    )


def require_fillable(content: Any) -> None:
    """Refuses template syntax that `render` would pass on as it is."""
    text = _unfilled_text(content)
    if foreign := _FOREIGN.search(text):
        raise InvalidInput(
            f"{foreign[0][:80]} cannot be filled. A variable is {{{{name}}}}, with any of the "
            f"filters {', '.join(FILTERS)}; {{{{ 'text' }}}} keeps a text as it is."
        )
    if not variables_in(content) and (single := _SINGLE_BRACES.search(text)):
        raise _refuse_single_braces(single[1])


def _look_up(values: Mapping[str, Any], name: str) -> Any:
    if name in values:
        return values[name]
    found: Any = values
    for step in name.split("."):
        if not isinstance(found, Mapping) or step not in found:
            return ...
        found = found[step]
    return found


def render(content: Any, values: Mapping[str, Any]) -> Any:
    """Fills every placeholder in one pass, so a value is never read as a template itself."""
    found = {name: _look_up(values, name) for name in variables_in(content)}
    if missing := {name for name, value in found.items() if value is ...}:
        raise InvalidInput(f"No value was given for {placeholders(missing)}.")
    if unused := values.keys() - {name.partition(".")[0] for name in found} - found.keys():
        text = _unfilled_text(content)
        if lost := unused.intersection(_SINGLE_BRACES.findall(text)):
            raise _refuse_single_braces(min(lost))
        for foreign in _FOREIGN.findall(text):
            if unused.intersection(re.findall(_NAME, foreign)):
                require_fillable(foreign)
    return _fill(content, found)


def _fill(content: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(content, str):
        return PLACEHOLDER.sub(lambda found: _filled(found, values), content)
    if isinstance(content, dict):
        return {key: _fill(part, values) for key, part in content.items()}
    if isinstance(content, list):
        return [item for part in content for item in _fill_item(part, values)]
    return content


def _fill_item(item: Any, values: Mapping[str, Any]) -> list[Any]:
    if not (slot := messages_slot(item)):
        return [_fill(item, values)]
    if not isinstance(values[slot], list):
        raise InvalidInput(f"{slot} takes a list of messages.")
    return list(values[slot])


def _filled(placeholder: re.Match[str], values: Mapping[str, Any]) -> str:
    if not placeholder["name"]:
        return placeholder["literal"]
    value = values[placeholder["name"]]
    for name in re.findall(r"\w+", placeholder["filters"]):
        value = FILTERS[name](value)
    return as_text(value)
