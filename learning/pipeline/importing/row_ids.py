"""Ids for rows that have none, such that a file which has grown finds its old rows.

An id is the file, the line and a digest of the row's cells. The digest alone would do, but ids in
no order touch every page of the database's index at each step, which makes an import far slower.
"""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b
from typing import Any

from pydantic_core import to_json

from learning.pipeline.importing.tables import Record

_MADE_ID = re.compile(r"[0-9a-f]{12}-[0-9]{7,10}-([0-9a-f]{1,16})")


def _hash(text: str) -> int:
    """It fits SQLite's integers."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest()) >> 1


@lru_cache(maxsize=100)
def _in_order(names: tuple[str, ...]) -> list[tuple[str, int]]:
    return sorted((f"{name.casefold()}=", at) for at, name in enumerate(names))


def _digest(names: tuple[str, ...], cells: list[Any]) -> int:
    """The same whatever the order of the columns, the line ends and the empty cells."""
    filled = [f"{name}{c}".rstrip() for name, at in _in_order(names) if (c := cells[at]) or c == 0]
    return _hash("\0".join(filled).replace("\r\n", "\n"))


class RowIds:
    """`earlier` gives the ids of what was imported before, and is read only if a row has none.

    With `by_line`, ids are as release 0.1 made them, so that its files are not imported twice.
    """

    def __init__(
        self, file_digest: str, earlier: Iterable[str] = (), by_line: bool = False
    ) -> None:
        self._file, self._earlier, self._by_line = file_digest[:12], earlier, by_line
        self._has_earlier = False

    @cached_property
    def _database(self) -> sqlite3.Connection:
        """A temporary one, since millions of digests would fill the memory."""
        database = sqlite3.connect("", check_same_thread=False)
        database.execute("CREATE TABLE seen (digest INTEGER PRIMARY KEY, n INTEGER)")
        database.execute("CREATE TABLE earlier (digest INTEGER, key TEXT)")
        made = filter(None, map(_MADE_ID.fullmatch, self._earlier))
        rows = ((int(found[1], 16) % 2**63, found[0]) for found in made)
        self._has_earlier = (
            database.executemany("INSERT INTO earlier VALUES (?, ?)", rows).rowcount > 0
        )
        database.execute("CREATE INDEX by_digest ON earlier (digest)")
        return database

    def close(self) -> None:
        if "_database" in vars(self):
            self._database.close()

    def fill(self, ids: list[str], records: Sequence[Record]) -> None:
        lacking = {
            place: (number, _digest(names, cells))
            for place, (number, names, cells) in enumerate(() if all(ids) else records)
            if not ids[place] and isinstance(cells, list)
        }
        if not lacking:
            return
        digests = self._distinct([digest for _, digest in lacking.values()])
        known = self._find("key", "earlier", digests) if self._has_earlier else {}
        for (place, (number, _)), digest in zip(lacking.items(), digests, strict=True):
            line = f"{self._file}-{number:07}"
            ids[place] = line if self._by_line else known.get(digest) or f"{line}-{digest:x}"

    def _find(self, column: str, table: str, digests: list[int]) -> dict[int, Any]:
        query = f"SELECT digest, {table}.{column} FROM json_each(?) JOIN {table} ON digest = value"
        return dict(self._database.execute(query, [to_json(sorted(digests)).decode()]))

    def _distinct(self, digests: list[int]) -> list[int]:
        """Equal rows of one file all count, so a repeat's digest takes in its number."""
        counts, distinct = self._find("n", "seen", digests), []
        for digest in digests:
            counts[digest] = count = counts.get(digest, 0) + 1
            distinct.append(digest if count == 1 else _hash(f"{digest} {count}"))
        self._database.execute(
            "INSERT INTO seen SELECT value, 1 FROM json_each(?) WHERE true "
            "ON CONFLICT (digest) DO UPDATE SET n = n + 1",
            [to_json(sorted(digests)).decode()],
        )
        return distinct
