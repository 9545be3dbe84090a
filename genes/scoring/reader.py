"""An agent in the loop: what it would be shown, and its tool calls played back."""

import asyncio
import json
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import chdir, contextmanager
from pathlib import Path
from threading import Thread
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, make_server
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.handlers.wsgi import WSGIHandler
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent

from genes.client.commands import mcp_server
from genes.client.storage.connection import Connection, state_folder
from genes.scoring.cases import Answer, ToolCall
from genes.scoring.simulation import Outcome, Simulation, with_progress
from learning.accounts.tokens import create_token
from learning.errors import InvalidInput
from learning.jobs import run_due_jobs
from learning.models import Project


def write_prompts(invited: Mapping[str, Outcome], folder: Path) -> None:
    """In the order of their ids, which say nothing of a case's label."""
    tools = asyncio.run(mcp_server.make_server().list_tools())
    listed = [tool.model_dump(include={"name", "description", "input_schema"}) for tool in tools]
    folder.mkdir(parents=True, exist_ok=True)
    offered = {"instructions": mcp_server.INSTRUCTIONS, "tools": listed}
    (folder / "tools.json").write_text(json.dumps(offered, indent=1, ensure_ascii=False), "utf-8")
    prompts = (
        {"id": key, "previous": each.previous, "message": each.text, "note": each.invitation}
        for key, each in sorted(invited.items())
    )
    write_lines(folder / "conversations.jsonl", prompts)


def write_lines(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    path.write_text("".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows), "utf-8")


def play_back(invited: Mapping[str, Outcome], answers: list[Answer]) -> list[dict[str, Any]]:
    """Makes each call through the MCP server and the API. Returns what each answer led to."""
    _require_one_each(invited, answers)
    tools, transcript = mcp_server.make_server(), []
    calling = [answer for answer in answers if answer.calls]
    for answer in with_progress(calling, "answers"):
        simulation = invited[answer.id].simulation
        with _serving(simulation.project) as url, _checkout() as root:
            _connect(root, url, simulation)
            results = [_call(tools, call) for call in answer.calls]
        simulation.settle()
        sentences = [gene.sentence for gene in simulation.genes() if not gene.ended]
        transcript.append({"id": answer.id, "results": results, "sentences": sentences})
    return transcript


def _require_one_each(invited: Mapping[str, Outcome], answers: list[Answer]) -> None:
    """A conversation that the reader skipped would count as one that it found no rule in."""
    answered = {answer.id for answer in answers}
    if unknown := sorted(answered - invited.keys()):
        raise InvalidInput(f"No conversation has the id {unknown[0]}. Write the prompts again.")
    if missing := sorted(invited.keys() - answered):
        raise InvalidInput(f"Conversations with no answer: {len(missing):,}, such as {missing[0]}.")
    if len(answered) < len(answers):
        raise InvalidInput("A conversation is answered twice. Put all its calls on one line.")


def _call(tools: MCPServer, call: ToolCall) -> str:
    try:
        result = asyncio.run(tools.call_tool(call.tool, call.arguments))
    except ToolError as refusal:
        return str(refusal)
    assert isinstance(result, CallToolResult)
    return "".join(part.text for part in result.content if isinstance(part, TextContent))


@contextmanager
def _checkout() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="genetree-reader-") as folder, chdir(folder):
        subprocess.run(["git", "init", "--quiet"], check=True)
        yield str(Path.cwd())


def _connect(root: str, url: str, simulation: Simulation) -> None:
    token = create_token(simulation.teacher, "reader", simulation.project)
    slug = simulation.project.slug
    Connection(root, state_folder(root), url=url, project=slug, token=token, checkout=slug).save()


class _SilentHandler(WSGIRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def _serving(project: Project) -> Iterator[str]:
    """The API on a loopback port. It does a project's jobs before each request, as its worker."""
    django = WSGIHandler()

    def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        run_due_jobs(project)
        return django(environ, start_response)

    with make_server("127.0.0.1", 0, application, handler_class=_SilentHandler) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
