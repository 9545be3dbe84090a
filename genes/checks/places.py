"""Where a path that an agent gave lies: in the checkout, or in the home folder as "~/..."."""

from __future__ import annotations

import os

from genes.checks.actions import is_absolute, relative_path, tidy_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def place(path: str, root: str | None, cwd: str = "") -> str | None:
    """`cwd` is relative to the root. None for any other place."""
    if path[:2] in ("~", "~/"):
        if root is None:
            return tidy_path(path)
        path = os.path.expanduser("~") + path[1:]
    inside = relative_path(path, root, cwd)
    if inside is not None or root is None:
        return inside
    full = path if is_absolute(path) else os.path.join(root, cwd, path)
    at_home = relative_path(full, os.path.expanduser("~"))
    return None if at_home is None else f"~/{at_home}".rstrip("/")


def places(
    path: str, root: str | None, cwd: str = "", *, follows: bool = True, names: Sequence[str] = ()
) -> list[str]:
    """Under the name given, behind any links, and under those of `names` that lead to it.

    Deleting a link does not follow it.
    """
    found = [place(path, root, cwd)]
    if root is not None and "\0" not in path:
        folder, name = os.path.split(full_path(path, root, cwd))
        try:
            real = [os.path.join(os.path.realpath(folder), name)]
            real += [os.path.realpath(real[0])] * follows
            found += [place(each, os.path.realpath(root)) for each in real]
            found += [_through(name, real[-1], root) for name in names]
        except ValueError:  # No file can have such a name.
            pass
    return list(dict.fromkeys(each for each in found if each is not None))


def full_path(path: str, root: str, cwd: str = "") -> str:
    return os.path.join(root, cwd, os.path.expanduser(path) if path[:2] in ("~", "~/") else path)


def _through(name: str, real: str, root: str) -> str | None:
    """The path by way of `name`: a link to it or to a folder above it, or another spelling."""
    link = full_path(name, root)
    if os.path.islink(link):
        rest = relative_path(real, os.path.realpath(link))
        return None if rest is None else f"{name}/{rest}".rstrip("/")
    try:
        return name if os.path.samestat(os.stat(link), os.lstat(real)) else None
    except OSError:
        return None
