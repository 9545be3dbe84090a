import pytest

from tests.support.scripted_judge import ScriptedJudge
from tests.support.tree import TreeDriver


@pytest.fixture
def tree(cast):
    return TreeDriver(cast)


@pytest.fixture
def judge(model_server):
    scripted = ScriptedJudge()
    model_server.use_judge(scripted)
    return scripted
