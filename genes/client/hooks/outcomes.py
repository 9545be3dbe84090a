"""What became of a turn's hits. The agent hears once, so the person must know what is left."""

import os
from collections import Counter

from genes.checks.actions import Write
from genes.client.hooks import hits
from genes.client.hooks.problems import ASK, DENY, WARN, Problem
from genes.client.hooks.session import Session
from genes.client.worktree.content import read_content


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
        heard = set(record["fingerprints"])
        for problem in session.inspect(write).problems:
            if problem.fingerprint in heard:
                left[path, problem.line, problem.fingerprint] = problem
    return hits.unexcused(session, [p for p in left.values() if p.gene not in session.checks.held])


def outcomes(session: Session, left: list[Problem]) -> list[dict[str, str]]:
    """For each hit of a turn that is over, given the problems that remain."""
    found = [hit for hit in hits.of_turn(session) if hit["decision"] != hits.HELD]
    in_files = {(problem.path, problem.fingerprint) for problem in left}
    broken, attempts = {p.gene for p in left}, Counter(hit["fingerprint"] for hit in found)
    results, suspended = [], session.suspended()
    for hit in found:
        remains = {
            # What was stopped did not happen, but an agent that tried it again has not learned.
            DENY: attempts[hit["fingerprint"]] > 1,
            WARN: True,
            hits.IN_FILE: (hit["path"], hit["fingerprint"]) in in_files,
            hits.AT_END: hit["gene"] in broken,
        }
        if hit["decision"] == hits.ALLOWED or hit["gene"] in suspended:
            results.append({"id": hit["id"], "outcome": "allowed"})
        elif hit["decision"] != ASK:  # Not every host tells a no from an answer that never came.
            outcome = "left" if remains[hit["decision"]] else "fixed"
            results.append({"id": hit["id"], "outcome": outcome})
    return results
