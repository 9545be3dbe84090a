"""Erased words must leave the database's files too."""

from django.db import connection

from learning.jobs import RetryLater, enqueue, job

# Every writer waits while the checkpoint waits for readers, and a backup reads for a long time.
PATIENCE_MILLISECONDS = 250


def scrub_after_commit() -> None:
    if connection.vendor == "sqlite":
        enqueue("truncate_write_ahead_log")


@job("truncate_write_ahead_log")
def truncate_write_ahead_log(_: int) -> None:
    """`secure_delete` zeroes freed pages, but their old copies stay in the log until it is cut."""
    # A backup can carry this job over to PostgreSQL.
    if connection.vendor != "sqlite":
        return
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout={PATIENCE_MILLISECONDS}")
        try:
            busy, *_pages = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout={usual}")
    if busy:
        raise RetryLater("A long read holds the write-ahead log open.", seconds=2)
