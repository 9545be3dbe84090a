import pytest
from hypothesis import settings

from learning.models import Project
from tests.support.cast import make_cast

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")

pytest_plugins = ["tests.support.server", "tests.support.browser", "tests.support.model_server"]


@pytest.fixture
def real_commits(transactional_db):
    """The database with real transactions, as jobs, locks and races need it."""
    yield
    # The immutability triggers let rows go only once their project is being deleted.
    Project.objects.update(deleting=True)


@pytest.fixture
def cast(real_commits):
    return make_cast()
