"""Fails any test in which the product writes genes outside an action, or without the lock."""

import re
import sys

import pytest
from django.db import connection

from learning.accounts.access import _locks_held

WRITE = re.compile(r'(?:INSERT (?:OR IGNORE )?INTO|UPDATE|DELETE FROM) "genes_(\w+)"')
# A checkout's last contact is one upsert of the person's own row, and a tree's head starts empty.
NEEDS_NO_LOCK = re.compile(r'INSERT INTO "genes_(checkout|tree)"')


def _writer():
    """The module, outside Django and the storage layer, whose code is running the query."""
    frame = sys._getframe(2)
    while frame:
        module = frame.f_globals.get("__name__", "")
        is_storage = ".models" in module or module == "learning.sql"
        if module.startswith(("genes.", "learning.", "tests.")) and not is_storage:
            return module
        frame = frame.f_back
    return ""


def check_write(execute, sql, parameters, many, context):
    if (write := WRITE.match(sql)) and not NEEDS_NO_LOCK.match(sql):
        writer = _writer()
        if writer.startswith("genes.") and not writer.startswith("genes.migrations"):
            assert writer.startswith("genes.actions."), f"{writer} writes {write[1]}"
            assert _locks_held.get(), f"{writer} writes {write[1]} without the project's lock"
    return execute(sql, parameters, many, context)


@pytest.fixture(autouse=True)
def writes_hold_the_lock():
    with connection.execute_wrapper(check_write):
        yield
