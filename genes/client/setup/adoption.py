"""Connects a checkout that nobody connected by hand: by its git remote, or its committed set-up."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from genes.checks.git import read_blobs
from genes.client.hosts.base import HOST_NAMES
from genes.client.remote.sync import HOOK_TIMEOUT, Exchange
from genes.client.setup.exports import parse_export, settings_in
from genes.client.setup.leaving import leave
from genes.client.setup.local_server import local_url
from genes.client.setup.machine import Machine
from genes.client.setup.remotes import remotes_of
from genes.client.storage import cache, files
from genes.client.storage.connection import (
    SETUP_FILE,
    Connection,
    checkout_key,
    load_connection,
    state_folder,
)
from genes.client.storage.notes import Notes
from genes.client.worktree.git import worktrees
from learning.errors import GeneTreeError

if TYPE_CHECKING:
    from genes.client.setup.exports import Export
    from genes.protocol.answers import View

AGENT_TOKEN_PREFIX = "gta_"


def adopt(root: str, notes: Notes) -> None:
    """Makes, changes or ends the checkout's connection, to fit what now leads to a project."""
    old = load_connection(root)
    if old and not old.source:
        return  # What the person has connected by hand is theirs to change.
    # Worktrees share a connection, so one on a branch without the set-up must not end it.
    committed = next(filter(None, map(read_setup, dict.fromkeys([root, *worktrees(root)]))), None)
    new = _by_remote(root, old)
    if committed and not new:
        new = _by_setup(root, committed[0], old, notes)
    if old and (not new or (new.url, new.project) != (old.url, old.project)):
        for line in leave(old):
            notes.tell(line)
    if new is None:
        return
    new.save()
    cached = cache.load_view(new)
    # What the server said is kept, since it is newer and holds the person's own rules.
    fetched = new.token and cached and cached["person"]
    if committed and committed[1]["project"] == new.project and not fetched:
        cache.store_view(new, committed[1])
    if new.token and cached is None:
        exchange = Exchange(new, notes=notes)
        exchange.timeout = HOOK_TIMEOUT
        exchange.attempt()


def read_setup(root: str) -> tuple[Export, View] | None:
    """As committed, so that an agent's edit of the file loosens nothing."""
    (committed,) = read_blobs(root, [f"HEAD:{SETUP_FILE}"]).values()
    committed = committed or files.read_bytes(os.path.join(root, SETUP_FILE))
    return parse_export(SETUP_FILE, committed) if committed else None


def _connection(
    root: str, source: str, url: str, project: str, token: str, hosts: list[str]
) -> Connection:
    return Connection(
        root,
        state_folder(root),
        url=url,
        project=project,
        token=token,
        # A cloud agent's clones come and go, and should not each leave a row on the Agents page.
        checkout=checkout_key(root) if source == "machine" else files.digest(token),
        hosts=hosts,
        borrowed_token=True,
        local=url == local_url(),
        source=source,
    )


def _by_remote(root: str, old: Connection | None) -> Connection | None:
    machine = Machine.load()
    grants = machine.grants_for(remotes_of(root)) if machine.grants else []
    # Another project that gains the same remote takes no checkout away.
    grants = [g for g in grants if old and (g.url, g.project) == (old.url, old.project)] or grants
    if len(grants) > 1:
        names = " and ".join(grant.project for grant in grants)
        raise GeneTreeError(f"{root} is in {names}. Choose with `genetree connect --project`.")
    for grant in grants:
        return _connection(root, "machine", grant.url, grant.project, grant.token, machine.hosts)
    return None


def _by_setup(root: str, setup: Export, old: Connection | None, notes: Notes) -> Connection:
    settings = settings_in(setup)
    url, project = settings.get("url", "").rstrip("/"), str(setup["project"])
    token = os.environ.get("GENETREE_TOKEN", "").strip()
    if token and not token.startswith(AGENT_TOKEN_PREFIX):
        notes.tell("GENETREE_TOKEN is not an agent's token, so only the committed rules apply.")
        token = ""
    # A host may keep the variable from its MCP servers.
    if not token and old and (old.source, old.url, old.project) == ("repository", url, project):
        token = old.token
    hosts = [name for name in HOST_NAMES if name in settings.get("hosts", ())]
    reachable = url.startswith(("http://", "https://"))
    return _connection(root, "repository", url, project, token if reachable else "", hosts)
