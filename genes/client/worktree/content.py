"""A file's content, as guards see it."""

from __future__ import annotations

import os
import stat

LARGEST_FILE = 16_000_000
# Stands for content that we do not have. Guards treat it as binary: only names and paths count.
UNREADABLE = "\0"


def as_content(data: bytes | None) -> str | None:
    return None if data is None else data.decode("utf-8", "replace")


def read_content(path: str) -> str | None:
    """None if there is no file. Links are not followed, as they may lead out of the checkout."""
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return UNREADABLE
        with open(path, "rb") as file:
            return as_content(file.read(LARGEST_FILE))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError:
        return UNREADABLE
