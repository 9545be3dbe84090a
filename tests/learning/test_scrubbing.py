"""These use a server's own SQLite file, whichever database the suite runs on."""

import sqlite3
from contextlib import closing

from tests.support.services import wait_until

ERASE = """
from django.db import transaction
from learning.models import Tick
from learning.privacy.scrubbing import scrub_after_commit

Tick.objects.create(name="CANARY-77", at="2030-01-01T00:00Z")
with transaction.atomic():
    Tick.objects.filter(name="CANARY-77").delete()
    scrub_after_commit()
"""


def test_erased_words_leave_the_files_once_a_long_read_ends(make_server):
    server = make_server(DATABASE_URL="")
    database = server.home / "server" / "genetree.sqlite3"
    log = database.with_name("genetree.sqlite3-wal")
    with closing(sqlite3.connect(database)) as reader, closing(sqlite3.connect(database)) as probe:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM auth_user").fetchall()
        server.python(ERASE)
        postponed = "SELECT 1 FROM learning_job WHERE cause LIKE 'A long read%'"
        wait_until(lambda: probe.execute(postponed).fetchall())
        assert b"CANARY-77" in log.read_bytes()
        server.add_project("writes-go-on")
    wait_until(lambda: b"CANARY-77" not in log.read_bytes() + database.read_bytes())
