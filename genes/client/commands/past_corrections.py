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
from genes.language.author import LONGEST_SENTENCE, explicit_rule
from genes.language.parsing.extraction import extract_rules
from genes.language.plurals import counted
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
    found = []
    for path in transcript_paths(roots):
        try:
            transcript = read_transcript(path, roots)
        except OSError as error:
            print(f"Skipped {path}: {error.strerror}.", file=sys.stderr)
            continue
        if transcript.damaged_lines:
            print(f"Skipped {transcript.damaged_lines} damaged line(s) of {path}.", file=sys.stderr)
        for message in transcript.messages:
            found += _likely_rules(redact(message)[-TEXT_LIMITS["text"] :], path)
    return list({each.id: each for each in reversed(found)}.values())[::-1]


def _likely_rules(message: str, source: Path) -> list[Candidate]:
    # It needs NumPy, which the small client lacks. Rule files are read without it.
    from genes.language.detector import LIKELY, lasting_probability

    if rule := explicit_rule(message):
        return [Candidate(rule, source, explicit=True)]
    if lasting_probability(message) < LIKELY:
        return []
    if len(message) <= LONGEST_SENTENCE:
        return [Candidate(message, source, explicit=False)]
    # Of a long message only the rule leaves the machine, not what was pasted around it. Cut out,
    # it may lack the words that showed it to be lasting, so the server is not to judge it again.
    scores = {rule.quote: lasting_probability(rule.quote) for rule in extract_rules(message)}
    least = min(LIKELY, max(scores.values()))
    return [Candidate(text, source, explicit=True) for text in scores if scores[text] >= least]


def suggest(connection: Connection, candidates: list[Candidate]) -> str:
    if len(candidates) > MOST_SUGGESTIONS:
        raise GeneTreeError(
            f"Past conversations hold {len(candidates):,} likely rules, and one import takes "
            f"{MOST_SUGGESTIONS}. None of them was sent."
        )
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
