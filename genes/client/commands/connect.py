"""`genetree connect` and `genetree disconnect`."""

from __future__ import annotations

import argparse
import contextlib
import os
import re
import shutil
from urllib.parse import urlsplit

from genes.client.hosts.base import HOST_NAMES, Host, load_host
from genes.client.remote.server import is_loopback
from genes.client.remote.sync import sync
from genes.client.setup import signin
from genes.client.setup.installation import Installation, hook_command, uninstall
from genes.client.setup.selftest import self_test
from genes.client.storage import files, outbox
from genes.client.storage.connection import (
    Connection,
    find_connection,
    load_connection,
    state_folder,
)
from genes.client.storage.notes import Notes
from genes.client.worktree.git import checkout_root, git, worktrees
from genes.client.worktree.skill_files import write_skills
from learning.errors import GeneTreeError
from learning.home import home_dir

PRIVACY = (
    "Your prompts go to the server with secrets redacted, and only you can read them there.\n"
    "Teammates see the sentence that a gene quotes. Short redacted excerpts of hits, replies,\n"
    "diffs and commands are sent too, to judge whether the rules were followed."
)


def _address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        raise argparse.ArgumentTypeError("give an address such as https://genetree.example.com")
    return f"{parts.scheme}://{parts.netloc}{parts.path}".rstrip("/")


def _slug(text: str) -> str:
    if not re.fullmatch(signin.SLUG, text):
        raise argparse.ArgumentTypeError("use up to 64 lower-case letters, digits, - and _")
    return text


def _options(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="genetree connect",
        description="Connect this checkout's agents to a project. It is harmless to repeat.",
        epilog="With GENETREE_TOKEN set, that token is used instead of the browser.",
    )
    parser.add_argument("--url", type=_address, help="default: the server on this machine")
    parser.add_argument("--project", type=_slug, help="default: named after the folder")
    parser.add_argument(
        "--host", action="append", choices=HOST_NAMES, help="repeatable; default: those installed"
    )
    return parser.parse_args(argv)


def connect(argv: list[str]) -> int:
    options = _options(argv)
    root = _root()
    old = _existing(root)
    hosts = _hosts(options.host, old)
    installation = Installation(root)
    for host in hosts:
        installation.add(host)
    connection, person = _connection(root, options, old)
    connection.hosts = sorted({*(old.hosts if old else ()), *(host.name for host in hosts)})
    connection.save()
    installation.save()
    signin.remember_repository(connection.url, connection.project, root)
    if connection.url == signin.local_url():
        signin.run_on_local_server("repository", connection.project, root, "--if-unset")
    exchange = sync(connection)
    assert exchange.view
    write_skills(root, connection.hosts, exchange.view["skills"], exchange.notes)
    print(f"Connected {root} to {connection.project_url} as {person}.")
    print(
        f"Rules in force for you: {len(exchange.view['genes'])}.", *exchange.notes.lines, sep="\n"
    )
    print(f"\n{PRIVACY}\n")
    _warn(connection, installation)
    passed = [_test(root, host) for host in hosts]
    return 0 if all(passed) else 1


def _root() -> str:
    root = checkout_root(os.getcwd()) or os.path.realpath(os.getcwd())
    if os.path.realpath(os.path.expanduser("~")) == root:
        raise GeneTreeError("Run this in a project's checkout, not in your home folder.")
    home = os.path.realpath(home_dir())
    if os.path.join(home, "").startswith(os.path.join(root, "")) and checkout_root(root):
        try:
            git(root, "check-ignore", "--quiet", os.path.join(home, "client"))
        except GeneTreeError:
            raise GeneTreeError(
                f"GENETREE_HOME ({home}) is inside this checkout, so the token could be committed. "
                "Move it, or have git ignore it."
            ) from None
    return root


def _existing(root: str) -> Connection | None:
    with contextlib.suppress(GeneTreeError):  # A damaged one is replaced.
        return load_connection(root)
    return None


def _hosts(named: list[str] | None, old: Connection | None) -> list[Host]:
    hosts = [load_host(name) for name in HOST_NAMES]
    names = named or (old and old.hosts)
    detected = (host.name for host in hosts if any(map(shutil.which, host.programs)))
    wanted = names or list(detected) or ["claude"]
    return [host for host in hosts if host.name in wanted]


def _connection(
    root: str, options: argparse.Namespace, old: Connection | None
) -> tuple[Connection, str]:
    local, token = signin.local_url(), os.environ.get("GENETREE_TOKEN", "").strip()
    if not re.fullmatch(r"[!-~]*", token):
        raise GeneTreeError("GENETREE_TOKEN holds something other than one token.")
    if old and old.local and local:
        old.url = local  # The server may have been started on another port.
    url = options.url or (old.url if old else local)
    if url.replace("://localhost:", "://127.0.0.1:") == local:
        url = local
    if not url:
        raise GeneTreeError(
            "No server runs on this machine. Start one with `genetree serve`, or name your "
            "team's with --url."
        )
    project = options.project or (old.project if old and old.url == url else None)
    same = old if old and (old.url, old.project) == (url, project) else None
    if same and (person := _still_signed_in(same, token)):
        return same, person
    grant = signin.sign_in(url, root, project, token)
    if old and not (same and grant.project == same.project and not _still_signed_in(same, "")):
        _leave(old)
    connection = Connection(
        root,
        state_folder(root),
        url=url,
        project=grant.project,
        token=grant.token,
        checkout=files.unique_id(),
        borrowed_token=grant.borrowed,
        local=url == local,
    )
    return connection, grant.person


def _still_signed_in(connection: Connection, given_token: str) -> str:
    """The person, if the stored token works and no token of someone else's was given."""
    stored = signin.identify(connection.url, connection.token)
    given = signin.identify(connection.url, given_token) if given_token else stored
    return stored["person"] if stored and given and stored["person"] == given["person"] else ""


def _leave(connection: Connection) -> None:
    """Nothing of one project may reach the next: not its queue, its cache or its skills."""
    if outbox.waiting(connection):
        with contextlib.suppress(GeneTreeError):
            sync(connection)
    if unsent := len(outbox.waiting(connection)):
        print(f"{connection.url} did not take {unsent} queued events; they are dropped.")
    if not connection.borrowed_token and not signin.revoke(connection.url, connection.token):
        print(f"{connection.url} does not answer, so revoke this checkout's token there yourself.")
    for root in worktrees(connection.root):
        write_skills(root, (), (), Notes())
    shutil.rmtree(connection.folder)


def _warn(connection: Connection, installation: Installation) -> None:
    if connection.url.startswith("http:") and not is_loopback(connection.url):
        print("Warning: this address is not https, so prompts and the token travel unencrypted.")
    if not checkout_root(connection.root):
        print("This is not a git checkout, so files that shell commands change are not checked.")
    elif tracked := git(connection.root, "ls-files", "--", *installation.files).split():
        print(f"Do not commit GeneTree's entries in {', '.join(tracked)}: their paths are yours.")


def _test(root: str, host: Host) -> bool:
    problem = self_test(root, hook_command(host))
    outcome = f"FAILED: {problem}" if problem else "passed"
    print(f"{host.title}: hooks in {host.hooks_file}, self-test {outcome}.")
    if host.first_use:
        print(f"  {host.first_use}")
    return not problem


def disconnect(argv: list[str]) -> int:
    argparse.ArgumentParser(
        prog="genetree disconnect",
        description="Remove GeneTree's hooks, MCP server, skills, cache and token from this "
        "checkout and its worktrees. The project and its genes stay.",
    ).parse_args(argv)
    connection = None
    with contextlib.suppress(GeneTreeError):  # A damaged one is removed all the same.
        connection = find_connection(os.getcwd())
    root = connection.root if connection else checkout_root(os.getcwd()) or os.getcwd()
    removed = uninstall(worktrees(root))
    if connection:
        _leave(connection)
    else:
        write_skills(root, (), (), Notes())
        shutil.rmtree(state_folder(root), ignore_errors=True)
    print(f"Disconnected {root}." if connection or removed else f"{root} was not connected.")
    return 0
