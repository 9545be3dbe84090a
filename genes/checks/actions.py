"""What an agent does, as guards see it. Every hook imports this, so it avoids dataclasses."""

from __future__ import annotations

from genes.checks.context import MAX_EVENTS, NO_CONTEXT, Context, Event
from learning.errors import InvalidInput

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

JSON_TYPES = ("write", "command", "reply", "read", "mcp", "fetch", "change")
# What a context can say about files. "files" are tracked and unchanged; "committed", the branch's.
FILE_LISTS = ("staged", "unstaged", "untracked", "ignored", "committed", "files")
MAX_JSON_FILES = 200
MAX_NAME_LENGTH = 4096


class Record:
    """Compares and prints by its attributes."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"{type(self).__name__}({fields})"


class Action(Record):
    type = ""
    context = NO_CONTEXT


class Write(Action):
    """A file after a change. `content` is None for a deleted file, `before` for a new one.

    For a renamed file, `moved_from` is its old path and `before` its text there. `by_hand` is off
    when only a diff shows the change, so a generator may have made it. `committed` says that git
    holds the file, and `existing` that it was found in a scan and has not changed at all.
    """

    type = "write"

    def __init__(
        self,
        path: str,
        content: str | None,
        before: str | None = None,
        moved_from: str = "",
        *,
        by_hand: bool = True,
        committed: bool = False,
        existing: bool = False,
        context: Context = NO_CONTEXT,
    ) -> None:
        self.path = tidy_path(path)
        self.content = content
        self.before = before
        self.moved_from = moved_from
        self.by_hand = by_hand and not existing
        self.committed = committed
        self.existing = existing
        self.context = context

    @property
    def change(self) -> str:
        if self.content is None:
            return "delete"
        return "create" if self.before is None or self.moved_from else "edit"


class PlannedWrite(Action):
    """A tool is about to write or delete a file. The path is as the tool got it."""

    type = "planned_write"

    def __init__(self, path: str, deletes: bool = False, *, context: Context = NO_CONTEXT) -> None:
        self.path = path
        self.deletes = deletes
        self.context = context


class Read(Action):
    """With `pattern`, a search of a file or folder, in the files that `glob` selects."""

    type = "read"

    def __init__(
        self,
        path: str,
        pattern: str | None = None,
        glob: str = "",
        *,
        context: Context = NO_CONTEXT,
    ) -> None:
        self.path = path
        self.pattern = pattern
        self.glob = glob
        self.context = context


class Command(Action):
    """`cwd` is relative to the checkout's root."""

    type = "command"

    def __init__(
        self, command: str, cwd: str = "", *, shell: str = "bash", context: Context = NO_CONTEXT
    ) -> None:
        self.command = command
        self.cwd = tidy_path(cwd)
        self.shell = shell
        self.context = context


class Reply(Action):
    type = "reply"

    def __init__(self, text: str, *, context: Context = NO_CONTEXT) -> None:
        self.text = text
        self.context = context


class CommitMessage(Action):
    type = "commit_message"

    def __init__(self, text: str, *, context: Context = NO_CONTEXT) -> None:
        self.text = text
        self.context = context


class McpCall(Action):
    """`server` is "" where the host does not name it."""

    type = "mcp"

    def __init__(
        self, server: str, tool: str, arguments: object = None, *, context: Context = NO_CONTEXT
    ) -> None:
        self.server = server
        self.tool = tool
        self.arguments = arguments
        self.context = context


class Fetch(Action):
    type = "fetch"

    def __init__(self, url: str, *, context: Context = NO_CONTEXT) -> None:
        self.url = url
        self.context = context


class ChangeSet(Action):
    """A turn's change ("turn_end"), a "commit", all "uncommitted" work or a branch's ("check").

    `base` is the commit on which the turn began. With `files_checked`, the caller has run the
    guards on each write, and only those about the whole are left.
    """

    type = "change"

    def __init__(
        self,
        writes: list[Write],
        moment: str = "turn_end",
        *,
        base: str = "",
        files_checked: bool = False,
        context: Context = NO_CONTEXT,
    ) -> None:
        self.writes = writes
        self.moment = moment
        self.base = base
        self.files_checked = files_checked
        self.context = context


def text_of(action: Action) -> str | None:
    """What text matchers read. None for a deleted file."""
    if isinstance(action, Write):
        return action.content
    if isinstance(action, Command):
        return action.command
    return action.text if isinstance(action, Reply | CommitMessage) else ""


def name_of(action: Action) -> str:
    """One line that says which action this is."""
    if isinstance(action, Write | PlannedWrite | Read):
        return action.path
    if isinstance(action, McpCall):
        return f"{action.server}/{action.tool}".removeprefix("/")
    if isinstance(action, ChangeSet):
        return ", ".join(write.path for write in action.writes[:5])
    return (action.url if isinstance(action, Fetch) else text_of(action) or "").partition("\n")[0]


def parse_action(mapping: Mapping[str, Any]) -> Action:
    """Reads an action from JSON, as samples and the API have it."""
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


def tidy_path(path: str) -> str:
    """Uses forward slashes and resolves "." and "..", whichever system the path came from."""
    parts: list[str] = []
    for part in path.replace("\\", "/").split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ("", "."):
            parts.append(part)
    return ("/" if path.startswith(("/", "\\")) else "") + "/".join(parts)


def is_absolute(path: str) -> bool:
    return path.startswith(("/", "\\")) or (path[:1].isalpha() and path[1:3] in (":/", ":\\"))


def relative_path(path: str, root: str | None, cwd: str = "") -> str | None:
    """Where `path`, as seen from `cwd`, lies in the checkout; None if it is outside."""
    if cwd and not is_absolute(path):
        path = f"{cwd}/{path}"
    if not root:
        path = tidy_path(path)
        return None if is_absolute(path) or path.split("/")[0] == ".." else path
    full = tidy_path(path if is_absolute(path) else f"{root}/{path}") + "/"
    base = tidy_path(root).rstrip("/") + "/"
    on_windows = base[1:2] == ":"
    if on_windows and full[:1] == full[2:3] == "/":  # Git Bash writes C:\x as /c/x.
        full = f"{full[1]}:{full[2:]}"
    start = full[: len(base)]
    inside = start.lower() == base.lower() if on_windows else start == base
    return full[len(base) :].rstrip("/") if inside else None
