"""Codex. It speaks Claude Code's protocol, but writes files with patches."""

from __future__ import annotations

from genes.client.hosts.base import Kind, Step, as_mapping, as_text
from genes.client.hosts.claude import Claude

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.hosts.base import Payload

FILE_HEADERS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ")
MOVE_HEADER = "*** Move to: "


class Codex(Claude):
    name = "codex"
    title = "Codex"
    programs = ("codex",)
    hooks_file = ".codex/hooks.json"
    mcp_file = ".codex/config.toml"
    events = {**Claude.events, "PreToolUse": "Bash|apply_patch", "PostToolUse": "apply_patch"}
    first_use = (
        "Start `codex` here once, trust the folder and accept its review of the hooks. "
        "Until then `codex exec` skips them without a word."
    )

    def read(self, payload: Payload) -> Step | None:
        if payload.get("tool_name") != "apply_patch":
            return super().read(payload)
        paths, moves = patched_files(as_text(as_mapping(payload.get("tool_input")).get("command")))
        kind = Kind.WRITING if payload.get("hook_event_name") == "PreToolUse" else Kind.WRITTEN
        return Step(kind, id=payload.get("tool_use_id") or "patch", paths=paths, moves=moves)


def patched_files(patch: str) -> tuple[list[str], dict[str, str]]:
    """The files that a patch touches, and for each that it moves into place, the old path."""
    paths: list[str] = []
    moves = {}
    updating = False
    for raw in patch.split("\n"):
        # Headers may be indented, except within an update, where a space starts a context line.
        line = raw.rstrip() if updating else raw.strip()
        path = line.partition(": ")[2].strip()
        if line.startswith(FILE_HEADERS):
            updating = line.startswith("*** Update")
            paths.append(path)
        elif line.startswith(MOVE_HEADER) and paths:
            moves[path] = paths[-1]
            paths.append(path)
    return list(dict.fromkeys(paths)), moves


HOST = Codex()
