"""`genetree import-rules`: suggestions from rule files and past conversations."""

import argparse
import os
import re
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from genes.checks.scan import list_files
from genes.client.commands.transcripts import read_transcript, transcript_paths
from genes.client.remote.server import ServerUnreachable, await_settled
from genes.client.remote.sync import sync
from genes.client.storage import files
from genes.client.storage.connection import Connection, require_connection
from genes.client.storage.outbox import TEXT_LIMITS, queue_event
from genes.client.worktree.git import worktrees
from genes.language.author import LONGEST_SENTENCE, explicit_rule
from genes.language.parsing.extraction import extract_rules
from genes.language.plurals import counted
from genes.language.rule_files import cursor_globs, rules_in
from learning.errors import GeneTreeError
from learning.privacy.redaction import redact

MOST_SUGGESTIONS = 500
LARGEST_FILE = 1_000_000
WAIT_SECONDS = 60.0

_RULE_FILE = re.compile(
    r"(?P<folder>(?:.*/)?)(?:(?:AGENTS|CLAUDE|GEMINI)\.md|\.cursorrules|\.cursor/rules/.*\.mdc?)",
    re.IGNORECASE,
)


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


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    connection = require_connection(os.getcwd(), with_server=True)
    found = [
        candidate
        for path in _rule_files(options.paths, connection.root)
        for candidate in _from_rule_file(path, connection.root)
    ]
    if options.transcripts:
        found += _from_transcripts(worktrees(connection.root))
    candidates = list({each.id: each for each in reversed(found)}.values())[::-1]
    if not candidates:
        hint = "" if options.transcripts else " Name a file, or add --transcripts."
        print(f"No rules found.{hint}")
    elif options.dry_run:
        print(*(f"{each.source.name}: {each.text}" for each in candidates), sep="\n")
    elif len(candidates) > MOST_SUGGESTIONS:
        raise GeneTreeError(
            f"That is {len(candidates):,} rules, and one import takes {MOST_SUGGESTIONS}. "
            "Nothing was sent. Name fewer files or folders at a time."
        )
    else:
        print(_suggest(connection, candidates))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="genetree import-rules",
        description="Suggest genes from AGENTS.md, CLAUDE.md, GEMINI.md and Cursor rules. "
        "Nothing comes into force until you confirm it in your inbox.",
    )
    parser.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="a Markdown or text file, or a folder to search (default: the whole checkout)",
    )
    parser.add_argument(
        "--transcripts",
        action="store_true",
        help="also read this checkout's past Claude Code and Codex conversations",
    )
    parser.add_argument("--dry-run", action="store_true", help="print the rules; send nothing")
    return parser


def _rule_files(paths: Sequence[Path], root: str) -> Iterator[Path]:
    for path in (each.resolve() for each in paths or [Path(root)]):
        if not path.exists():
            raise GeneTreeError(f"{path} does not exist.")
        if not path.is_dir():
            yield path
        elif path.is_relative_to(root):
            names = sorted(filter(_RULE_FILE.fullmatch, list_files(root)))
            # A link could lead out of the checkout, to a file that nobody meant to send.
            found = (Path(root, name) for name in names if not Path(root, name).is_symlink())
            yield from (each for each in found if each.is_relative_to(path) and each.is_file())
        else:
            raise GeneTreeError(f"{path} is a folder outside this checkout. Name its files.")


def _from_rule_file(path: Path, root: str) -> list[Candidate]:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise GeneTreeError(f"{path} is too large: a rule file is at most 1 MB.")
        markdown = redact(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise GeneTreeError(f"{path} is not UTF-8 text. Nothing was sent.") from None
    except OSError as error:
        raise GeneTreeError(f"{path} cannot be read: {error.strerror}.") from None
    places = " or ".join(f"`{place}`" for place in _places(path, root, markdown))
    label = f"In {places}: " if places else ""
    return [Candidate(label + rule, path, explicit=True) for rule in rules_in(markdown)]


def _places(path: Path, root: str, markdown: str) -> list[str]:
    """A rule file in a subfolder, or with Cursor's `globs`, speaks only of those files."""
    if globs := cursor_globs(markdown):
        return globs
    name = path.relative_to(root).as_posix() if path.is_relative_to(root) else ""
    match = _RULE_FILE.fullmatch(name)
    return [match["folder"]] if match and match["folder"] and name[0] != "." else []


def _from_transcripts(roots: list[str]) -> list[Candidate]:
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
    return found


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


def _suggest(connection: Connection, candidates: list[Candidate]) -> str:
    for each in candidates:
        # A conversation per source, so that one file's or transcript's words can be deleted alone.
        conversation = f"import-{files.digest(str(each.source))}"
        event = {"type": "message", "id": each.id, "conversation": conversation, "text": each.text}
        queue_event(connection, {**event, "imported": True, "explicit": each.explicit})
    sources = len({each.source for each in candidates})
    summary = f"Found {counted(len(candidates), 'rule')} in {counted(sources, 'file')}."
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
