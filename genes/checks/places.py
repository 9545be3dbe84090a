"""Where a path that an agent gave lies: in the checkout, or in the home folder as "~/..."."""

import os

from genes.checks.actions import is_absolute, relative_path, tidy_path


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


def places(path: str, root: str | None, cwd: str = "", *, follows: bool = True) -> list[str]:
    """Under the name given, and behind any links. Deleting a link does not follow it."""
    found = [place(path, root, cwd)]
    if root is not None and "\0" not in path:
        full = os.path.join(root, cwd, os.path.expanduser(path) if path[:2] == "~/" else path)
        folder, name = os.path.split(full)
        real_root = os.path.realpath(root)
        try:
            found.append(place(os.path.join(os.path.realpath(folder), name), real_root))
            found.append(place(os.path.realpath(full), real_root) if follows else None)
        except ValueError:  # No file can have such a name.
            pass
    return list(dict.fromkeys(each for each in found if each is not None))
