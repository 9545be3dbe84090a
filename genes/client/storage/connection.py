"""Which project a folder belongs to. The answer lives in GENETREE_HOME, never in the checkout."""

from __future__ import annotations

import os

from genes.client.storage import files
from learning.errors import GeneTreeError
from learning.home import home_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

# The committed rules of a repository, with the server and project that they came from.
SETUP_FILE = ".genetree.json"
NO_SERVER = "This checkout runs from committed rules, with no server. Run `genetree connect`."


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
        source: str = "",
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
        # "machine" or "repository", if that set-up made it and not `genetree connect` here.
        self.source = source

    def path(self, *parts: str) -> str:
        return os.path.join(self.folder, *parts)

    @property
    def project_url(self) -> str:
        return f"{self.url}/p/{self.project}/"

    def save(self) -> None:
        fields = {k: v for k, v in vars(self).items() if k not in ("root", "folder")}
        files.write_json(self.path("connection.json"), fields, durable=True)
        files.write_bytes(self.path("root"), os.fsencode(self.root))


def client_dir(*parts: str) -> str:
    return os.path.join(home_dir(), "client", *parts)


def machine_file() -> str:
    return client_dir("machine.json")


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


def checkout_key(root: str) -> str:
    """Names a checkout to the server, the same each time that it is connected."""
    return files.digest(os.uname().nodename, state_folder(root))


def folders_above(start: str) -> Iterator[str]:
    folder, previous = os.path.realpath(start), ""
    while folder != previous:
        yield folder
        folder, previous = os.path.dirname(folder), folder


def folders_in_repository(start: str) -> Iterator[str]:
    """A submodule is a part of the repository that holds it."""
    for folder in folders_above(start):
        yield folder
        if (found := git_dir(folder)) and "/modules/" not in found.partition("/.git")[2]:
            return


def load_connection(root: str) -> Connection | None:
    return _read_connection(root, state_folder(root))


def discovered_connections(source: str) -> Iterator[Connection]:
    for name in files.names_in(client_dir("checkouts")):
        folder = client_dir("checkouts", name)
        connection = _read_connection(files.read_line(os.path.join(folder, "root")), folder)
        if connection and connection.source == source:
            yield connection


def _read_connection(root: str, folder: str) -> Connection | None:
    try:
        fields = files.read_json(os.path.join(folder, "connection.json"))
        return None if fields is None else Connection(root, folder, **fields)
    except (ValueError, TypeError):
        raise GeneTreeError(
            f"The connection of {root} is damaged. Run `genetree connect` there again."
        ) from None


def nearest_connection(folder: str, *, outer: bool = True) -> Connection | None:
    """Unless `outer`, the search ends at the root of the folder's repository."""
    above = folders_above if outer else folders_in_repository
    return next(filter(None, map(load_connection, above(folder))), None)


def find_connection(cwd: str | os.PathLike[str], *, outer: bool = True) -> Connection | None:
    """A repository shares the connection of a folder around it only if `connect` ran there."""
    found = nearest_connection(os.fspath(cwd), outer=outer)
    return nearest_connection(os.fspath(cwd), outer=False) if found and found.source else found


def require_connection(
    cwd: str | os.PathLike[str], *, with_server: bool = False, outer: bool = True
) -> Connection:
    connection = find_connection(cwd, outer=outer)
    if connection is None:
        raise GeneTreeError(
            f"{os.path.abspath(cwd)} is not connected to a project. Run `genetree connect` there."
        )
    if with_server and not connection.token:
        raise GeneTreeError(NO_SERVER)
    return connection
