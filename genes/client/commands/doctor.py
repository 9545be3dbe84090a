"""`genetree doctor`: looks at each link between an agent and the server, and names the fix."""

from __future__ import annotations

import argparse
import os
import shutil
from collections.abc import Iterator

from genes.client.commands.output import local_time
from genes.client.hosts.base import Host, load_host
from genes.client.remote.server import (
    UNKNOWN_CHECKOUT,
    ServerRefused,
    ServerUnproven,
    ServerUnreachable,
)
from genes.client.remote.sync import sync
from genes.client.setup.installation import (
    INSTALLED_BY,
    Installation,
    installed_commands,
    installed_level,
    lists_mcp_server,
)
from genes.client.setup.layouts import CHECKOUT, layout_of
from genes.client.setup.local_server import local_url
from genes.client.setup.selftest import self_test
from genes.client.setup.switches import switched_off
from genes.client.storage import cache, files, outbox
from genes.client.storage.connection import Connection, find_connection, git_dir, machine_file
from genes.language.plurals import counted
from learning.errors import GeneTreeError

OK, NOTE, PROBLEM = "ok", "note", "problem"
RECONNECT = "Run `genetree connect`."
NOT_COVERED = (
    "This machine's connection does not cover this checkout. If you have joined its project since, "
    "or the project has gained its remote, run `genetree connect --machine` again."
)
LOW_SPACE = 10_000_000

Finding = tuple[str, str]


def main(argv: list[str]) -> int:
    argparse.ArgumentParser(
        prog="genetree doctor",
        description="Explain what is wrong with this checkout's set-up. Exits 1 on a problem.",
    ).parse_args(argv)
    healthy = True
    for level, text in _examine():
        print(f"{level:8}{text}", flush=True)
        healthy = healthy and level != PROBLEM
    return 0 if healthy else 1


def _examine() -> Iterator[Finding]:
    connection = find_connection(os.getcwd())
    if os.path.exists(machine_file()) and not (connection and connection.token):
        yield NOTE, NOT_COVERED
    if connection is None:
        yield PROBLEM, f"{os.getcwd()} is not connected to a project. {RECONNECT}"
        return
    yield OK, f"{connection.root} is connected to {connection.project_url}"
    if shutil.disk_usage(connection.folder).free < LOW_SPACE:
        yield PROBLEM, f"The disk that holds {connection.folder} is full. Free some space."
    if not git_dir(connection.root) or not shutil.which("git"):
        yield NOTE, "Without git and a repository, files that commands change are not checked."
    if connection.token:
        yield from _server(connection)
    else:
        yield NOTE, f"It runs from the committed rules, and nothing is sent. To teach: {RECONNECT}"
    yield _rules(connection)
    for name in connection.hosts:
        try:
            yield from _host(connection, load_host(name))
        except GeneTreeError as error:
            yield PROBLEM, str(error)


def _server(connection: Connection) -> Iterator[Finding]:
    try:
        exchange = sync(connection)
    except ServerUnreachable as error:
        advice = "Start it with `genetree serve`." if connection.local else "Check your network."
        if isinstance(error, ServerUnproven):
            advice = f"If GeneTree was installed afresh there, sign in again. {RECONNECT}"
        if connection.local and local_url() not in ("", connection.url):
            advice = f"It was last started at {local_url()}. {RECONNECT}"
        yield PROBLEM, f"{error} {advice}"
    except ServerRefused as error:
        cause = UNKNOWN_CHECKOUT if error.status == 401 else error
        yield PROBLEM, f"{cause} {RECONNECT}"
    else:
        yield OK, "The server answers and accepts the token."
        yield from ((NOTE, line) for line in exchange.notes.lines)
    if waiting := len(outbox.waiting(connection)):
        yield NOTE, f"Events that wait for the server: {waiting}."


def _rules(connection: Connection) -> Finding:
    view = cache.load_view(connection)
    if view is None:
        return PROBLEM, "No usable rules are cached. They arrive once the server answers."
    guards = sum(bool(gene["definition"]) for gene in view["genes"])
    counts = f"{counted(len(view['genes']), 'rule')}, {guards} with a guard"
    return OK, f"Generation {view['generation']} is cached ({counts})."


def _host(connection: Connection, host: Host) -> Iterator[Finding]:
    root = connection.root
    level = installed_level(root, host) or connection.source or CHECKOUT
    layout, fix = layout_of(host, root, level), f"Run `{INSTALLED_BY[level]}`."
    if switch := switched_off(host, root):
        yield PROBLEM, switch
    commands = installed_commands(root, host, level)
    if missing := [event for event in host.events if event not in commands]:
        yield PROBLEM, f"{layout.hooks.name} has no hook for {', '.join(missing)}. {fix}"
        return
    if Installation(root, level).add_hooks(host).changed:
        yield PROBLEM, f"{host.title}'s hooks are of another installation or version. {fix}"
    elif problem := self_test(root, host, level):
        yield PROBLEM, f"{host.title}'s hook fails its self-test: {problem}"
    else:
        yield OK, f"{host.title}'s hook passes its self-test."
    if not lists_mcp_server(layout.mcp):
        yield NOTE, f"{layout.mcp.name} does not list GeneTree's MCP server. {fix}"
    if seen := files.modified_at(connection.path("seen", host.name)):
        yield OK, f"{host.title} last sent a prompt on {local_time(seen)}."
    else:
        advice = host.first_use or "Start it in this folder, or restart it, and send a prompt."
        yield NOTE, f"{host.title} has not called a hook yet. {advice}"
