"""What only a host's transcript tells. The formats are not documented, so doubt gives None."""

from __future__ import annotations

import os

from genes.client.hosts.base import as_mapping
from genes.client.storage import fastjson

# An entry holds a command's output, or a prompt's images. The first size is mostly enough.
NEARBY_BYTES, MOST_BYTES = 200_000, 8_000_000


def size_of(path: str) -> int:
    return os.path.getsize(path) if os.path.isfile(path) else 0


def _read(path: str, start: int, length: int) -> bytes:
    try:
        with open(path, "rb") as file:
            file.seek(start)
            return file.read(length)
    except OSError:
        return b""


def _entry(line: bytes) -> dict[str, object]:
    try:
        return dict(as_mapping(fastjson.loads(line)))
    except (ValueError, RecursionError):
        return {}


def codex_exit_status(path: str, call_id: str) -> int | None:
    size, name = size_of(path), fastjson.dumps(call_id)
    for length in (NEARBY_BYTES, MOST_BYTES) if size and call_id else ():
        lines = _read(path, max(size - length, 0), length).split(b"\n")
        for line in reversed([line for line in lines if name in line]):
            event = as_mapping(_entry(line).get("payload"))
            item = as_mapping(event.get("item")) or event
            is_ours = call_id in (item.get("id"), item.get("call_id"))
            if is_ours and isinstance(status := item.get("exit_code"), int):
                return status
    return None


def claude_was_rewound(path: str, previous: int, latest: int) -> bool | None:
    """Whether the latest prompt does not follow on the previous one's turn.

    The numbers are the transcript's sizes at those prompts. Claude Code writes a prompt down only
    after its hooks have run.
    """
    if size_of(path) <= latest:
        return None
    start = max(previous, latest - NEARBY_BYTES)
    earlier, later = _read(path, start, latest - start), _read(path, latest, MOST_BYTES)
    position = later.find(b'"type":"user"')
    if position < 0:
        return None
    line_start = later.rfind(b"\n", 0, position) + 1
    parent = later[line_start:position].partition(b'"parentUuid":')[2].partition(b",")[0]
    # After a rewind to the very start, it names the old parent and resets the branch instead.
    is_reset = b'"leafUuid":"00000000-' in later
    return is_reset or b'"uuid":' + parent not in earlier + later[:line_start]
