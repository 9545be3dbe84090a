"""`genetree explain`: why an action is or is not hit. The action is never carried out."""

import argparse
import json
import os
import shlex
import sys
from typing import Any

from genes.checks import actions
from genes.checks.actions import Action, Write
from genes.checks.compiled import compile_checks
from genes.checks.context import NO_CONTEXT, Context
from genes.checks.describe import describe
from genes.checks.engine import Hit, Verdict, run_checks
from genes.checks.explanation import why_not_hit
from genes.checks.git import read_texts
from genes.checks.scan import read_file
from genes.client.commands.check import report
from genes.client.commands.check.guards import add_guard_options, guards_for, path_in_checkout
from genes.client.worktree.git import checkout_root
from genes.language.plurals import counted
from learning.errors import GeneTreeError

_OUTCOMES = {"deny": "Denied", "ask": "Asks first", "warn": "Warns"}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="genetree explain",
        description="Say why an action is or is not hit. Nothing is run or written.",
        epilog="Exit status: 0 with no hit, 1 with hits, 2 if the check could not be made.",
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--write", metavar="PATH", help="this file as it stands, against HEAD")
    what.add_argument("--read", metavar="PATH", help="reading this file")
    what.add_argument("--reply", metavar="TEXT", help="this reply")
    what.add_argument("--fetch", metavar="URL", help="fetching this address")
    what.add_argument("--action", metavar="JSON", help="any action, written as a sample is")
    parser.add_argument("--content", metavar="TEXT", help="with --write: write this instead")
    parser.add_argument("--gene", metavar="G12", help="only this guard")
    add_guard_options(parser)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="a command; quote a chain")
    return parser


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    action = _action(options, checkout_root(os.getcwd()) or os.getcwd())
    genes = guards_for(options)["genes"]
    if options.gene:
        genes = [
            gene for gene in genes if f"G{gene['id']}" == f"G{options.gene.upper().lstrip('G')}"
        ]
        if not genes:
            raise GeneTreeError(f"{options.gene} is no guard in force here. See `genetree rules`.")
    tried = [(gene, run_checks(compile_checks({0: gene["definition"]}), action)) for gene in genes]
    tried.sort(key=lambda pair: (not pair[1].hits, not pair[1].unchecked))
    answers = [(gene, _answer(gene, action, verdict)) for gene, verdict in tried]
    shown = [pair for pair in answers if options.gene or _is_telling(pair[1])]
    lines = [line for gene, answer in shown for line in _paragraph(gene, answer)]
    if rest := len(answers) - len(shown):
        lines.append(f"{counted(rest, 'guard')} found nothing in it. For one's reason, add --gene.")
    report.write_out(report.printable(lines or ["No guard is in force here."]))
    return 1 if any(verdict.hits for _, verdict in tried) else 0


def _action(options: argparse.Namespace, root: str) -> Action:
    words = options.command[options.command[:1] == ["--"] :]
    named = [each for each in (options.write, options.read, options.reply, options.fetch) if each]
    if len(named) + bool(options.action) + bool(words) != 1:
        raise GeneTreeError("Give one action, such as: genetree explain git push --force")
    if options.action:
        action = actions.parse_action(_json(options.action))
    elif options.write:
        action = _write(path_in_checkout(options.write, root), options.content, root)
    elif words:
        folder = os.path.relpath(os.getcwd(), root)
        action = actions.Command(words[0] if len(words) == 1 else shlex.join(words), folder)
    elif options.read:
        action = actions.Read(os.path.abspath(options.read))
    else:
        action = actions.Reply(options.reply) if options.reply else actions.Fetch(options.fetch)
    if action.context is NO_CONTEXT:
        action.context = Context(root)
    return action


def _json(text: str) -> Any:
    try:
        return json.loads(sys.stdin.read() if text == "-" else text)
    except (ValueError, RecursionError) as error:
        raise GeneTreeError(f"--action is not valid JSON: {error}.") from None


def _write(path: str, content: str | None, root: str) -> Write:
    current = read_file(root, path)
    if content is not None:
        return Write(path, content, current)
    before = read_texts(root, [f"HEAD:{path}"]).get(f"HEAD:{path}")
    if current is None and before is None:
        raise GeneTreeError(f"There is no file {path}. Give its text with --content.")
    return Write(path, current, before)


def _answer(gene: dict[str, Any], action: Action, verdict: Verdict) -> list[str]:
    if verdict.hits:
        return [_hit_line(hit, gene["sentence"]) for hit in verdict.hits]
    if verdict.unchecked:
        return [f"Not checked: {verdict.unchecked[0]}."]
    return [f"Not hit: {why_not_hit(gene['definition'], action, verdict)}."]


def _is_telling(answer: list[str]) -> bool:
    return not answer[0].startswith("Not hit") or "but for" in answer[0] or "not new" in answer[0]


def _hit_line(hit: Hit, sentence: str) -> str:
    shown = report.shown(hit, sentence)
    place = f"{hit.path}:{hit.line}: " if hit.path and hit.line else ""
    found = " ".join(filter(None, [shown["excerpt"], shown["detail"] and f"({shown['detail']})"]))
    return f"{_OUTCOMES[hit.strength]}: {place}{found}"


def _paragraph(gene: dict[str, Any], answer: list[str]) -> list[str]:
    body = [*answer, describe(gene["definition"])]
    return [f"G{gene['id']} {gene['sentence']}", *(f"    {line}" for line in body), ""]
