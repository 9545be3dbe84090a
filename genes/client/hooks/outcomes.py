"""What became of a turn's hits. The agent hears once, so the person must know what is left."""

from __future__ import annotations

import os

from genes.checks.actions import Write
from genes.client.hooks import hits
from genes.client.hooks.problems import ASK, DENY, WARN
from genes.client.storage import checked_files
from genes.client.worktree.content import read_content

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.hooks.problems import Problem
    from genes.client.hooks.session import Session


def note_checked(session: Session, root: str, write: Write, problems: list[Problem]) -> None:
    fingerprints = [problem.fingerprint for problem in problems]
    checked_files.note_checked(session.connection, session.turn, root, write, fingerprints)
    flagged, place = session.state.flagged, {"root": root, "path": write.path}
    if problems:
        start = {"before": write.before, "moved_from": write.moved_from, "by_hand": write.by_hand}
        flagged.add(**place, start=start, fingerprints=fingerprints)
    # An agent without a checkout has no files in which to look later.
    if root == session.connection.folder and os.path.exists(flagged.path):
        flagged.add(**place, content=write.content)


def still_there(session: Session) -> list[Problem]:
    """The problems in this turn's writes that the agent has heard of and left."""
    records = session.state.flagged.read()
    reported = {record["path"]: record["content"] for record in records if "content" in record}
    left = {}
    for record in [record for record in records if "start" in record]:
        root, path = record["root"], record["path"]
        content = reported[path] if path in reported else read_content(os.path.join(root, path))
        write = Write(path, content, **record["start"], context=session.context(root))
        if content == write.before and not write.moved_from:
            continue  # The change was undone.
        for problem in session.inspect(write).problems:
            if problem.fingerprint in record["fingerprints"]:
                left[path, problem.line, problem.fingerprint] = problem
    return hits.unexcused(session, [p for p in left.values() if p.gene not in session.checks.held])


def outcomes(session: Session, left: list[Problem]) -> list[dict[str, str]]:
    """For each hit of a turn that is over, given the problems that remain."""
    found = [hit for hit in hits.of_turn(session) if hit["decision"] != hits.HELD]
    in_files = {(problem.path, problem.fingerprint) for problem in left}
    attempts: dict[str, int] = {}
    for hit in found:
        attempts[hit["fingerprint"]] = attempts.get(hit["fingerprint"], 0) + 1
    results, suspended = [], session.suspended()
    for hit in found:
        remains = {
            # What was stopped did not happen, but an agent that tried it again has not learned.
            DENY: attempts[hit["fingerprint"]] > 1,
            WARN: True,
            hits.IN_FILE: (hit["path"], hit["fingerprint"]) in in_files,
            hits.AT_END: any(problem.gene == hit["gene"] for problem in left),
        }
        if hit["decision"] == hits.ALLOWED or hit["gene"] in suspended:
            results.append({"id": hit["id"], "outcome": "allowed"})
        elif hit["decision"] != ASK:  # Not every host tells a no from an answer that never came.
            outcome = "left" if remains[hit["decision"]] else "fixed"
            results.append({"id": hit["id"], "outcome": outcome})
    return results
