"""What an agent does, as guards see it. Every hook imports this, so it avoids dataclasses."""

from __future__ import annotations

from learning.errors import InvalidInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class Record:
    """Compares and prints by its attributes."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class Write(Record):
    """`content` is None for a deleted file, and `before` is None for a new one.

    For a renamed file, `moved_from` is its old path and `before` its text there.
    """

    type = "write"

    def __init__(
        self, path: str, content: str | None, before: str | None = None, moved_from: str = ""
    ) -> None:
        self.path = tidy_path(path)
        self.content = content
        self.before = before
        self.moved_from = moved_from


class Command(Record):
    """`cwd` is relative to `root`, the checkout's absolute path."""

    type = "command"

    def __init__(self, command: str, cwd: str = "", root: str | None = None) -> None:
        self.command = command
        self.cwd = tidy_path(cwd)
        self.root = root


class Reply(Record):
    type = "reply"

    def __init__(self, text: str) -> None:
        self.text = text


Action = Write | Command | Reply


def text_of(action: Action) -> str | None:
    if isinstance(action, Write):
        return action.content
    return action.command if isinstance(action, Command) else action.text


def parse_action(mapping: Mapping[str, Any]) -> Action:
    kind = mapping.get("type") if hasattr(mapping, "get") else None
    if kind == "command":
        return Command(_required(mapping, "command"), _optional(mapping, "cwd") or "")
    if kind == "reply":
        return Reply(_required(mapping, "text"))
    if kind != "write":
        raise InvalidInput('An action is an object whose "type" is "write", "command" or "reply".')
    if "content" not in mapping:
        raise InvalidInput('A write needs "content": the file\'s text, or null if it was deleted.')
    path = tidy_path(_required(mapping, "path"))
    if not path or _is_absolute(path) or path.split("/")[0] == "..":
        raise InvalidInput("A write's path is relative to the checkout's root, as in src/app.py.")
    return Write(path, _optional(mapping, "content"), _optional(mapping, "before"))


def _optional(mapping: Mapping[str, Any], key: str) -> str | None:
    return None if mapping.get(key) is None else _required(mapping, key)


def _required(mapping: Mapping[str, Any], key: str) -> str:
    value = mapping.get(key)
    if not isinstance(value, str):
        raise InvalidInput(f'A {mapping["type"]} needs "{key}" as a string.')
    return value


def tidy_path(path: str) -> str:
    """Uses forward slashes and resolves "." and "..", whichever system the path came from."""
    parts: list[str] = []
    for part in path.replace("\\", "/").split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    return ("/" if path.startswith(("/", "\\")) else "") + "/".join(parts)


def _is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\")) or (path[:1].isalpha() and path[1:3] in (":/", ":\\"))


def relative_path(path: str, root: str | None, cwd: str = "") -> str | None:
    """Where `path`, as seen from `cwd`, lies in the checkout; None if it is outside."""
    if cwd and not _is_absolute(path):
        path = f"{cwd}/{path}"
    if not root:
        path = tidy_path(path)
        return None if _is_absolute(path) or path.split("/")[0] == ".." else path
    full = tidy_path(path if _is_absolute(path) else f"{root}/{path}") + "/"
    base = tidy_path(root).rstrip("/") + "/"
    on_windows = base[1:2] == ":"
    if on_windows and full[:1] == full[2:3] == "/":  # Git Bash writes C:\x as /c/x.
        full = f"{full[1]}:{full[2:]}"
    start = full[: len(base)]
    inside = start.lower() == base.lower() if on_windows else start == base
    return full[len(base) :].rstrip("/") if inside else None
