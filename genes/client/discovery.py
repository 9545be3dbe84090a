"""Finds a folder's connection, also where a machine's or a committed set-up has yet to make one.

Every hook calls this, so the work is done only when something that it depends on has changed.
"""

from __future__ import annotations

import os

from genes.client.storage import files
from genes.client.storage.connection import (
    SETUP_FILE,
    Connection,
    client_dir,
    folders_in_repository,
    git_dir,
    load_connection,
    machine_file,
    nearest_connection,
    shared_git_dir,
    state_folder,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.storage.notes import Notes

OPTED_OUT = "disconnected"


def discover(
    folder: str, notes: Notes, *, outer: bool = True, renew: bool = True
) -> Connection | None:
    """Unless `outer`, a repository does not share the connection of one that it lies in.

    Unless `renew`, a connection stays as it is, even if the set-up that made it has changed.
    """
    found = nearest_connection(folder, outer=outer)
    if found and not (renew and found.source):
        return found
    for root in filter(git_dir, folders_in_repository(folder)):
        stamp, last = _stamp(root), files.read_line(_stamp_file(root))
        if last not in (stamp, OPTED_OUT):
            from contextlib import nullcontext

            from genes.client.setup.adoption import adopt

            # The rules that were in force outlast a set-up that has become unusable.
            with notes if found else nullcontext():
                adopt(root, notes)
                files.write_bytes(_stamp_file(root), stamp.encode())
        if connection := load_connection(root):
            return connection
    return None


def _stamp_file(root: str) -> str:
    return client_dir("discovered", os.path.basename(state_folder(root)))


def _stamp(root: str) -> str:
    """Empty if nothing could connect this checkout."""
    watched, labels = [], []
    if os.path.exists(machine_file()):
        watched += [machine_file(), f"{shared_git_dir(root)}/config"]
    setup = os.path.join(root, SETUP_FILE)
    if os.path.exists(setup):
        watched += [setup, f"{git_dir(root)}/index"]
        labels += [root, os.environ.get("GENETREE_TOKEN", "")]
    return files.digest(*labels, *(str(files.modified_at(p)) for p in watched)) if watched else ""


def opt_out(root: str) -> bool:
    """Whether a set-up could have covered this checkout. Now only `connect` brings it back."""
    covered = bool(git_dir(root) and _stamp(root))
    files.remove(_stamp_file(root))
    if covered:
        files.write_bytes(_stamp_file(root), OPTED_OUT.encode())
    return covered
