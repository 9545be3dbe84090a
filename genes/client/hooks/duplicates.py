"""A host runs our hook once for each level of its settings that has it. One of them answers."""

import os
import time

from genes.client.storage import files

KEPT_SECONDS = 120


def answered_elsewhere(folder: str, payload: bytes, level: str) -> bool:
    """A link is made in one step, so of parallel hooks exactly one makes it."""
    path = os.path.join(folder, files.digest(payload))
    try:
        files.make_folder(folder)
        os.symlink(level, path)
    except FileExistsError:
        return os.readlink(path) != level and time.time() - os.lstat(path).st_mtime < KEPT_SECONDS
    except OSError:
        pass  # With a full disk, answering twice beats not answering.
    return False


def forget_old(folder: str) -> None:
    for name in files.names_in(folder):
        path = os.path.join(folder, name)
        try:
            if time.time() - os.lstat(path).st_mtime > 2 * KEPT_SECONDS:
                os.unlink(path)
        except FileNotFoundError:
            continue  # A parallel hook has removed it.
