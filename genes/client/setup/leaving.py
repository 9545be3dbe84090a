"""Ends a checkout's connection. Nothing of one project may reach the next."""

import contextlib
import shutil

from genes.client.remote.server import request
from genes.client.remote.sync import sync
from genes.client.setup import signin
from genes.client.storage import outbox
from genes.client.storage.connection import Connection
from genes.client.storage.notes import Notes
from genes.client.worktree.git import worktrees
from genes.client.worktree.skill_files import write_skills
from learning.errors import GeneTreeError


def leave(connection: Connection) -> list[str]:
    """Returns what the person has to know."""
    lines = _tell_server(connection) if connection.token else []
    remove_state(connection.root, connection.folder)
    return lines


def remove_state(root: str, folder: str) -> None:
    for worktree in worktrees(root):
        write_skills(worktree, (), (), Notes())
    shutil.rmtree(folder, ignore_errors=True)


def _tell_server(connection: Connection) -> list[str]:
    lines, url = [], connection.url
    outbox.queue_event(connection, {"type": "instructions", "files": {}})
    with contextlib.suppress(GeneTreeError):
        sync(connection)
        request(connection, "DELETE", f"/checkouts/{connection.checkout}")
    if unsent := len(outbox.waiting(connection)[1:]):
        lines.append(f"{url} did not take {unsent} queued events; they are dropped.")
    if not connection.borrowed_token and not signin.revoke(url, connection.token):
        lines.append(f"{url} does not answer, so revoke this checkout's token there yourself.")
    return lines
