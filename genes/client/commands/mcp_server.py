"""`genetree mcp`: the agent's tools. The list is fixed, so no generation breaks a prompt cache."""
# The SDK publishes these defaults in the schemas, and nothing changes them.
# ruff: noqa: B006

import argparse
import inspect
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from genes.checks.definition import validate_definition
from genes.checks.describe import describe
from genes.checks.reference import LANGUAGE_REFERENCE
from genes.checks.samples import sample_objections
from genes.client.remote.server import ServerUnreachable, await_settled, request
from genes.client.remote.sync import current_view, sync
from genes.client.storage.connection import Connection, require_connection
from genes.language.draft import Json, Kind
from genes.language.origin import MARK
from genes.language.ranking import rank
from learning.errors import GeneTreeError

# Hosts give a tool call a minute at most.
GATE_WAIT_SECONDS = 40
LISTED_CHARACTERS = 20_000
GATE_NAMES = {1: "program checks", 2: "diff review", 3: "real execution"}
INSTRUCTIONS = (
    "GeneTree keeps this project's rules. When the person corrects you in a way that should last, "
    "record it with propose_gene, quoting their words."
)

Violating = Annotated[list[Json], Field(description="Sample actions that the guard must hit.")]
Compliant = Annotated[list[Json], Field(description="Near misses that it must let through.")]


def propose_gene(
    kind: Kind,
    sentence: Annotated[str, Field(description="The rule in one line, in the person's language.")],
    quote: Annotated[str, Field(description="The person's own words, copied exactly.")] = "",
    text: Annotated[str, Field(description="Details that do not fit in the sentence.")] = "",
    definition: Annotated[Json, Field(description=LANGUAGE_REFERENCE)] = {},
    violating: Violating = [],
    compliant: Compliant = [],
    cadence: Annotated[str, Field(description='For a schedule: cron, such as "0 9 * * 1".')] = "",
    incident: Annotated[Json, Field(description="Your action that was corrected.")] = {},
) -> str:
    """Record one lasting rule, and get the verdict of GeneTree's gates on it.

    Use it when the person states a rule or corrects you in a way that should outlast this task,
    and not for one-off instructions. One call is one requirement. Copy their words into `quote`:
    without them it counts as your own conclusion, and may wait for an admin.

    Choose the strongest kind that fits:
    - guard: a program can decide it from a file write, a shell command or a reply. Give
      `definition`, and at least two `violating` and two `compliant` samples.
    - tool: the same, when only Python code can decide it.
    - skill: how work is done. Also choose this when unsure: a wrong guard is worse than none.
    - schedule: a recurring duty. Give `cadence`.
    - lesson: a fact or a taste.

    `sentence` is the rule in one line, and `incident` your own action that was corrected, in the
    form of a sample. The guard language follows. If it is cut short here, it is whole in the
    description of `definition`, and try_guard with no arguments returns it.
    """
    connection = _connection()
    # The quoted message may still be in this checkout's queue.
    sync(connection)
    proposal = {
        "kind": kind,
        "sentence": sentence,
        "quote": quote,
        "text": text,
        "definition": definition or None,
        "violating": violating,
        "compliant": compliant,
        "cadence": cadence,
        "incident": incident or None,
    }
    gene = _await_gates(connection, request(connection, "POST", "proposals", proposal))
    return _verdict(gene)


def _await_gates(connection: Connection, gene: Json) -> Json:
    deadline = time.monotonic() + GATE_WAIT_SECONDS
    # The proposal is stored, so an error now would only make the agent send it twice.
    with suppress(ServerUnreachable):
        gene = await_settled(connection, f"genes/{gene['id']}", deadline)
        sync(connection)
    return gene


def _verdict(gene: Json) -> str:
    name, reason = f"Gene {gene['id']}", gene["reason"].rstrip(".")
    if not gene["settled"]:
        headline = f"{name} is stored and still being verified. Do not propose it again."
    elif gene["state"] == "did_not_pass":
        headline = f"{name} did not pass. Answer the objections below and propose it again."
    elif gene["state"] == "retired":
        headline = f"{name} is not needed. {reason}."
    elif gene["waiting"]:
        headline = f"{name} passed the gates but is not in force. {reason}."
    else:
        headline = f"{name} passed the gates and is {gene['state'].replace('_', ' ')}."
    lines = [headline]
    for gate in gene["gates"]:
        number, outcome = gate["number"], gate["outcome"].replace("_", " ")
        lines.append(f"Gate {number}, {GATE_NAMES[number]}: {outcome}. {gate['detail']}")
    if gene["state"] == "did_not_pass" and reason not in "\n".join(lines):
        lines.append(f"{reason}.")
    if not gene["quotes"]:
        lines.append("It quotes no recent message of the person, so it is your own conclusion.")
    return "\n".join([*lines, gene["url"]])


def try_guard(
    definition: Annotated[Json, Field(description="A guard, as for propose_gene.")] = {},
    violating: Violating = [],
    compliant: Compliant = [],
) -> str:
    """Test a guard on sample actions, as the first gate will. Nothing is stored or sent, and
    sample commands are only read, never run. With no arguments, it returns the whole reference of
    the guard language.
    """
    if not definition:
        return LANGUAGE_REFERENCE
    if objections := sample_objections(definition, violating, compliant):
        return "\n".join(["The guard would not pass:", *(f"- {line}" for line in objections)])
    meaning = describe(validate_definition(definition))
    return f"The guard gets every sample right. What it does: {meaning}"


def list_rules(
    about: Annotated[str, Field(description="A topic; the most relevant rules come first.")] = "",
) -> str:
    """List the rules in force for this person in this project."""
    genes = current_view(_connection())["genes"]
    lines, room = [f"Rules in force: {len(genes)}."], LISTED_CHARACTERS
    for shown, index in enumerate(rank(about, [gene["sentence"] for gene in genes])):
        gene = genes[index]
        line = f"- {gene['id']} ({gene['kind']}): {gene['sentence']}\n{gene['text']}".strip()
        room -= len(line)
        if room < 0:
            lines.append(f"{len(genes) - shown} more are left out. Name a topic in `about`.")
            break
        lines.append(line)
    return "\n".join(lines)


def read_agenda() -> str:
    """List what waits for an agent: due duties, accepted fixes and recorded commitments."""
    items = request(_connection(), "GET", "agenda?limit=1000")["items"]
    lines = [f"- {item['id']} ({item['kind']}): {item['text']}" for item in items]
    return "\n".join([f"Items on the agenda: {len(items)}.", *lines])


def record_commitment(text: str) -> str:
    """Put work that you promised to do later on the agenda, for a later conversation to see."""
    item = request(_connection(), "POST", "agenda", {"text": text})
    return f"It is item {item['id']} on the agenda."


def finish_agenda_item(item: Annotated[int, Field(description="Its id on the agenda.")]) -> str:
    """Take an item off the agenda, once its work is done."""
    request(_connection(), "POST", f"agenda/{item}/done")
    return f"Item {item} is done."


def _connection() -> Connection:
    """Looked up at each call, so the tools work as soon as the checkout is connected."""
    return require_connection(os.getcwd())


def _as_tool(function: Callable[..., str]) -> Callable[..., str]:
    @wraps(function)
    def tool(**arguments: Any) -> str:
        try:
            # The mark keeps our own words from being taken for the person's.
            return f"{MARK} {function(**arguments)}"
        except GeneTreeError as error:
            raise ToolError(f"{MARK} {error}") from None

    return tool


def _description(function: Callable[..., str]) -> str:
    """Codex strips a long schema and a host may cut a long description, so both teach guards."""
    text = inspect.getdoc(function) or ""
    return f"{text}\n\n{LANGUAGE_REFERENCE}" if function is propose_gene else text


def make_server() -> MCPServer:
    server = MCPServer(
        "genetree", instructions=INSTRUCTIONS, version=version("genetree"), log_level="WARNING"
    )
    reading: list[Callable[..., str]] = [try_guard, list_rules, read_agenda]
    writing: list[Callable[..., str]] = [propose_gene, record_commitment, finish_agenda_item]
    for function in writing + reading:
        server.add_tool(
            _as_tool(function),
            description=_description(function),
            annotations=ToolAnnotations(
                read_only_hint=function in reading, destructive_hint=False, open_world_hint=False
            ),
            structured_output=False,
        )
    return server


def main(argv: list[str]) -> int:
    argparse.ArgumentParser(
        prog="genetree mcp",
        description="Serve GeneTree's tools over stdio. `genetree connect` registers this command.",
    ).parse_args(argv)
    make_server().run()
    return 0
