"""Generations on disk. Each view is kept twice: as sent, and compiled for the per-tool hooks."""

from __future__ import annotations

import marshal
import sys

import genes.checks
from genes.client.storage import exceptions, fastjson, files
from genes.client.storage.turn import all_turns
from learning.errors import GeneTreeError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from genes.checks.globs import Glob
    from genes.client.storage.connection import Connection
    from genes.protocol.answers import View, ViewGene

DIGEST_LENGTH = 24
ENGINE = genes.checks.__path__[0]


class DamagedCache(GeneTreeError):
    def __init__(self) -> None:
        super().__init__(
            "The cached rules were damaged. No guard runs until they have been fetched again, "
            "at the next prompt or end of turn."
        )


class Checks:
    """What a per-tool hook needs of a view. Without arguments, that of an empty one."""

    def __init__(self, **fields: Any) -> None:
        self.compiled: Any = None
        # Only the guards that ask, which have to see a file's content before it is written.
        self.asking: Any = None
        # Of the guards.
        self.sentences: dict[int, str] = {}
        self.held: set[int] = set()
        self.locked: set[int] = set()
        self.ends: dict[int, float] = {}
        # For each rule that is about some places only, their globs.
        self.scopes: dict[int, tuple[Glob, ...]] = {}
        # For the teacher, who has not yet seen these genes at work.
        self.reminders: dict[int, str] = {}
        vars(self).update(fields)


def _write_with_checksum(path: str, data: bytes, stamp: str = "") -> None:
    files.write_bytes(path, files.digest(stamp, data).encode() + data)


def _read_verified(path: str, stamp: str = "") -> bytes | None:
    """None if missing or altered. marshal can crash on damaged input, so it never sees any."""
    content = files.read_bytes(path) or b""
    checksum, data = content[:DIGEST_LENGTH], content[DIGEST_LENGTH:]
    return data if checksum == files.digest(stamp, data).encode() else None


def _engine_stamp() -> str:
    """Changes when Python or GeneTree is upgraded, and with it the compiled form.

    git and pip replace a file instead of writing into it, which changes its folder's time.
    """
    sources = ENGINE, f"{ENGINE}/matchers", f"{ENGINE}/shell", __file__
    return f"{sys.hexversion} {list(map(files.modified_at, sources))}"


def key_of(view: View) -> str:
    return files.digest(view["etag"])


def _current_key(connection: Connection) -> str:
    key = files.read_line(connection.path("views", "current"))
    return key if key.isalnum() and len(key) == DIGEST_LENGTH else ""


def load_view(connection: Connection, key: str = "") -> View | None:
    """The view under `key` if it is still kept, else the newest, else None."""
    for candidate in filter(None, (key, _current_key(connection))):
        if data := _read_verified(connection.path("views", f"{candidate}.view")):
            return _completed(fastjson.loads(data))
    return None


def _completed(stored: Any) -> View:
    """A view that an earlier release has cached lacks some fields."""
    if "reads_turns" not in stored:
        defaults = {"paths": [], "stated_in": [], "locked": False, "personal": False, "origin": ""}
        defaults |= {"ends_at": None, "paused_until": None, "state": "active"}
        stored |= {"reads_turns": False, "genes": [defaults | gene for gene in stored["genes"]]}
    view: View = stored
    return view


def has_cache(connection: Connection) -> bool:
    return bool(files.names_in(connection.path("views")))


def compile_view(view: View) -> Checks:
    from genes.checks.compiled import compile_checks
    from genes.checks.editing import strength_of

    genes, guards = view["genes"], [gene for gene in view["genes"] if gene["definition"]]
    definitions = {gene["id"]: gene["definition"] or {} for gene in guards}
    return Checks(
        compiled=compile_checks(definitions),
        asking=compile_checks({n: d for n, d in definitions.items() if strength_of(d) == "ask"}),
        sentences={gene["id"]: gene["sentence"] for gene in guards},
        held={gene["id"] for gene in guards if gene["held"]},
        locked={gene["id"] for gene in genes if gene["locked"]},
        ends={gene["id"]: gene["ends_at"] for gene in genes if gene["ends_at"]},
        scopes={gene["id"]: scope for gene in genes if (scope := _scope(gene))},
        reminders={gene["id"]: gene["reminder"] for gene in genes if gene["reminder"]},
    )


def _scope(gene: ViewGene) -> tuple[Glob, ...]:
    """Empty for a rule that can come up anywhere, such as one about `*.py` or `.env`."""
    from genes.checks.editing import paths_of
    from genes.checks.globs import compile_globs

    try:
        patterns = gene["paths"] or paths_of(gene["definition"] or {})
        names = [pattern.removeprefix("**/") for pattern in patterns]
        is_placed = all("/" in name or not {"*", "."} & set(name) for name in names)
        return compile_globs(patterns) if is_placed else ()
    except ValueError:
        return ()  # Too many alternatives, so the rule is told everywhere.


def _store_checks(connection: Connection, view: View, checks: Checks) -> None:
    path = connection.path("views", f"{key_of(view)}.checks")
    _write_with_checksum(path, marshal.dumps(vars(checks)), _engine_stamp())


def load_checks(connection: Connection, key: str = "") -> Checks:
    """Empty when no generation has been fetched yet."""
    path = connection.path("views", f"{key or _current_key(connection)}.checks")
    if data := _read_verified(path, _engine_stamp()):
        return Checks(**marshal.loads(data))
    view = load_view(connection, key)
    if view is None:
        if has_cache(connection):
            raise DamagedCache
        return Checks()
    if key and key != key_of(view):
        return load_checks(connection)
    checks = compile_view(view)
    try:
        _store_checks(connection, view, checks)
    except OSError:
        return checks  # Slower for every hook, but still right.
    return checks


def store_view(connection: Connection, view: View) -> None:
    key, view = key_of(view), _completed(view)
    _write_with_checksum(connection.path("views", f"{key}.view"), fastjson.dumps(view))
    _store_checks(connection, view, compile_view(view))
    files.write_bytes(connection.path("views", "current"), key.encode())
    pauses = {str(gene["id"]): until for gene in view["genes"] if (until := gene["paused_until"])}
    exceptions.follow_server(connection, pauses)


def drop_views(connection: Connection, *, even_pinned: bool = False) -> None:
    """Keep the newest view, and those that running turns are pinned to."""
    newest = files.modified_at(connection.path("views", "current"))
    keep = {"current", _current_key(connection)}
    if not even_pinned:
        keep |= {turn.view for turn in all_turns(connection) if turn.running}
    for turn in all_turns(connection) if even_pinned else ():
        turn.drop_waiting_text()  # It may quote what has been erased.
    for name in files.names_in(connection.path("views")):
        path = connection.path("views", name)
        # A parallel hook may be halfway through storing a newer one.
        arriving = not even_pinned and files.modified_at(path) > newest
        if name.partition(".")[0] not in keep and not arriving:
            files.remove(path)
