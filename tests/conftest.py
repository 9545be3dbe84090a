import os

import pytest
from django.db import connection, transaction
from django.test import TransactionTestCase
from hypothesis import settings

from genes.client.caller import AGENT_VARIABLES, SHARED_VARIABLES
from learning.models import Project
from tests.support.cast import make_cast

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

# The tests play people, also when an agent runs them.
for name in AGENT_VARIABLES | SHARED_VARIABLES:
    os.environ.pop(name, None)

# These install things first, and have targets of their own in the Makefile.
collect_ignore = ["sign_on", "upgrade"]
pytest_plugins = [
    "tests.support.server",
    "tests.support.browser",
    "tests.support.model_server",
    "tests.support.lock_check",
]


@transaction.atomic
def delete_all_rows(_test):
    """Django's flush also makes every permission and trigger again, and truncating is slow."""
    # The immutability triggers let rows go only once their project is being deleted.
    Project.objects.update(deleting=True)
    tables = set(connection.introspection.table_names()) - {
        "auth_permission",
        "django_content_type",
    }
    with connection.cursor() as cursor:
        for table in tables:
            cursor.execute(f'DELETE FROM "{table}"')


TransactionTestCase._fixture_teardown = delete_all_rows


@pytest.fixture
def real_commits(transactional_db):
    """The database with real transactions, as jobs, locks and races need it."""


@pytest.fixture
def cast(real_commits):
    return make_cast()
