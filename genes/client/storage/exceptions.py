"""The pauses and allowances that the person has granted. They hold with the server down."""

from __future__ import annotations

import time

from genes.client.storage import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from genes.client.storage.connection import Connection

    # By gene id, the time at which its pause ends.
    Pauses = dict[str, float]

ALLOWED_FOR = 3600


def _load(connection: Connection) -> tuple[Pauses, Pauses]:
    """What the server last said, and what the person has said here since."""
    records = files.read_records(connection.path("pauses"))
    return (records[0], records[1]) if len(records) == 2 else ({}, {})


def paused(connection: Connection) -> dict[int, float]:
    server, local = _load(connection)
    return {int(gene): until for gene, until in (server | local).items() if until > time.time()}


def pause(connection: Connection, genes: Iterable[int], until: float) -> None:
    """A time in the past resumes them."""
    server, local = _load(connection)
    local |= dict.fromkeys(map(str, genes), until)
    files.write_records(connection.path("pauses"), [server, local])


def follow_server(connection: Connection, pauses: Pauses) -> None:
    """A change on the server is later than anything said here, which it has heard by then."""
    server, local = _load(connection)
    if pauses != server:
        kept = {gene: at for gene, at in local.items() if pauses.get(gene) == server.get(gene)}
        files.write_records(connection.path("pauses"), [pauses, kept])


def allow(connection: Connection, gene: int, conversation: str, fingerprints: list[str]) -> None:
    """Lets one action pass: in any conversation, or with any hit, if those are empty."""
    record = [time.time() + ALLOWED_FOR, conversation, fingerprints]
    files.write_records(connection.path("allowed", str(gene)), [record])


def is_allowed(connection: Connection, gene: int, conversation: str, found: set[str]) -> bool:
    """`found` holds the fingerprints of all that the gene finds in one action."""
    return any(
        time.time() < until and only_in in ("", conversation) and (not only or found <= set(only))
        for until, only_in, only in files.read_records(connection.path("allowed", str(gene)))
    )


def use_allowance(connection: Connection, gene: int) -> bool:
    """Of several hooks that try, exactly one gets True."""
    return files.remove(connection.path("allowed", str(gene)))
