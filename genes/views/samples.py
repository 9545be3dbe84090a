"""A sample action as a type, a path and a text, which is how people read and write one."""

import json
from typing import NamedTuple

from django.utils.text import normalize_newlines

from genes.language.draft import Json
from learning.errors import InvalidInput

TYPES = {
    "write": "A file",
    "command": "A command",
    "reply": "A reply",
    "read": "Reading a path",
    "fetch": "Fetching an address",
    "json": "Any action, as JSON",
}
# For each type, the key that holds the text.
_KEYS = {"write": "content", "command": "command", "reply": "text", "read": "path", "fetch": "url"}


class Sample(NamedTuple):
    type: str
    path: str = ""
    text: str = ""

    @classmethod
    def of(cls, action: Json) -> "Sample":
        """What the simple fields would not hold whole is JSON."""
        kind, path = action.get("type"), action.get("path", "")
        if kind in _KEYS and isinstance(text := action.get(_KEYS[kind]), str):
            simple = cls(kind, path if kind == "write" else "", text)
            if simple.action() == action:
                return simple
        return cls("json", text=json.dumps(action, ensure_ascii=False))

    def action(self) -> Json:
        if self.type == "json":
            return json_object(self.text, example='{"type": "command", "command": "ls"}')
        action = {"type": self.type, _KEYS[self.type]: normalize_newlines(self.text)}
        return action | {"path": self.path} if self.type == "write" else action


def json_object(text: str, example: str) -> Json:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"This is not JSON: {error}.") from None
    if not isinstance(value, dict):
        raise InvalidInput(f"Write a JSON object, such as {example}.")
    return value


class Display(NamedTuple):
    heading: str
    text: str
    circumstances: str


def display(action: Json) -> Display:
    """`circumstances` has whatever else the action says, such as its branch."""
    rest = dict(action)
    kind = rest.pop("type", "")
    text = rest.pop(_KEYS.get(kind, ""), "")
    heading = rest.pop("path", "") if kind == "write" else kind
    if kind == "command":
        heading, text = "", f"$ {text}"
    if isinstance(rest.get("context"), dict):
        rest |= rest.pop("context")
    others = "; ".join(f"{key.replace('_', ' ')}: {_plain(value)}" for key, value in rest.items())
    return Display(heading, "(deleted)" if text is None else text, others)


def _plain(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_plain, value)) or "none"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
