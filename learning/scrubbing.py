"""Erased words must leave the database's files too."""

from django.db import connection

from learning.jobs import RetryLater, enqueue, job


def scrub_after_commit() -> None:
    if connection.vendor == "sqlite":
        enqueue(truncate_write_ahead_log)


@job()
def truncate_write_ahead_log(_: int) -> None:
    """`secure_delete` zeroes freed pages, but their old copies stay in the log until it is cut."""
    with connection.cursor() as cursor:
        busy, *_pages = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if busy:
        raise RetryLater("A long read holds the write-ahead log open.", seconds=10)
