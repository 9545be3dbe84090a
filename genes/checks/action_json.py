"""Reads actions from JSON, as samples and the API have them."""

from __future__ import annotations

from genes.checks.actions import (
    Action,
    ChangeSet,
    Command,
    Fetch,
    McpCall,
    Read,
    Reply,
    Write,
    is_absolute,
    tidy_path,
)
from genes.checks.context import FILE_LISTS, MAX_EVENTS, Context, Event
from learning.errors import InvalidInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

JSON_TYPES = ("write", "command", "reply", "read", "mcp", "fetch", "change")
MAX_JSON_FILES = 200
MAX_NAME_LENGTH = 4096


def parse_action(mapping: Mapping[str, Any]) -> Action:
    kind = mapping.get("type") if hasattr(mapping, "get") else None
    if kind not in JSON_TYPES:
        raise InvalidInput(
            f'An action is an object whose "type" is one of {", ".join(JSON_TYPES)}.'
        )
    action = _action(_Fields(mapping, f"A {kind} action"), kind)
    if mapping.get("context") is not None:
        action.context = Context(given=_given(_Fields(mapping["context"], "A context")))
    if isinstance(action, ChangeSet):
        events = action.context.given.get("history", []) if not action.writes else []
        action.writes += [Write(event["edited"], "", "") for event in events if "edited" in event]
        for write in action.writes:
            write.by_hand, write.committed = False, action.moment != "turn_end"
            write.context = action.context
    return action


class _Fields:
    def __init__(self, mapping: object, name: str) -> None:
        if not hasattr(mapping, "get"):
            raise InvalidInput(f"{name} is an object.")
        self.mapping: Any = mapping
        self.name = name

    def text(self, key: str) -> str:
        if not isinstance(value := self.mapping.get(key), str):
            raise InvalidInput(f'{self.name} needs "{key}" as a string.')
        return value

    def name_in(self, key: str, *, required: bool = True) -> str:
        """A path or the like, which is matched outside a worker's time limit."""
        value = self.text(key) if required else self.optional(key) or ""
        if len(value) > MAX_NAME_LENGTH:
            raise InvalidInput(
                f'{self.name} has at most {MAX_NAME_LENGTH:,} characters in "{key}".'
            )
        return value

    def optional(self, key: str) -> str | None:
        return None if self.mapping.get(key) is None else self.text(key)

    def choice(self, key: str, *offered: Any) -> Any:
        """The first is the default."""
        value = offered[0] if self.mapping.get(key) is None else self.mapping[key]
        if value not in offered:
            choices = ", ".join(str(each).lower() for each in offered if each is not None)
            raise InvalidInput(f'{self.name} has "{key}" as one of {choices}.')
        return value

    def items(self, key: str, limit: int) -> list[Any]:
        value = self.mapping.get(key) or []
        if not isinstance(value, list) or len(value) > limit:
            raise InvalidInput(f'{self.name} has "{key}" as a list of at most {limit:,} items.')
        return value

    def path(self, key: str) -> str:
        path = tidy_path(self.name_in(key))
        if not path or is_absolute(path) or path.split("/")[0] == "..":
            raise InvalidInput("A file's path is relative to the checkout's root, as in src/a.py.")
        return path


def _action(fields: _Fields, kind: str) -> Action:
    if kind == "write":
        return _write(fields)
    if kind == "command":
        shell = fields.choice("shell", "bash", "powershell")
        return Command(fields.text("command"), fields.name_in("cwd", required=False), shell=shell)
    if kind == "read":
        glob = fields.name_in("glob", required=False)
        return Read(fields.name_in("path"), fields.optional("pattern"), glob)
    if kind == "mcp":
        server = fields.name_in("server", required=False)
        return McpCall(server, fields.name_in("tool"), fields.mapping.get("arguments"))
    if kind == "change":
        moment = fields.choice("at", "turn_end", "commit", "check")
        return ChangeSet(_files(fields, "files"), moment)
    return Fetch(fields.text("url")) if kind == "fetch" else Reply(fields.text("text"))


def _write(fields: _Fields) -> Write:
    if "content" not in fields.mapping:
        raise InvalidInput('A write needs "content": the file\'s text, or null if it was deleted.')
    texts = fields.optional("content"), fields.optional("before")
    return Write(fields.path("path"), *texts, by_hand=fields.choice("by_hand", True, False))


def _files(fields: _Fields, key: str) -> list[Write]:
    """Each is a write, or a path alone."""
    files = [
        {"content": ""} | (each if isinstance(each, dict) else {"path": each})
        for each in fields.items(key, MAX_JSON_FILES)
    ]
    return [_write(_Fields(each, f'An item of "{key}"')) for each in files]


def _given(fields: _Fields) -> dict[str, Any]:
    given: dict[str, Any] = {}
    for key in (key for key, value in fields.mapping.items() if value is not None):
        if key in ("branch", "upstream"):
            given[key] = fields.name_in(key)
        elif key in FILE_LISTS:
            given[key] = [(each.path, each.content, each.before) for each in _files(fields, key)]
        elif key == "history":
            given[key] = [_event(_Fields(e, "An event")) for e in fields.items(key, MAX_EVENTS)]
        else:
            keys = ", ".join(("branch", "upstream", *FILE_LISTS, "history"))
            raise InvalidInput(f'A context has no "{key:.60}". Its keys are: {keys}.')
    return given


def _event(fields: _Fields) -> Event:
    if "edited" in fields.mapping:
        return {"edited": fields.path("edited")}
    return {
        "ran": fields.text("ran"),
        "passed": fields.choice("passed", None, True, False),
        "cwd": fields.optional("cwd") or "",
        "shell": fields.choice("shell", "bash", "powershell"),
    }
