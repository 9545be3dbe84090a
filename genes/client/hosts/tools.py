"""Reads the arguments of the hosts' tools, which differ in little but their names."""

from __future__ import annotations

from genes.client.hosts.base import Kind, ToolCall, as_list, as_mapping, as_path, as_text
from genes.client.storage import fastjson, files
from genes.protocol import MCP_TOOLS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from genes.client.hosts.base import Payload

    Readers = Mapping[str, Callable[[Payload], ToolCall]]

PATH_KEYS = ("file_path", "filePath", "notebook_path", "path", "absolute_path", "relative_path")
FILE_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")
MOVE_HEADER = "*** Move to: "


def _first(arguments: Payload, *keys: str) -> str:
    return next(filter(None, (as_text(arguments.get(key)) for key in keys)), "")


def _paths(arguments: Payload) -> list[object]:
    return [_first(arguments, *PATH_KEYS), *as_list(arguments.get("paths"))]


def command(arguments: Payload) -> ToolCall:
    folder = _first(arguments, "cwd", "working_directory", "dir_path", "workdir")
    return ToolCall(Kind.COMMAND, _first(arguments, "command", "cmd"), folder=folder)


def powershell(arguments: Payload) -> ToolCall:
    call = command(arguments)
    call.shell = "powershell"
    return call


def write(arguments: Payload) -> ToolCall:
    return ToolCall(Kind.WRITE, paths=_paths(arguments))


def reported_write(arguments: Payload) -> ToolCall:
    call = write(arguments)
    call.reports_content, call.edit = True, arguments
    return call


def edited(before: str, edit: Payload) -> str | None:
    """A file's text after a write or a replacement. None if the host must match loosely."""
    if isinstance(content := edit.get("content"), str):
        return content
    old, new = as_text(edit.get("old_string")), as_text(edit.get("new_string"))
    if not old or not new or old not in before:
        return None
    everywhere = edit.get("replace_all") or edit.get("allow_multiple")
    return before.replace(old, new, -1 if everywhere else 1)


def delete(arguments: Payload) -> ToolCall:
    call = write(arguments)
    call.deleted = call.paths
    return call


def move(arguments: Payload) -> ToolCall:
    source, target = as_path(arguments.get("source")), as_path(arguments.get("destination"))
    call = ToolCall(Kind.WRITE, paths=[source, target])
    call.deleted, call.moves = [source], {target: source}
    return call


def patch(arguments: Payload) -> ToolCall:
    paths, deleted, moves = patched_files(_first(arguments, "command", "patch", "input"))
    call = ToolCall(Kind.WRITE, paths=[*paths, *_paths(arguments)])
    call.deleted, call.moves = deleted, moves
    return call


def patched_files(text: str) -> tuple[list[str], list[str], dict[str, str]]:
    """The files that a patch touches, those that it deletes, and the old path of each moved one."""
    paths: list[str] = []
    deleted, moves = [], {}
    updating = False
    for raw in text.split("\n"):
        # Headers may be indented, except within an update, where a space starts a context line.
        line = raw.rstrip() if updating else raw.strip()
        path = as_path(line.partition(": ")[2].strip()) if line.startswith("*** ") else ""
        if line.startswith(FILE_HEADERS):
            updating = line.startswith("*** Update")
            deleted += [path] * line.startswith("*** Delete")
            paths.append(path)
        elif line.startswith(MOVE_HEADER) and paths:
            moves[path] = paths[-1]
            deleted.append(paths[-1])
            paths.append(path)
    return list(dict.fromkeys(paths)), deleted, moves


def read(arguments: Payload) -> ToolCall:
    return ToolCall(Kind.READ, paths=_paths(arguments))


def search(arguments: Payload, *, names_only: bool = False) -> ToolCall:
    """A list of the matching files' names gives away nothing, unless it is aimed at some."""
    path = _first(arguments, *PATH_KEYS, "dir_path")
    glob = _first(arguments, "glob", "include_pattern", "include")
    if names_only and not glob:
        return ToolCall(Kind.READ, paths=[path])
    call = ToolCall(Kind.SEARCH, arguments.get("pattern"), [path or "."])
    call.glob = glob
    return call


def grep(arguments: Payload) -> ToolCall:
    return search(arguments, names_only=arguments.get("output_mode") != "content")


def fetch(arguments: Payload) -> ToolCall:
    return ToolCall(Kind.FETCH, _first(arguments, "url", "prompt"))


def skill(arguments: Payload) -> ToolCall:
    return ToolCall(Kind.SKILL, _first(arguments, "skill", "name"))


def other(arguments: Payload) -> ToolCall:
    return ToolCall(Kind.OTHER_TOOL)


def copy(arguments: Payload) -> ToolCall:
    return ToolCall(Kind.WRITE, paths=[arguments.get("destination")])


# MCP has no standard tools for files or shells, but servers name theirs with these words.
_MCP_VERBS: Readers = {
    **dict.fromkeys(("delete", "remove"), delete),
    **dict.fromkeys(("move", "rename"), move),
    "copy": copy,
    **dict.fromkeys(("write", "edit", "create", "update", "replace", "insert", "append"), write),
    **dict.fromkeys(("info", "metadata"), other),
    **dict.fromkeys(("read", "view", "get"), read),
}
_MCP_SHELLS = ("shell", "bash", "terminal", "command", "process", "exec", "execute", "run")
# Cursor names no server, and Claude Code puts a plugin's name before that of its server.
_OWN_SERVERS = ("", "genetree", "plugin_genetree_genetree")


def mcp(server: str, tool: str, arguments: Payload) -> ToolCall:
    if tool in MCP_TOOLS and server in _OWN_SERVERS:
        return other(arguments)  # No guard may keep an agent from disputing it.
    parted = "".join(f"_{letter}" if letter.isupper() else letter for letter in tool)
    words = f"{tool}_{parted}".lower().replace("-", "_").split("_")
    call = command(arguments)
    if not call.text or set(words).isdisjoint(_MCP_SHELLS):
        call = next((_MCP_VERBS[word] for word in _MCP_VERBS if word in words), other)(arguments)
    call.mcp = server, tool, arguments
    return call


def arguments_of(payload: Payload, key: str = "tool_input") -> Payload:
    """Some hosts send the arguments as JSON text, or a patch as it is."""
    given = payload.get(key)
    if not isinstance(given, str):
        return as_mapping(given)
    try:
        return as_mapping(fastjson.loads(given.encode(errors="replace")))
    except (ValueError, RecursionError):
        return {"patch": given}


def tool_call(payload: Payload, readers: Readers, *, done: bool) -> ToolCall:
    name, arguments = as_text(payload.get("tool_name")), arguments_of(payload)
    if name.startswith("mcp__"):
        server, _, tool = name.removeprefix("mcp__").partition("__")
        return identified(mcp(server, tool, arguments), payload, done=done)
    return identified(readers.get(name, other)(arguments), payload, done=done)


def identified(call: ToolCall, payload: Payload, *, done: bool) -> ToolCall:
    """Gives the hooks before and after one call the same id, also where the host gives none."""
    call.id = files.digest(as_text(payload.get("tool_use_id")) or call.text, *call.paths)
    call.done = done
    return call
