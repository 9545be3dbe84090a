import pytest

from tests.support.tree import TreeDriver


@pytest.fixture
def tree(cast):
    return TreeDriver(cast)
