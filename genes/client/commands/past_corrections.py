"""Suggestions from what a person typed in this checkout's past conversations."""

import sys
import time
from dataclasses import dataclass
from pathlib import Path

from genes.client.commands.transcripts import read_transcript, transcript_paths
from genes.client.remote.server import ServerUnreachable, await_settled
from genes.client.remote.sync import sync
from genes.client.storage import files
from genes.client.storage.connection import Connection
from genes.client.storage.outbox import TEXT_LIMITS, queue_event
from genes.language.author import LONGEST_SENTENCE, draft_genes, explicit_rule
from genes.language.plurals import counted
from genes.language.triage import triage
from learning.errors import GeneTreeError
from learning.privacy.redaction import redact

MOST_SUGGESTIONS = 500
WAIT_SECONDS = 60.0


@dataclass(frozen=True)
class Candidate:
    text: str
    """Redacted."""
    source: Path
    explicit: bool

    @property
    def id(self) -> str:
        """The same words again, from any file, add nothing."""
        return f"import-{files.digest(self.text)}"


def find_corrections(roots: list[str]) -> list[Candidate]:
    """Those of the newest conversations come first."""
    found: dict[str, Candidate] = {}
    for path in transcript_paths(roots):
        try:
            transcript = read_transcript(path, roots)
        except OSError as error:
            print(f"Skipped {path}: {error.strerror}.", file=sys.stderr)
            continue
        if transcript.damaged_lines:
            print(f"Skipped {transcript.damaged_lines} damaged line(s) of {path}.", file=sys.stderr)
        for message in transcript.messages:
            for candidate in _likely_rules(redact(message)[-TEXT_LIMITS["text"] :], path):
                found.setdefault(candidate.id, candidate)
        if len(found) > MOST_SUGGESTIONS:
            print(f"Only the newest {MOST_SUGGESTIONS} likely rules are taken.", file=sys.stderr)
            break
    return list(found.values())[:MOST_SUGGESTIONS]


def _likely_rules(message: str, source: Path) -> list[Candidate]:
    """What would have become a gene or a suggestion, had it been said with no agent to read it."""
    found = triage(message)
    if found.marked:
        return [Candidate(explicit_rule(message) or message, source, explicit=True)]
    if not (found.rule or found.suggest):
        return []
    if len(message) <= LONGEST_SENTENCE:
        return [Candidate(message, source, explicit=False)]
    # Of a long message only the rule leaves the machine, not what was pasted around it. Cut out,
    # it may lack the words that showed it to be lasting, so the server is not to judge it again.
    drafts = draft_genes(message, explicit=not found.rule)
    return [Candidate(draft.quote, source, explicit=True) for draft in drafts]


def suggest(connection: Connection, candidates: list[Candidate]) -> str:
    for each in candidates:
        # A conversation per source, so that one transcript's words can be deleted alone.
        conversation = f"import-{files.digest(str(each.source))}"
        event = {"type": "message", "id": each.id, "conversation": conversation, "text": each.text}
        queue_event(connection, {**event, "imported": True, "explicit": each.explicit})
    sources = len({each.source for each in candidates})
    summary = f"Found {counted(len(candidates), 'rule')} in {counted(sources, 'conversation')}."
    try:
        refusals = sync(connection).refusals
    except ServerUnreachable as error:
        return f"{summary} {error} They are queued, and arrive once the server is back."
    if reasons := [refusals[each.id] for each in candidates if each.id in refusals]:
        raise GeneTreeError(f"{summary} The server refused {len(reasons):,}. {reasons[0]}")
    return f"{summary} {_outcome(connection, candidates)}"


def _outcome(connection: Connection, candidates: list[Candidate]) -> str:
    deadline = time.monotonic() + WAIT_SECONDS
    waiting = 0
    for each in candidates:
        message = await_settled(connection, f"/messages/{each.id}", deadline)
        if not message["settled"]:
            return f"The server is still reading them. They will be in {connection.url}/inbox/"
        waiting += message["outcome"] == "suggested"
    if not waiting:
        return "No suggestion waits: each was answered before, or is not a lasting rule."
    verb = "waits" if waiting == 1 else "wait"
    return f"{counted(waiting, 'suggestion')} {verb} for you in {connection.url}/inbox/"
