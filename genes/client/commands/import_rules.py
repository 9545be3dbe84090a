"""`genetree import-rules`: sends the lines of rule files for review, and past corrections too."""

import argparse
import codecs
import os
from pathlib import Path
from typing import Any

from genes.client.commands.output import plain
from genes.client.commands.past_corrections import find_corrections, suggest
from genes.client.commands.rule_files import RuleFile, find_rule_files
from genes.client.remote.server import request
from genes.client.storage.connection import Connection, require_connection
from genes.client.worktree.git import checkout_root, worktrees
from genes.language.plurals import counted
from genes.language.rule_files import rules_in
from genes.protocol import MAX_IMPORTED_LINES
from learning.errors import GeneTreeError


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    connection = None if options.dry_run else require_connection(os.getcwd())
    root = connection.root if connection else checkout_root(os.getcwd()) or os.getcwd()
    files = find_rule_files(Path(root), options.paths, options.encoding)
    lines = [
        {"file": file.name, "text": text, "paths": file.paths, "personal": file.personal}
        for file in files
        for text in rules_in(file.markdown)
    ]
    corrections = find_corrections(worktrees(root)) if options.transcripts else []
    if connection is None:
        for shown in *map(_described, lines), *(f"{c.source.name}: {c.text}" for c in corrections):
            print(plain(shown))
    else:
        if news := _send(connection, files, lines, complete=not options.paths):
            print(news)
        if corrections:
            print(suggest(connection, corrections))
    if not (lines or corrections):
        hint = "" if options.transcripts else " Name a file, or add --transcripts."
        print(f"No rules found.{hint}")
    return 0


def _described(line: dict[str, Any]) -> str:
    scope = f" [{', '.join(line['paths'])}]" if line["paths"] else ""
    return f"{line['file']}{scope}: {line['text']}"


def _send(
    connection: Connection, files: list[RuleFile], lines: list[dict[str, Any]], *, complete: bool
) -> str:
    """Sent even with no line, since a line that has left its file is news too."""
    if len(lines) > MAX_IMPORTED_LINES:
        raise GeneTreeError(
            f"That is {len(lines):,} lines, and one import takes {MAX_IMPORTED_LINES:,}. "
            "Nothing was sent. Name fewer files or folders at a time."
        )
    body = {"files": [file.name for file in files], "complete": complete, "lines": lines}
    answer = request(connection, "POST", "rule-imports", body)
    news = [f"Found {counted(len(lines), 'line')} in {counted(len(files), 'file')}."] * bool(lines)
    if answer["waiting"]:
        news.append(f"Choose among the {answer['waiting']:,} that wait: {answer['url']}")
    elif lines:
        news.append("All have been decided before.")
    if answer["removed"]:
        news.append(f"Gone from the files, and offered for retirement: {answer['removed']:,}.")
    return " ".join(news)


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise argparse.ArgumentTypeError(f"there is no encoding {name}") from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="genetree import-rules",
        description="Bring in the rules of AGENTS.md, CLAUDE.md and the other hosts' rule files. "
        "Nothing comes into force until someone chooses it on the review page.",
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
    parser.add_argument(
        "--encoding", type=_encoding, default="utf-8-sig", help="of the files (default: UTF-8)"
    )
    parser.add_argument("--dry-run", action="store_true", help="print the rules; send nothing")
    return parser
