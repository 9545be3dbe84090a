"""`genetree explain`: why an action is or is not hit. Nothing is run, recorded or used up."""

from __future__ import annotations

import argparse
import json
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from genes.checks.action_json import parse_action
from genes.checks.actions import (
    Action,
    Command,
    PlannedWrite,
    Read,
    Reply,
    Write,
    relative_path,
)
from genes.checks.context import Context, Event
from genes.checks.describe import describe
from genes.checks.explanation import why_not_hit
from genes.client.commands.output import local_time, plain
from genes.client.hooks import terminal
from genes.client.hooks.problems import Findings
from genes.client.remote.sync import current_view
from genes.client.storage.connection import Connection, require_connection
from genes.client.storage.conversation import all_conversations
from genes.client.storage.files import modified_at
from genes.client.worktree.content import read_content
from genes.language.plurals import counted
from learning.errors import InvalidInput

if TYPE_CHECKING:
    from genes.protocol.answers import ViewGene

OUTCOMES = {"deny": "denies it", "ask": "asks you first", "warn": "warns"}


def _gene_number(text: str) -> int:
    if not re.fullmatch(r"[Gg]?[0-9]{1,12}", text):
        raise argparse.ArgumentTypeError("name a gene as in G12")
    return int(text.lstrip("Gg"))


def _options(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="genetree explain",
        description="Say which guards hit an action, and why the others do not. Nothing is run.",
        epilog="Exit status: 0 with no hit, 1 with hits.",
    )
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("command", nargs="?", help='such as "git push --force"')
    action.add_argument("--write", metavar="PATH", help="writing this file, as it now is")
    action.add_argument("--read", metavar="PATH", help="reading this file")
    action.add_argument("--reply", metavar="TEXT", help="an agent's reply")
    action.add_argument("--action", metavar="JSON", help="any action, as for POST /checks")
    parser.add_argument("--gene", type=_gene_number, metavar="G12", help="explain this one only")
    options, extra = parser.parse_known_args(argv)
    if extra:
        parser.error(f'did not expect {extra[0]}. Put a command in quotes, as in "git push -f"')
    return options


def _latest_history(connection: Connection) -> list[Event]:
    """That of the conversation which last did something."""
    states = all_conversations(connection)
    latest = max(states, key=lambda state: modified_at(state.activity.path), default=None)
    return latest.history(connection.root, ends_are_reported=False) if latest else []


def _actions(options: argparse.Namespace, connection: Connection) -> Iterator[Action]:
    root = connection.root
    context = Context(root, history=lambda: _latest_history(connection))
    if options.command is not None:
        folder = relative_path(os.path.realpath(os.curdir), root) or ""
        yield Command(options.command, folder, context=context)
    elif options.reply is not None:
        yield Reply(options.reply)
    elif options.read is not None:
        yield Read(os.path.abspath(options.read), context=context)
    elif options.write is not None:
        yield PlannedWrite(os.path.abspath(options.write), context=context)
        if path := relative_path(os.path.realpath(options.write), root):
            yield Write(path, read_content(os.path.join(root, path)) or "", context=context)
    else:
        try:
            yield parse_action(json.loads(options.action))
        except (ValueError, RecursionError) as error:
            raise InvalidInput(f"--action is not valid JSON: {error}.") from None


def main(argv: list[str]) -> int:
    options = _options(argv)
    connection = require_connection(os.getcwd())
    genes = terminal.rules_in_force(connection, current_view(connection))
    findings = Findings()
    actions = list(_actions(options, connection))
    for action in actions:
        findings.add(terminal.explain(connection, action))
    hit = {problem.gene for problem in findings.problems}
    if options.gene is None:
        involved = hit | findings.ran | findings.unchecked.keys()
        shown = [gene for gene in genes if gene["id"] in involved or gene["paused_until"]]
    elif not (shown := [gene for gene in genes if gene["id"] == options.gene]):
        raise InvalidInput(f"G{options.gene} is not among the rules in force for you here.")
    for gene in sorted(shown, key=lambda gene: gene["id"] not in hit):
        print(*map(plain, _account(gene, findings, actions[-1])), sep="\n    ")
    if options.gene is None:
        others = sum(bool(gene["definition"]) for gene in genes if gene not in shown)
        unrelated = f"Not shown: {counted(others, 'guard')} on other things."
        if summary := ["No hit."] * (not hit) + [unrelated] * bool(others):
            print(*summary)
    return int(any(gene["id"] in hit for gene in shown))


def _account(gene: ViewGene, findings: Findings, action: Action) -> Iterator[str]:
    number, definition, reason = gene["id"], gene["definition"], ""
    problems = [problem for problem in findings.problems if problem.gene == number]
    if not definition:
        outcome = "is only told to the agent, and checks nothing"
    elif gene["paused_until"]:
        outcome = f"is paused until {local_time(gene['paused_until'])}"
    elif problems:
        outcome = "hits, and waits to be judged" if gene["held"] else OUTCOMES[problems[0].strength]
    elif number in findings.unchecked:
        outcome = f"could not check {findings.unchecked[number]}"
    else:
        outcome = "lets it pass"
        reason = why_not_hit(definition, action)
    yield f"G{number} {outcome}: {gene['sentence']}"
    yield from (f"Found: {problem}" for problem in dict.fromkeys(map(str, problems)))
    if reason:
        yield f"Why: {reason}."
    if definition:
        yield f"Guard: {describe(definition)}"
