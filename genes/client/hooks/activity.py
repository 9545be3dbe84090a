"""The order of a conversation's commands and edits, for guards that want one before another."""

from __future__ import annotations

import os

from genes.client.storage import files
from genes.client.worktree.snapshots import PendingSnapshot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.storage.conversation import Log, Record


def history_of(activity: Log, root: str, *, ends_are_reported: bool) -> list[Record]:
    """The conversation's edits and the commands that it has run, oldest first."""
    log = [entry for entry in activity.read() if entry["root"] == root]
    events = [entry for entry in log if "ran" in entry or "edited" in entry]
    if not ends_are_reported:
        ended = {entry["call"]: entry["time"] for entry in events}
        unreported = (e for e in log if "started" in e and ended.get(e["call"], 0) < e["time"])
        events += [entry | {"ran": entry["started"], "passed": None} for entry in unreported]
    if runs := [event["time"] for event in events if "ran" in event]:
        events += _other_edits(root, since=min(runs))
    events.sort(key=lambda event: event["time"])
    kept = ("edited", "ran", "passed", "cwd", "shell")
    return [{key: event[key] for key in kept if key in event} for event in events]


def _other_edits(root: str, since: float) -> list[Record]:
    """What a script, the person or another agent has changed also outdates a test run."""
    times = {p: files.modified_at(os.path.join(root, p)) for p in PendingSnapshot(root).paths()}
    return [{"edited": path, "time": at} for path, at in times.items() if at > since]
