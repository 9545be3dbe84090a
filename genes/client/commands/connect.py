"""`genetree connect` and `genetree disconnect`."""

from __future__ import annotations

import argparse
import contextlib
import os
from urllib.parse import quote

from genes.client.commands import connect_machine
from genes.client.commands.options import (
    PRIVACY,
    add_host_option,
    chosen_hosts,
    project_name,
    server_address,
    server_url,
)
from genes.client.discovery import opt_out
from genes.client.hosts.base import Host
from genes.client.remote.server import request
from genes.client.remote.sync import sync
from genes.client.setup import signin
from genes.client.setup.installation import Installation, installed_level, uninstall
from genes.client.setup.layouts import layout_of
from genes.client.setup.leaving import leave, remove_state
from genes.client.setup.local_server import can_manage, local_url, run_on_local_server
from genes.client.setup.project_choice import last_project, remember_repository
from genes.client.setup.remotes import own_address
from genes.client.setup.selftest import report_line, self_test
from genes.client.setup.switches import switched_off
from genes.client.storage.connection import (
    Connection,
    checkout_key,
    find_connection,
    load_connection,
    state_folder,
)
from genes.client.worktree.exclude import is_ignored
from genes.client.worktree.git import checkout_root, worktrees
from genes.client.worktree.skill_files import write_skills
from learning.errors import GeneTreeError
from learning.home import home_dir


def _options(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="genetree connect",
        description="Connect this checkout's agents to a project. It is harmless to repeat.",
        epilog="With GENETREE_TOKEN set, that token is used instead of the browser.",
    )
    parser.add_argument("--url", type=server_address, help="default: the server on this machine")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument(
        "--project", type=project_name, help="default: the git remote's, or the folder's name"
    )
    scope.add_argument(
        "--machine",
        action="store_true",
        help="cover every checkout whose git remote belongs to one of your projects",
    )
    add_host_option(parser)
    return parser.parse_args(argv)


def connect(argv: list[str]) -> int:
    options = _options(argv)
    if options.machine:
        return connect_machine.connect(options)
    root = _root()
    old = _existing(root)
    known_hosts = old.hosts if old and not old.source else []
    hosts = chosen_hosts(options.host or known_hosts)
    installation = Installation(root)
    for host in hosts:
        installation.add(host)
    connection, person = _connection(root, options, old)
    connection.hosts = sorted({*known_hosts, *(host.name for host in hosts)})
    connection.save()
    installation.save()
    _record_repository(connection)
    exchange = sync(connection)
    assert exchange.view
    write_skills(root, connection.hosts, exchange.view["skills"], exchange.notes)
    print(f"Connected {root} to {connection.project_url} as {person}.")
    print(
        f"Rules in force for you: {len(exchange.view['genes'])}.", *exchange.notes.lines, sep="\n"
    )
    print(f"\n{PRIVACY}\n")
    if not checkout_root(root):
        print("This is not a git checkout, so files that shell commands change are not checked.")
    passed = [_test(root, host) for host in hosts]
    return 0 if all(passed) else 1


def _root() -> str:
    root = checkout_root(os.getcwd()) or os.path.realpath(os.getcwd())
    if os.path.realpath(os.path.expanduser("~")) == root:
        raise GeneTreeError(
            "Run this in a project's checkout, not in your home folder, or add --machine."
        )
    home = os.path.realpath(home_dir())
    inside = os.path.join(home, "").startswith(os.path.join(root, "")) and checkout_root(root)
    if inside and not is_ignored(root, os.path.join(home, "client")):
        raise GeneTreeError(
            f"GENETREE_HOME ({home}) is inside this checkout, so the token could be committed. "
            "Move it, or have git ignore it."
        )
    return root


def _existing(root: str) -> Connection | None:
    with contextlib.suppress(GeneTreeError):  # A damaged one is replaced.
        return load_connection(root)
    return None


def _connection(
    root: str, options: argparse.Namespace, old: Connection | None
) -> tuple[Connection, str]:
    token = signin.given_token()
    if old and old.local and local_url():
        old.url = local_url()  # The server may have been started on another port.
    last_url, last_name = _last_choice(root, old)
    url = server_url(options.url or last_url)
    project = options.project or (last_name if last_url == url else None)
    same = old if old and (old.url, old.project) == (url, project) else None
    if same and not same.source and (person := _still_signed_in(same, token)):
        return same, person
    grant = signin.sign_in(url, root, project, token)
    if old and grant.project != old.project:
        with contextlib.suppress(GeneTreeError):  # It stays if teammates may depend on it.
            request(old, "DELETE", f"/remotes?address={quote(own_address(root))}")
    # What was queued under a token that has lapsed goes up with the new one.
    renewed = same and grant.project == same.project and not _still_signed_in(same, "")
    if old and not renewed:
        for line in leave(old):
            print(line)
    connection = Connection(
        root,
        state_folder(root),
        url=url,
        project=grant.project,
        token=grant.token,
        checkout=old.checkout if old and not old.source else checkout_key(root),
        borrowed_token=grant.borrowed,
        local=url == local_url(),
    )
    return connection, grant.person


def _last_choice(root: str, old: Connection | None) -> tuple[str, str]:
    """The server and the project. What `connect` chose comes before what a set-up led to."""
    if old and not old.source:
        return old.url, old.project
    return last_project(root) or ((old.url, old.project) if old else ("", ""))


def _still_signed_in(connection: Connection, given_token: str) -> str:
    """The person, if the stored token works and no token of someone else's was given."""
    stored = connection.token and signin.identify(connection.url, connection.token)
    given = signin.identify(connection.url, given_token) if given_token else stored
    return stored["person"] if stored and given and stored["person"] == given["person"] else ""


def _record_repository(connection: Connection) -> None:
    root = connection.root
    remember_repository(connection.url, connection.project, root)
    # A checkout that was still signed in has not offered it, and a personal token counts for more.
    token = signin.given_token() or connection.token
    signin.offer_remote(connection.url, token, connection.project, root)
    if can_manage(connection.url):
        run_on_local_server("repository", connection.project, root, "--if-unset")


def _test(root: str, host: Host) -> bool:
    problem = switched_off(host, root) or self_test(root, host, installed_level(root, host))
    place = layout_of(host, root).hooks
    print(report_line(host, place.name if place.root == root else place.path, problem))
    return not problem


def disconnect(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="genetree disconnect",
        description="Remove GeneTree's hooks, MCP server, skills, cache and token from this "
        "checkout and its worktrees. The project and its genes stay.",
    )
    parser.add_argument("--machine", action="store_true", help="undo `connect --machine`")
    if parser.parse_args(argv).machine:
        return connect_machine.disconnect()
    connection = None
    with contextlib.suppress(GeneTreeError):  # A damaged one is removed all the same.
        connection = find_connection(os.getcwd())
    root = connection.root if connection else checkout_root(os.getcwd()) or os.getcwd()
    removed = uninstall(worktrees(root))
    for line in leave(connection) if connection else ():
        print(line)
    remove_state(root, state_folder(root))
    removed = opt_out(root) or removed
    print(f"Disconnected {root}." if connection or removed else f"{root} was not connected.")
    return 0
