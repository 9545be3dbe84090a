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
