"""Which project a folder belongs to. The answer lives in GENETREE_HOME, never in the checkout."""

from __future__ import annotations

import os

from genes.client.storage import files
from learning.errors import GeneTreeError
from learning.home import home_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


class Connection:
    def __init__(
        self,
        root: str,
        folder: str,
        *,
        url: str,
        project: str,
        token: str,
        checkout: str,
        hosts: Sequence[str] = (),
        borrowed_token: bool = False,
        local: bool = False,
    ) -> None:
        self.root = root
        self.folder = folder
        self.url = url
        self.project = project
        self.token = token
        self.checkout = checkout
        self.hosts = list(hosts)
        # A token that was handed to us may be in use elsewhere, so it is not ours to revoke.
        self.borrowed_token = borrowed_token
        # Whether this is the server that runs from the same GENETREE_HOME.
        self.local = local

    def path(self, *parts: str) -> str:
        return os.path.join(self.folder, *parts)

    @property
    def project_url(self) -> str:
        return f"{self.url}/p/{self.project}/"

    def save(self) -> None:
        fields = {k: v for k, v in vars(self).items() if k not in ("root", "folder")}
        files.write_json(self.path("connection.json"), fields, durable=True)


def client_dir(*parts: str) -> str:
    return os.path.join(home_dir(), "client", *parts)


def git_dir(root: str) -> str | None:
    """The git folder of the work tree at `root`, found without starting git."""
    entry = os.path.join(root, ".git")
    if os.path.isdir(entry):
        return entry
    pointer = files.read_line(entry) if os.path.isfile(entry) else ""
    if not pointer.startswith("gitdir: "):
        return None
    return os.path.realpath(os.path.join(root, pointer.removeprefix("gitdir: ")))


def shared_git_dir(root: str) -> str | None:
    """The git folder that all worktrees of one checkout share."""
    own = git_dir(root)
    if own is None:
        return None
    return os.path.realpath(os.path.join(own, files.read_line(os.path.join(own, "commondir"))))


def state_folder(root: str) -> str:
    identity = shared_git_dir(root) or os.path.join(root, ".git")
    return client_dir("checkouts", files.digest(identity))


def folders_above(start: str) -> Iterator[str]:
    folder, previous = os.path.realpath(start), ""
    while folder != previous:
        yield folder
        folder, previous = os.path.dirname(folder), folder


def load_connection(root: str) -> Connection | None:
    folder = state_folder(root)
    try:
        fields = files.read_json(os.path.join(folder, "connection.json"))
        return None if fields is None else Connection(root, folder, **fields)
    except (ValueError, TypeError):
        raise GeneTreeError(
            f"The connection of {root} is damaged. Run `genetree connect` there again."
        ) from None


def find_connection(cwd: str | os.PathLike[str]) -> Connection | None:
    for folder in folders_above(os.fspath(cwd)):
        if connection := load_connection(folder):
            return connection
    return None


def require_connection(cwd: str | os.PathLike[str]) -> Connection:
    connection = find_connection(cwd)
    if connection is None:
        raise GeneTreeError(
            f"{os.path.abspath(cwd)} is not connected to a project. Run `genetree connect` there."
        )
    return connection
