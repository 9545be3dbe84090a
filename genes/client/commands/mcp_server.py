"""`genetree mcp`. The list of tools is fixed, so no generation breaks a prompt cache."""

import argparse
import inspect
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from genes.checks.reference import LANGUAGE_REFERENCE
from genes.client.commands import mcp_tools
from genes.language.origin import MARK
from genes.protocol import MCP_TOOLS
from learning.errors import GeneTreeError

READ_ONLY = ("read_backlog", "try_guard", "list_rules", "read_agenda")
INSTRUCTIONS = (
    "GeneTree keeps this project's rules. When the person corrects you in a way that should last, "
    "record it with propose_gene, quoting their words. Rules are named like G12."
)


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
    return f"{text}\n\n{LANGUAGE_REFERENCE}" if function is mcp_tools.propose_gene else text


def make_server() -> MCPServer:
    server = MCPServer(
        "genetree", instructions=INSTRUCTIONS, version=version("genetree"), log_level="WARNING"
    )
    for name in MCP_TOOLS:
        function = getattr(mcp_tools, name)
        server.add_tool(
            _as_tool(function),
            description=_description(function),
            annotations=ToolAnnotations(
                read_only_hint=name in READ_ONLY, destructive_hint=False, open_world_hint=False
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
