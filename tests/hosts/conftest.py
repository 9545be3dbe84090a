import pytest

from tests.hosts.model import ScriptedModel


@pytest.fixture
def model():
    with ScriptedModel() as model:
        yield model
        model.shutdown()
