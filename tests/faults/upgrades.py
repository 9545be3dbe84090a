"""`kill -9` while `genetree serve` migrates a database that the first release wrote."""

import math
import random
import shutil
import sqlite3
import sys
from contextlib import closing

import psycopg

from tests.faults import crash_points
from tests.support.server import Server
from tests.support.services import create_database, drop_database, wait_until
from tests.upgrade import first_release

KILLS_PER_UPGRADE = 5
_SCHEMA = {
    "sqlite": "SELECT type, name FROM sqlite_master",
    "postgresql": "SELECT 'trigger', tgname FROM pg_trigger WHERE NOT tgisinternal "
    "UNION SELECT CASE relkind WHEN 'r' THEN 'table' ELSE 'other' END, relname FROM pg_class "
    "WHERE relnamespace = 'public'::regnamespace",
}
# The clock or chance decides these, so they differ between any two upgrades.
_ARBITRARY = {"created_at", "due_at", "announced_at", "revoked_at", "applied", "edition"}


class Upgrades:
    """Each upgrade is killed a few times, then finishes, and must equal one that was left alone."""

    def __init__(self, folder, postgres=None):
        self.folder, self.postgres, self.random = folder, postgres, random.Random(0)
        self.vendor = "postgresql" if postgres else "sqlite"
        self.problems, self.finished, self.server, self.kills = [], 0, None, 0
        (folder / "source").mkdir(parents=True)
        source = first_release.unpack(folder / "source")
        url = create_database(postgres.url) if postgres else ""
        variables = {"DATABASE_URL": url, "PYTHONPATH": str(source)}
        self.original = Server(folder / "original", interpreter=sys.executable, **variables)
        first_release.fill(self.original, source)
        self.before = self.contents(self.original)
        undisturbed = self._copy()
        self.writes = self._halt(undisturbed, math.inf)["writes"]
        undisturbed.kill()
        self.after = self._complete(undisturbed)

    def _copy(self):
        home, url = self.folder / "copy", self.original.env["DATABASE_URL"]
        shutil.copytree(self.original.home, home)
        copy = create_database(self.postgres.url, like=url) if self.postgres else ""
        # With a public URL, a start stores no sign-in link.
        variables = {"DATABASE_URL": copy, "GENETREE_PUBLIC_URL": "http://localhost"}
        server = Server(home, "--only", "web", **variables)
        server.program = crash_points.COMMAND
        return server

    def _complete(self, server):
        with server:
            contents = self.contents(server)
        if self.postgres:
            drop_database(self.postgres.url, server.env["DATABASE_URL"])
        shutil.rmtree(server.home)
        return contents

    def contents(self, server):
        """The names in the schema, and each table's rows."""
        if self.postgres:
            connection = psycopg.connect(server.env["DATABASE_URL"])
        else:
            connection = sqlite3.connect(server.home / "server" / "genetree.sqlite3")
        with closing(connection):
            schema = sorted(connection.execute(_SCHEMA[self.vendor]).fetchall())
            tables = [name for kind, name in schema if kind == "table"]
            return {"schema": schema} | {table: _rows(connection, table) for table in tables}

    def _halt(self, server, writes):
        crash_points.order_halt(server.home, "migration", writes)
        server.launch()
        return wait_until(lambda: crash_points.halted(server.home) or server.require_alive(), 300)

    def kill(self):
        """Returns the stage at which the kill landed."""
        server = self.server = self.server or self._copy()
        writes = self.random.randint(1, self.writes)
        report = self._halt(server, writes)
        server.kill()
        self.kills += 1
        left = self.contents(server)
        if _differences(left, self.before) and (changed := _differences(left, self.after)):
            self.problems.append(f"half upgraded after {writes} writes: {changed}")
        if self.postgres and left == self.before:
            self._rewind_sequences(server)
        if left != self.before or self.kills % KILLS_PER_UPGRADE == 0:
            self.finish()
        return report["stage"]

    def _rewind_sequences(self, server):
        """No rollback does, and the ids that it has used up would show as a difference."""
        with psycopg.connect(self.original.env["DATABASE_URL"]) as original:
            last = original.execute("SELECT sequencename, last_value FROM pg_sequences").fetchall()
        with psycopg.connect(server.env["DATABASE_URL"]) as copy:
            for name, value in last:
                copy.execute("SELECT setval(%s, %s, %s)", [name, value or 1, bool(value)])

    def finish(self):
        if server := self.server:
            self.server, self.finished = None, self.finished + 1
            if changed := _differences(self._complete(server), self.after):
                self.problems.append(f"unlike an upgrade that was left alone: {changed}")


def _rows(connection, table):
    cursor = connection.execute(f'SELECT * FROM "{table}"')
    kept = [n for n, column in enumerate(cursor.description) if column[0] not in _ARBITRARY]
    return sorted(repr([row[n] for n in kept]) for row in cursor)


def _differences(found, expected):
    return sorted(key for key in found | expected if found.get(key) != expected.get(key))
