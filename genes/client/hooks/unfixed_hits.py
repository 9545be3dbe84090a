"""Hits that the agent heard of and left. It is told only once, so the person must know of them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import Any

from genes.checks.actions import Write
from genes.client.hooks.session import Problem, Session
from genes.client.storage import files
from genes.client.storage.turn import Turn
from genes.client.worktree.content import read_content

Reported = dict[str, Any]


def reported_in(root: str, write: Write, fingerprints: list[str]) -> Reported:
    start = {"before": write.before, "moved_from": write.moved_from}
    return {"root": root, "path": write.path, "start": start, "fingerprints": fingerprints}


def keep_for_last_check(turn: Turn, heard: list[Reported]) -> None:
    """A continued turn's next review starts from here, so it would take these hits for old."""
    files.write_json(turn.path("heard"), {turn.id: heard})


def take_kept(turn: Turn) -> list[Reported]:
    """What an interrupted turn left behind is dropped."""
    kept = files.read_json(turn.path("heard")) or {}
    files.remove(turn.path("heard"))
    return list(kept.get(turn.id, ()))


def still_there(session: Session, heard: list[Reported]) -> Iterator[Problem]:
    for each in heard:
        content = read_content(os.path.join(each["root"], each["path"]))
        write = Write(each["path"], content, **each["start"])
        if content == write.before and not write.moved_from:
            continue  # The change was undone.
        for problem in session.inspect(write).problems:
            if problem.fingerprint in each["fingerprints"] and not session.is_held(problem):
                yield problem
