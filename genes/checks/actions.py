"""What an agent does, as guards see it. Every hook imports this, so it avoids dataclasses."""

from __future__ import annotations

from genes.checks.context import NO_CONTEXT, Context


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
