"""Turns a journal into the event that tells the server how a turn went."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import basename
from typing import TYPE_CHECKING, Any

from genes.client.hooks.problems import truncate
from genes.client.storage import files, outbox
from genes.client.storage.conversation import ConversationState
from genes.client.storage.turn import Turn, all_turns
from learning.privacy.credential_files import is_credential_file

if TYPE_CHECKING:
    from genes.checks.actions import Write
    from genes.client.hooks.session import Session
    from genes.client.storage.connection import Connection
    from genes.client.storage.conversation import Record
    from genes.protocol.answers import View

MOST_HITS = 100
MOST_COMMANDS = 20
MOST_WRITTEN = 20
# A parallel hook may log a command this many seconds before a redaction that misses it has ended.
LONGEST_HOOK = 60
DIFF_CHARACTERS = 12_000
DIFF_LINES = 400


def turn_event(
    turn: Turn, view: View | None = None, reply: str = "", writes: Sequence[Write] = ()
) -> dict[str, Any]:
    journal = turn.journal()

    def gathered(field: str) -> list[Any]:
        return [item for entry in journal for item in entry.get(field, ())]

    commands = _last_seen([entry for entry in journal if entry.get("command")])
    written = [write.path for write in writes] + gathered("written")
    skills = gathered("skills") + [s for entry in journal for s in _skills_read_by(entry)]
    is_read = bool(view and view["reads_turns"])
    optional = {"message": turn.message, "duty": turn.duty, "background": turn.background}
    return {key: value for key, value in optional.items() if value} | {
        "type": "turn",
        "conversation": turn.conversation,
        "turn": turn.id or files.unique_id(),
        "generation": turn.generation or 0,
        "delivered": list(dict.fromkeys(gathered("delivered"))),
        "omitted": sorted(set(gathered("omitted")) - set(gathered("delivered"))),
        "ran": sorted(set(gathered("ran"))),
        "unchecked": sorted(set(gathered("unchecked"))),
        "skills_loaded": sorted({name for name in skills if 0 < len(name) <= 64}),
        "hits": [_filtered(hit) for hit in _sample_hits(gathered("hits"))],
        "outcomes": gathered("outcomes"),
        "reply": reply if is_read else "",
        "diff": diff_of(writes) if is_read else "",
        "commands": [_safe("", entry["command"]) for entry in commands],
        "written": list(dict.fromkeys(reversed(written)))[:MOST_WRITTEN][::-1],
    }


def _last_seen(commands: list[dict[str, Any]]) -> list[dict[str, Any]]:
    latest: dict[str, dict[str, Any]] = {}
    for entry in reversed(commands):
        latest.setdefault(entry["command"], entry)
    return list(latest.values())[:MOST_COMMANDS][::-1]


def _skills_read_by(entry: dict[str, Any]) -> list[str]:
    """Codex has no tool for loading a skill: it reads the file."""
    command = "" if entry.get("denied") else entry.get("command", "")
    return [part.rpartition("/")[2] for part in command.split("/SKILL.md")[:-1]]


def _safe(path: str, text: str) -> str:
    from learning.privacy.excerpts import safe_excerpt  # Slow to import, and often not needed.

    return safe_excerpt(path, text)


def _filtered(hit: dict[str, Any]) -> dict[str, Any]:
    # A hit with no line quotes a command or a path, not the file.
    return hit | {"excerpt": _safe(hit["path"] if hit["line"] else "", hit["excerpt"])}


def _sample_hits(hits: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One noisy guard must not hide that another caught something."""
    seen: Counter[int] = Counter()
    places = []
    for hit in hits:
        seen[hit["gene"]] += 1
        places.append(seen[hit["gene"]])
    chosen = sorted(range(len(hits)), key=places.__getitem__)[:MOST_HITS]
    return [hits[index] for index in sorted(chosen)]


def diff_of(writes: Sequence[Write]) -> str:
    parts, length = [], 0
    for write in writes:
        parts.append("\n".join(_file_diff(write)))
        length += len(parts[-1])
        if length > DIFF_CHARACTERS:
            break
    return "\n".join(parts)


def _file_diff(write: Write) -> Iterator[str]:
    yield f"--- a/{write.path}\n+++ b/{write.path}"
    before, content = write.before or "", write.content or ""
    if "\0" in before + content or any(map(is_credential_file, [write.path, write.moved_from])):
        return
    import difflib

    old, new = _lines(before), _lines(content)
    # difflib is quadratic, so it only sees the stretch from the first difference to the last.
    start = max(_shared_lines(old, new) - 2, 0)
    cut = max(_shared_lines(old[:start:-1], new[:start:-1]) - 2, 0)
    old, new = (lines[start : len(lines) - cut] for lines in (old, new))
    if max(len(old), len(new)) > DIFF_LINES:
        removed, added = set(old) - set(new), set(new) - set(old)
        old, new = [n for n in old if n in removed], [n for n in new if n in added]
    lines = list(difflib.unified_diff(old[:DIFF_LINES], new[:DIFF_LINES], n=2, lineterm=""))
    hunks = ("@@" if line.startswith("@@") else truncate(line, 1_000) for line in lines[2:])
    yield _safe(write.path, "\n".join(hunks))


def _lines(text: str) -> list[str]:
    if "PRIVATE KEY" in text:  # A diff may show a key's lines without the heading that marks them.
        text = _safe("", text)
    return text.splitlines()


def _shared_lines(old: list[str], new: list[str]) -> int:
    differences = (n for n, (a, b) in enumerate(zip(old, new, strict=False)) if a != b)
    return next(differences, min(len(old), len(new)))


def close_turn(connection: Connection, turn: Turn) -> None:
    """Report what is left of a turn whose agent is gone, and forget it."""
    if turn.conversation and turn.journal():
        outbox.queue_event(connection, turn_event(turn))
    if not turn.subagent:  # The conversation can be resumed, so its history stays.
        state = ConversationState(connection.path("conversations", basename(turn.folder)))
        state.flagged.clear()
        redact_history(state)
    files.remove_folder(turn.folder)


def redact_history(state: ConversationState) -> None:
    """Redaction is too slow to load for each command, so it follows when the turn is over."""
    mark = state.path("redacted")
    since = files.modified_at(mark) - LONGEST_HOOK

    def redacted(entry: Record) -> Record:
        texts = entry.keys() & {"started", "ran"} if entry["time"] > since else ()
        return entry | {key: _safe("", entry[key]) for key in texts}

    if files.modified_at(state.activity.path) > max(since, 0):
        state.activity.amend(redacted)
        files.write_bytes(mark, b"")


def close_conversation(session: Session) -> None:
    close_turn(session.connection, session.turn)  # Without a prompt, it has never been saved.
    for turn in all_turns(session.connection):
        if turn.conversation == session.conversation:
            close_turn(session.connection, turn)
